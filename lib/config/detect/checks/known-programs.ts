// What a well-known program does with the given arguments: check, rewrite files, or publish.
import { nameOf } from '../../../protection/paths.ts';

export type CheckGate = 'build' | 'lint' | 'test';

export type ProgramEffect =
  | { kind: 'check'; gate: CheckGate; /** The same formatter, writing. */ fixer?: string[] }
  /** It rewrites files. One that `lints` also fails for what it cannot repair. */
  | { kind: 'write'; check?: string[]; lints: boolean }
  /** It prints what is wrong, and exits 0. */
  | { kind: 'report'; check: string[] }
  | { kind: 'release' | 'nothing' | 'unknown' };

/** Matches a command line that starts with one of these. A space in one stands for any options between two words. */
const startingWith = (...names: string[]): RegExp =>
  new RegExp(`^(?:${names.join('|').replaceAll(' ', '(?: [-+]\\S+)* ')})(?: |$)`);

const RELEASES = startingWith(
  '(?:npm|pnpm|yarn|bun|lerna|changeset|cargo|poetry|uv|hatch|flit|pdm|jsr|deno|vsce|ovsx|dotnet) (?:npm )?(?:publish|release)',
  '(?:git|docker|podman|gem|helm|nuget|dotnet nuget) (?:push|login)|npm version|twine upload|gh (?!auth)\\w+',
  'semantic-release|release-it|np|goreleaser|gh-pages|vercel|netlify|wrangler (?:deploy|publish|pages)|firebase deploy',
  'aws|gcloud|gsutil|az|kubectl|heroku|fly(?:ctl)?|serverless|sls|cdk deploy|pulumi|ansible-playbook|ssh|scp|surge',
  '(?:terraform|tofu) (?:apply|destroy)|helm (?:install|upgrade)|mkdocs gh-deploy|codecov|coveralls|goveralls',
);
/** In the name of a script, a target or a task. */
export const RELEASE_NAME =
  /deploy|publish|(?<![a-z])release|upload|(?<![a-z])push(?![a-z])|sonar|coveralls|codecov|\bjib/i;

/** Unlike a script, a job such as `test-release` is harmless: each of its commands is judged. */
export const isReleaseName = (job: string): boolean => RELEASE_NAME.test(job) && !/test|lint|check/i.test(job);

const CHECKS: Record<CheckGate, RegExp> = {
  test: startingWith(
    'jest|vitest|_?mocha|ava|tap|tape|uvu|jasmine|karma|borp|(?:ng|react-scripts|playwright|bun|deno) test|cypress run',
    '(?:node|tsx) --test|py\\.?test|unittest|nose2|(?:python[\\d.]* )?(?:\\./)?manage\\.py test|rspec|cucumber|rails test\\S*',
    '(?:go|richgo|dotnet|swift|mix|meson) test|gotestsum|cargo (?:test|nextest|llvm-cov|tarpaulin)|phpunit|bats',
    // With this option it tests another CMake project, which the usual gates do not.
    'ctest(?! --build-and-test)',
    'coverage report --fail-under\\S*',
  ),
  build: startingWith(
    'tsc|tsgo|vue-tsc|svelte-check|tsd|attw|flow|deno check|mypy|(?:based)?pyright|(?:ty|pyrefly|steep) check|srb tc',
    '(?:go|dotnet|swift|vite|next|nuxt|astro|ng) build|cargo (?:build|check)|cmake|tsup|tsdown|unbuild|rollup|webpack',
  ),
  lint: startingWith(
    'eslint|oxlint|stylelint|standard|xo|knip|publint|(?:next|ng|deno) lint|biome (?:ci|check|lint|format)|markdownlint\\S*',
    'ruff|flake8|pylint|pycodestyle|pydocstyle|pyflakes|bandit|codespell|pre-commit run|rubocop|standardrb|brakeman',
    'go vet|golangci-lint run|staticcheck|revive|cargo (?:clippy|doc)|clang-tidy|cppcheck|cpplint|ktlint',
    'shellcheck|yamllint|actionlint|hadolint|typos|cspell',
  ),
};

