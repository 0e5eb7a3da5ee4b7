import { type Output, run, type RunOptions } from '../system/run.ts';

// Hooks can come from the repository, and so from an agent. Automatic maintenance would outlive the command that started it.
const SETTINGS = ['core.hooksPath=/dev/null', 'core.fsmonitor=false', 'gc.auto=0', 'maintenance.auto=false'];

/** Variables that would point git at another repository, as they do inside a hook. */
const LOCATIONS =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|NAMESPACE|PREFIX)$/;

export const userEnvironment = (env = process.env): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !LOCATIONS.test(name)));

export const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

/** Without the option, `ignore = all` in .gitmodules hides a submodule that has moved. */
export const DIFF_TREE = ['diff-tree', '--ignore-submodules=none'];

/** The input of a command that was given `-z`. */
export const nulTerminated = (paths: string[]): string => paths.map((path) => `${path}\0`).join('');

export const FLEET_AUTHOR = { name: 'Fleet', email: 'fleet@localhost' };

/** For Fleet's own repositories: nothing of the user's git or jj set-up applies. */
export const privateEnvironment = (home: string): NodeJS.ProcessEnv => ({
  PATH: process.env.PATH,
  HOME: home,
  LC_ALL: 'C',
  GIT_CONFIG_NOSYSTEM: '1',
  GIT_LITERAL_PATHSPECS: '1',
  GIT_AUTHOR_NAME: FLEET_AUTHOR.name,
  GIT_AUTHOR_EMAIL: FLEET_AUTHOR.email,
  GIT_COMMITTER_NAME: FLEET_AUTHOR.name,
  GIT_COMMITTER_EMAIL: FLEET_AUTHOR.email,
});

export interface IgnoreRule {
  pattern: string;
  /** The file that holds it. */
  source: string;
}

/** Runs git in one repository. */
export class Git {
  constructor(
    private readonly cwd: string,
    private readonly env: NodeJS.ProcessEnv,
    /** Throws if no command can work. */
    private readonly check?: () => unknown,
  ) {}

  with(env: NodeJS.ProcessEnv, cwd = this.cwd): Git {
    return new Git(cwd, { ...this.env, ...env }, this.check);
  }

  async run(args: string[], options: Pick<RunOptions, 'input' | 'allow' | 'timeout'> = {}): Promise<Output> {
    this.check?.();
    const settings = SETTINGS.flatMap((setting) => ['-c', setting]);
    return run('git', [...settings, ...args], { ...options, cwd: this.cwd, env: this.env });
  }

  async text(...args: string[]): Promise<string> {
    return (await this.run(args)).stdout;
  }

  async line(...args: string[]): Promise<string> {
    return (await this.text(...args)).replace(/\n$/, '');
  }

  /** The entries of a command that was given `-z`. */
  async list(...args: string[]): Promise<string[]> {
    return (await this.text(...args)).split('\0').filter(Boolean);
  }

  /** The answer of a command that exits with 1 when it has none. */
  async maybe(...args: string[]): Promise<string | undefined> {
    const { code, stdout } = await this.run(args, { allow: [1] });
    return code === 0 ? stdout.replace(/\n$/, '') : undefined;
  }

  /** The folder of git's files that all worktrees share. */
  commonDir(): Promise<string> {
    return this.line('rev-parse', '--path-format=absolute', '--git-common-dir');
  }

  commitOf(revision: string): Promise<string | undefined> {
    return this.maybe('rev-parse', '--verify', '--quiet', '--end-of-options', `${revision}^{commit}`);
  }

  treeOf(commit: string): Promise<string> {
    return this.line('rev-parse', `${commit}^{tree}`);
  }

  async treesOf(commits: string[]): Promise<string[]> {
    return (await this.line('rev-parse', ...commits.map((commit) => `${commit}^{tree}`))).split('\n');
  }

  async isAncestor(ancestor: string, descendant: string): Promise<boolean> {
    return (await this.maybe('merge-base', '--is-ancestor', ancestor, descendant)) !== undefined;
  }

