/** Which files the test gate runs, as far as its commands and settings say. */
import { stemOf, type Edit } from '../edits.ts';
import type { TestRun } from '../gates/gate-guards.ts';
import { child, folderOf, inside, matcher, nameOf } from '../paths.ts';
import type { Tree } from '../tree.ts';
import { languageOf, staysATest } from './test-files.ts';

/** The patterns of one command or setting. */
interface Selector {
  excludes: boolean;
  matches: (path: string) => boolean;
}

/** Runners that look for tests in every folder below their own, and the words that make others do so. */
const SEARCHES =
  /^(?:jest|vitest|react-scripts|ava|tap|playwright|bun|deno|jasmine|pytest|rspec|rake|mvnw?|gradlew?|phpunit|recursive|find)$/;
const ISOLATES = /^(?:jest|vitest|react-scripts|ava|tap|playwright)$/;
const SETTING =
  /(?<![\w-])(roots|rootDir|root|dir|testDir|testMatch|testRegex|include|spec|spec_dir|spec_files|specPattern|files|testpaths|python_files|exclude|ignore|testIgnore|\w+IgnorePatterns|norecursedirs|collect_ignore\w*|addopts|setupFiles\w*|globalSetup|require)["']?[ \t]*[:=][ \t]*(\[[^\]]{0,5000}\]|.*(?:\n[ \t]+(?:- .*|[^\s:=]+$))*)/gm;
const LOADS = /^(?:setupFiles\w*|globalSetup|require)$/;
const EXCLUDES = /exclude|ignore|norecurse|deselect/i;
/** Folders that runners leave out by themselves. */
const NEVER_SEARCHED = /(?:^|\/)(?:dist|build|venv|target|cypress|coverage)\//;
const DEFAULT_FOLDERS = new Map([
  ['mocha', 'test'],
  ['rspec', 'spec'],
]);
/** Their arguments are scripts, targets, or folders that they do something else with. */
const SELECTS_NOTHING =
  /^(?:npm|pnpm|yarn|make|cd|echo|rm|mkdir|cp|eslint|prettier|biome|oxlint|standard|xo|ruff|mypy|flake8|black)$/;
const PACKAGES = ['package.json', 'go.mod', 'Cargo.toml', 'pyproject.toml', 'pom.xml'];

export class TestGate {
  private selectors?: Selector[];

  constructor(
    readonly base: Tree,
    private readonly run: TestRun,
    private readonly edits: Edit[],
  ) {}

  /** Whether a test that ends its process leaves the other files' tests running. */
  isolatesFiles(path: string): boolean {
    if (languageOf(path) !== 'javascript') return path.endsWith('.rs') && folderOf(path).endsWith('tests');
    return this.uses(ISOLATES) || this.run.commands.some(({ words }) => words[0] === 'for' || words.includes('--test'));
  }

  /** Those of the paths that the runner's settings name, to be loaded before the tests. */
  loadedAmong(paths: string[]): Set<string> {
    const scripts = paths.filter((path) => languageOf(path) === 'javascript');
    if (scripts.length === 0) return new Set();
    const bare = (name: string): string => name.replace(/\.[cm]?[jt]sx?$/, '');
    const named = this.settings().flatMap(({ folder, key, values }) =>
      LOADS.test(key) ? values.flatMap((value) => inside(folder, value)).map(bare) : [],
    );
    return new Set(scripts.filter((path) => named.includes(bare(path))));
  }

  /** Whether a test that ran at one path runs at another. Where nothing says so, the answer is no. */
  async stillRuns(from: string, to: string): Promise<boolean> {
    if (to.endsWith('.rs') ? !this.isCompiled(to) : !staysATest(from, to)) return false;
    if (NEVER_SEARCHED.test(to) && !NEVER_SEARCHED.test(from)) return false;
    if (to.endsWith('.go') && goConditions(to).some((condition) => !goConditions(from).includes(condition)))
      return false;
    const selectors = (this.selectors ??= this.readSelectors());
    const drops = ({ excludes, matches }: Selector): boolean => matches(from) !== excludes && matches(to) === excludes;
    if (selectors.some(drops)) return false;
    if (folderOf(from) === folderOf(to) && suffixOf(from) === suffixOf(to)) return true;

    const [source, target] = [await this.packageOf(from), await this.packageOf(to)];
    const isVisited = (folder: string): boolean => this.run.commands.some((command) => command.folder === folder);
    const isWorkspace = this.uses(/^workspace$/) && to.endsWith('.rs');
    if (source !== target && isVisited(source) && !isVisited(target) && !isWorkspace) return false;
    return this.searches() || to.endsWith('.rs') || selectors.some(({ excludes, matches }) => !excludes && matches(to));
  }

  private uses(names: RegExp): boolean {
    return [...this.run.words].some((word) => names.test(word));
  }

  private searches(): boolean {
    return this.uses(SEARCHES) || this.run.commands.some(({ words }) => words.includes('--test'));
  }

  /** Cargo finds the files at the top of tests/ and the roots of a crate. Any other needs a `mod`. */
  private isCompiled(path: string): boolean {
    if (/(?:^|\/)(?:examples|benches)\//.test(path)) return false;
    if (/(?:^|\/)(?:tests\/(?:[^/]+|[^/]+\/main)|src\/(?:lib|main))\.rs$/.test(path)) return true;
    if (this.edits.some((edit) => edit.path === path && edit.status === 'modified')) return true;
    const name = nameOf(path) === 'mod.rs' ? nameOf(folderOf(path)) : stemOf(path);
    return this.edits.some(({ after }) => after?.includes(`mod ${name};`));
  }

  private async packageOf(path: string): Promise<string> {
    const paths = new Set([...(await this.base.paths()), ...this.edits.map((edit) => edit.path)]);
    let folder = folderOf(path);
    while (folder !== '' && !PACKAGES.some((name) => paths.has(`${folder}/${name}`))) folder = folderOf(folder);
    return folder;
  }

  private settings(): { folder: string; key: string; values: string[] }[] {
    return [...this.run.settings].flatMap(([path, text]) =>
      [...text.matchAll(SETTING)].map(([, key = '', list = '']) => ({
        folder: folderOf(path),
        key,
        values: valuesIn(list),
      })),
    );
  }

  private readSelectors(): Selector[] {
    const ofSettings = this.settings().flatMap(({ folder, key, values }) => {
      if (LOADS.test(key)) return [];
      if (key === 'addopts') return this.selectorsOf([{ folder, words: ['', ...values] }]);
      if (/Regex|Patterns$/.test(key)) return values.flatMap(regexSelectors);
      // These hold names, which count in any folder.
      const globs = values.map((value) => (/^(?:python_files|norecursedirs)$/.test(key) ? `**/${value}` : value));
      return this.includeAndExclude([{ folder, globs: EXCLUDES.test(key) ? globs.map((glob) => `!${glob}`) : globs }]);
    });
    return [...this.selectorsOf(this.run.commands), ...ofSettings];
  }

  /** A test runs if any command names it, so all the commands' operands make one selector. */
  private selectorsOf(commands: TestRun['commands']): Selector[] {
    return this.includeAndExclude(commands.map(({ folder, words }) => ({ folder, globs: globsOf(words) })));
  }

  /** One selector for the globs that start with `!`, and one for the others. */
  private includeAndExclude(lists: { folder: string; globs: string[] }[]): Selector[] {
    return [false, true].map((excludes) => {
      const below = excludes || this.searches() ? '**' : '*';
      const globs = lists.flatMap(({ folder, globs }) =>
        globs
          .filter((glob) => glob.startsWith('!') === excludes)
          .flatMap((glob) => inside(folder, glob.replace(/^!/, '').slice(0, 500))),
      );
      return { excludes, matches: matcher(globs.flatMap((glob) => [glob, child(glob, below)])) };
    });
  }
}

/** The words of a command that could select tests. One that leaves tests out starts with `!`. */
function globsOf([program = '', ...words]: string[]): string[] {
  const name = nameOf(program);
  if (SELECTS_NOTHING.test(name)) return [];
  const globs = words.flatMap((word, index) => {
    const [, option = words[index - 1] ?? '', value = word] = /^(-[^=]+)=(.*)$/s.exec(word) ?? [];
    if (option.startsWith('-') && EXCLUDES.test(option)) return `!${value}`;
    const isVerb = index === 0 && /^(?:go|cargo|deno|bun|playwright)$/.test(name);
    return word.startsWith('-') || isVerb ? [] : value.replace(/(^|\/)\.\.\.$/, '$1**');
  });
  const usual = DEFAULT_FOLDERS.get(name);
  return usual && !globs.some((glob) => /^[^!]*[*/]/.test(glob)) ? [...globs, usual] : globs;
}

function valuesIn(text: string): string[] {
  const quoted = [...text.matchAll(/"([^"\n]*)"|'([^'\n]*)'/g)].map(([, double, single]) => double ?? single ?? '');
  return (quoted.length > 0 ? quoted : [text])
    .flatMap((each) => each.split(/\s+/))
    .filter((each) => /[\w*]/.test(each))
    .map((each) => each.replace('<rootDir>', '.'));
}

/** A repository's regular expression is never run. Instead, a moved test's path must match the same words of it. */
function regexSelectors(source: string): Selector[] {
  return (source.match(/[\w-]{3,}/g) ?? []).flatMap((word) =>
    [false, true].map((excludes) => ({ excludes, matches: (path: string) => path.includes(word) })),
  );
}

/** `.test.js` of `a.test.js`. */
const suffixOf = (path: string): string => nameOf(path).replace(/^[^.]*/, '');

/** Go builds `a_windows_test.go` on one system only, and nothing under `_old/`. */
function goConditions(path: string): string[] {
  const systems =
    /_(?:aix|android|darwin|dragonfly|\w+bsd|illumos|ios|js|linux|plan9|solaris|wasip1|windows|zos|386|amd64|arm|arm64|loong64|mips\w*|ppc64\w*|riscv64|s390x|wasm)(?=(?:_\w+)?_test\.go$)|(?:^|\/)_[^/]*\//g;
  return path.match(systems) ?? [];
}