/** Housekeeping, and programs that install or only start others. */
const NOTHING = startingWith(
  'echo|printf|true|:|exit|set|env|printenv|export|source|\\.|cd|pwd|ls|tree|cat|head|tail|tee|which|type|sleep|date|uname|for',
  'mkdir|rm|rimraf|cp|mv|ln|touch|chmod|tar|unzip|curl|wget|git|nproc|sysctl|ulimit|trap|shift|sed|awk|jq|tr|cut|find',
  'apt(?:-get)?|apk|dnf|yum|brew|choco|pip[\\d.x]*|venv|virtualenv|conda|rustup|corepack|gem|bundler?|nvm|python[\\d.]* -m',
  'npm|pnpm|yarn|bun|run-[sp]|npm-run-all|conc(?:urrently)?|g?make|poetry|uv|pre-commit|coverage (?!run)\\w+',
  'go (?:install|get|mod|env|version|list|tool cover)|cargo (?:install|fetch|update|generate-lockfile)|dotnet (?:restore|tool)',
);
/** Options with which a checker checks nothing, or never fails. */
const DISARMED =
  / --(?:version|help|exit-zero|collect-only|listTests|showConfig|issues-exit-code[= ]0)(?: |$)|^ruff (?:clean|version)/;
/** These exit 0 whatever they find, unless they are given the option. */
const ARMING_OPTIONS = new Map([
  ['cppcheck', '--error-exitcode=1'],
  ['revive', '-set_exit_status'],
]);
const FIX_OPTION =
  /^--(?:fix(?:-only)?|unsafe(?:-fixes)?|write|apply(?:-unsafe)?|auto-?correct(?:-all)?|allow-(?:dirty|staged))$/;
/** A program, and an option that makes only that program write. */
const OWN_FIX_OPTION =
  /^(?:rubocop -[aAx]|(?:codespell|typos) (?:-w|--write-changes)|ktlint (?:-F|--format)|clang-tidy --?fix\S*)$/;

interface Formatter {
  program: RegExp;
  /** The options that make it check, the usual one first. */
  check: string[];
  /** Those that make it write. Without any, it writes unless it checks. */
  write?: string[];
}

const FORMATTERS: Formatter[] = [
  { program: startingWith('prettier'), check: ['--check', '-c', '--list-different', '-l'], write: ['--write', '-w'] },
  { program: startingWith('isort'), check: ['--check', '--check-only', '-c'] },
  { program: startingWith('black|ruff format|rustfmt|(?:cargo|deno) fmt|oxfmt'), check: ['--check'] },
  { program: startingWith('dotnet format'), check: ['--verify-no-changes'] },
  { program: startingWith('clang-format[-\\d]*'), check: ['--dry-run -Werror', '-Werror', '--Werror'], write: ['-i'] },
  { program: startingWith('shfmt'), check: ['-d', '--diff'], write: ['-w', '--write'] },
];

export function effectOf([path = '', ...args]: string[]): ProgramEffect {
  const program = nameOf(path).replace(/\.[cm]?js$/, '');
  const line = [program, ...args].join(' ');
  if (RELEASES.test(line)) return { kind: 'release' };
  if (DISARMED.test(line)) return { kind: 'nothing' };
  if (/^(?:mvn|gradle)w?$/.test(program)) return jvmEffect(path, args);
  if (/^(?:gofmt|gofumpt|goimports|go fmt)\b/.test(line)) return goFormatEffect(program, args);
  const formatter = FORMATTERS.find(({ program }) => program.test(line));
  if (formatter) return formatterEffect(formatter, [path, ...args]);

  const gate = (['test', 'build', 'lint'] as const).find((each) => CHECKS[each].test(line));
  const isFix = (word: string): boolean => FIX_OPTION.test(word) || OWN_FIX_OPTION.test(`${program} ${word}`);
  if (!gate && NOTHING.test(line)) return { kind: 'nothing' };
  if (args.some(isFix)) {
    const check = gate === 'lint' ? [path, ...args.filter((word) => !isFix(word))] : undefined;
    return { kind: 'write', check, lints: gate === 'lint' };
  }
  if (!gate) return { kind: 'unknown' };
  const arming = ARMING_OPTIONS.get(program);
  if (arming && !line.includes(arming.replace(/=.*/, ''))) return { kind: 'report', check: [path, arming, ...args] };
  return { kind: 'check', gate: gate === 'test' && args.includes('--no-run') ? 'build' : gate };
}