  /** Those of `paths` that no ignore rule covers. */
  async unignored(paths: string[]): Promise<string[]> {
    const ignored = await this.ignoreRules(paths);
    return paths.filter((path) => !ignored.has(path));
  }

  /** The rule for each of `paths` that is ignored. */
  async ignoreRules(paths: string[]): Promise<Map<string, IgnoreRule>> {
    if (paths.length === 0) return new Map();
    // It takes no pathspec magic, and so not the literal kind either.
    const { stdout } = await this.with({ GIT_LITERAL_PATHSPECS: '0' }).run(
      ['check-ignore', '--no-index', '--verbose', '-z', '--stdin'],
      { input: nulTerminated(paths.map((path) => `./${path}`)), allow: [1] },
    );
    const matches = [...stdout.matchAll(/([^\0]*)\0\d+\0([^\0]*)\0\.\/([^\0]*)\0/g)];
    return new Map(
      matches.flatMap(([, source = '', pattern = '', path = '']) =>
        pattern.startsWith('!') ? [] : [[path, { pattern, source }] as const],
      ),
    );
  }

  /** Whether one file of a commit holds all of `text`. `git grep` alone would settle for any one line of it. */
  async holdsText(commit: string, text: string): Promise<boolean> {
    const input = text.split(/\r?\n/).reduce((longest, line) => (line.length > longest.length ? line : longest));
    const { stdout } = await this.run(['grep', '-lzF', '-f', '-', commit], { input, allow: [1] });
    for (const file of stdout.split('\0').filter(Boolean))
      if (input === text || (await this.text('cat-file', 'blob', file)).includes(text)) return true;
    return false;
  }

  /** Both sides of a rename count. */
  changedFiles(from: string, to: string): Promise<string[]> {
    return this.list(...DIFF_TREE, '-r', '-z', '--name-only', '--no-renames', from, to);
  }

  /** A diff for people and models. Attributes in the repository cannot hide a text file from it. */
  patch(from: string, to: string): Promise<string> {
    return this.text(
      '-c',
      'core.quotePath=false',
      ...DIFF_TREE,
      '-p',
      '-M',
      '--no-ext-diff',
      '--no-textconv',
      from,
      to,
    );
  }

  /** Merges two commits without a working tree. Where they conflict, the tree holds conflict markers. */
  async mergeTree(ours: string, theirs: string): Promise<{ tree: string; conflicts: string[] }> {
    // A user who amends their first commit leaves the two with no commit in common.
    const options = ['--write-tree', '-z', '--name-only', '--no-messages', '--allow-unrelated-histories'];
    const args = ['merge-tree', ...options, ours, theirs];
    const { stdout, stderr, code } = await this.run(args, { allow: [1] });
    const [tree, ...conflicts] = stdout.split('\0').filter(Boolean);
    if (!tree) throw new Error(`git merge-tree: ${stderr.trim()}`);
    // Some conflicts, such as a split folder, belong to no single file.
    return { tree, conflicts: code === 1 && conflicts.length === 0 ? ['.'] : conflicts };
  }

  async commitTree(tree: string, parents: string[], message: string): Promise<string> {
    const args = ['commit-tree', ...parents.flatMap((parent) => ['-p', parent]), tree];
    return (await this.run(args, { input: message.replace(/[^\n]$/, '$&\n') })).stdout.trim();
  }

  /** Copies commits and their history from another repository on this machine, and moves no branch. */
  async fetch(from: string, commits: string | string[], ...options: string[]): Promise<void> {
    const quiet = [
      '--quiet',
      '--no-tags',
      '--no-write-fetch-head',
      '--no-recurse-submodules',
      '--no-write-commit-graph',
    ];
    await this.run(
      ['-c', 'protocol.version=2', '-c', 'protocol.file.allow=always', 'fetch', ...quiet, ...options, '--stdin', from],
      { input: `${[commits].flat().join('\n')}\n` },
    );
  }
}