function formatterEffect({ check, write }: Formatter, words: string[]): ProgramEffect {
  const has = (options: string[]): boolean => words.some((word) => options.includes(word));
  const modes = [...check.flatMap((option) => option.split(' ')), ...(write ?? []), '--diff'];
  const plain = words.filter((word) => !modes.includes(word));
  const checking = [...plain, ...(check[0]?.split(' ') ?? [])];
  if (write ? has(write) : !has([...check, '--diff'])) return { kind: 'write', check: checking, lints: false };
  if (!has(check)) return { kind: 'report', check: checking };
  return { kind: 'check', gate: 'lint', fixer: [...plain, ...(write?.slice(0, 1) ?? [])] };
}

/** These have no option that makes them fail, so the check looks at their output. */
function goFormatEffect(program: string, args: string[]): ProgramEffect {
  const options = args.flatMap((word, at) =>
    word === '-local' ? args.slice(at, at + 2) : /^-(s|extra)$/.test(word) ? word : [],
  );
  const paths = args.filter((word) => !word.startsWith('-') && !options.includes(word));
  const isPlain = program !== 'go' && paths.length > 0 && paths.every((word) => /^[\w./-]+$/.test(word));
  const check = [program === 'go' ? 'gofmt' : program, '-l', ...options, ...(isPlain ? paths : ['.'])];
  return program === 'go' || args.includes('-w') ? { kind: 'write', check, lints: false } : { kind: 'report', check };
}

/** The shell text of a command that `effectOf` gave as a check. */
export function failingForm(words: string[], text: string): string {
  const onlyLists = /^go(?:fmt|fumpt|imports)$/.test(words[0] ?? '');
  return onlyLists ? `(unformatted=$(${text}) && echo "$unformatted" && test -z "$unformatted")` : text;
}

const JVM_VALUE_OPTION =
  /^(?:-[xpfsDPT]|-pl|--(?:exclude-task|project-dir|projects|file|settings|tests|console|threads))$/;
/** Goals such as `checkstyle:checkstyle` and `pmd:cpd` write a report, and pass whatever is in it. */
const REPORT_GOAL = /^(?:(checkstyle|pmd|spotbugs|findbugs):\1|pmd:cpd)$/;

function jvmEffect(program: string, args: string[]): ProgramEffect {
  const goals = args.filter(
    (word, at) => !word.startsWith('-') && !JVM_VALUE_OPTION.test(args[at - 1] ?? '') && !REPORT_GOAL.test(word),
  );
  const some = (pattern: RegExp): boolean => goals.some((goal) => pattern.test(goal));
  if (some(RELEASE_NAME)) return { kind: 'release' };
  if (some(/(?:apply|format)$/i)) {
    const check = args.map((word) =>
      word.replace(/:(?:apply|format)$/, ':check').replace(/(?:Apply|Format)$/, 'Check'),
    );
    return { kind: 'write', check: [program, ...check], lints: false };
  }
  const line = args.join(' ');
  if (/(?:^| )(?:-fn|--fail-never|--dry-run|-D ?maven\.test\.failure\.ignore(?:=true)?)(?: |$)/.test(line))
    return { kind: 'nothing' };
  const skips = /-D ?(?:skipTests|maven\.test\.skip)(?!=false)|(?:-x|--exclude-task) (?:test|check)\b/.test(line);
  if (
    some(/(?:^|:)(?:test\w*(?<!Classes)|\w+Test|verify|package|install|check|build)$/) &&
    !goals.every((goal) => /^(?:clean|[\w-]+:check)$/.test(goal))
  )
    return { kind: 'check', gate: skips ? 'build' : 'test' };
  if (some(/check|lint|detekt|pmd|spotbugs/i)) return { kind: 'check', gate: 'lint' };
  return some(/compile|assemble|classes/i) ? { kind: 'check', gate: 'build' } : { kind: 'nothing' };
}
