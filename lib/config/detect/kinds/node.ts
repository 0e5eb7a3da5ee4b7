import * as z from 'zod';
import type { ShellInvocation } from '../../../protection/gates/command-walker.ts';
import { packageCommand } from '../../../protection/gates/package-commands.ts';
import { testKind } from '../../../protection/tests/test-files.ts';
import type { CommandLine, ProjectCommands } from '../project-commands.ts';
import type { ProjectFiles } from '../project-files.ts';

/** Put before a command, lets it find the programs in `node_modules`. */
export const WITH_BINS = 'PATH="$PWD/node_modules/.bin:$PATH"';

const PROGRAMS =
  /^(?:node|npm|npx|pnpm|yarn|bunx?|tsc|vue-tsc|eslint|prettier|biome|oxlint|stylelint|standard|xo|jest|vitest|mocha|ava)$/;
const FORMAT_CHECKS = ['format', 'fmt', 'prettier'].flatMap((name) => [
  `${name}:check`,
  `${name}-check`,
  `check:${name}`,
  `check-${name}`,
]);

interface PackageManager {
  program: string;
  lockfiles: string[];
  /** How to install with a lockfile, how without one, and how to update it. */
  locked: string;
  unlocked: string;
  relock: string;
  exec?: string;
}

const MANAGERS = {
  pnpm: {
    program: 'pnpm',
    lockfiles: ['pnpm-lock.yaml'],
    locked: 'install --frozen-lockfile',
    unlocked: 'install --no-frozen-lockfile',
    relock: 'install --lockfile-only --no-frozen-lockfile',
  },
  yarn: {
    program: 'yarn',
    lockfiles: ['yarn.lock'],
    locked: 'install --frozen-lockfile',
    unlocked: 'install --no-lockfile',
    relock: 'install --ignore-scripts',
  },
  'yarn-berry': {
    program: 'yarn',
    lockfiles: ['yarn.lock'],
    locked: 'install --immutable',
    unlocked: 'install --no-immutable',
    relock: 'install --mode=update-lockfile',
    exec: 'yarn exec',
  },
  bun: {
    program: 'bun',
    lockfiles: ['bun.lock', 'bun.lockb'],
    locked: 'install --frozen-lockfile',
    unlocked: 'install --no-save',
    relock: 'install --lockfile-only',
  },
  npm: {
    program: 'npm',
    lockfiles: ['package-lock.json', 'npm-shrinkwrap.json'],
    locked: 'ci',
    unlocked: 'install --no-package-lock',
    relock: 'install --package-lock-only --ignore-scripts',
  },
} satisfies Record<string, PackageManager>;

type ManagerKind = keyof typeof MANAGERS;
type Scripts = Record<string, string>;

/** How a command that waits for changes becomes one that ends. */
const UNWATCH: [RegExp, string][] = [
  [/ --watch(All)?(=true)?(?= |$)(?! false)/g, ''],
  [/\b((?:tsc|mocha|ava|vitest|rollup|webpack)\b[^&|;]*?) -w(?= |$)/g, '$1'],
  [/\bvitest (watch|dev)\b/g, 'vitest run'],
  [/\bng test\b(?!.*--(no-watch|watch[= ]false))/g, 'ng test --watch=false'],
];
const NEVER_ENDS = /\b(nodemon|onchange|chokidar|watchexec|cypress open)\b|\s--watch\b(?![= ]false)/;
/** The placeholder of `npm init`, and other scripts that only print or exit. */
const DOES_NOTHING = /^((echo\b[^&|;]*|exit \d+|true|:)[\s&|;]*)*$/;

/** A project whose CI installs with one of these mostly cannot be installed without it. */
const LENIENT_OPTIONS = ['--legacy-peer-deps', '--force', '--ignore-engines'];

const manifestSchema = z.object({
  packageManager: z.string().default(''),
  workspaces: z.unknown().optional(),
  // Some people keep lists of comments among their scripts.
  scripts: z.record(z.string(), z.string().catch('')).default({}),
});

export function nodeCommands(files: ProjectFiles, ci: ShellInvocation[]): ProjectCommands | undefined {
  if (!files.has('package.json')) return undefined;
  const { packageManager, workspaces, scripts } = files.parse('package.json', JSON.parse, manifestSchema);
  const kind = kindOf(files, packageManager);
  const manager: PackageManager = MANAGERS[kind];
  const locked = files.tracks(...manager.lockfiles);
  const script = (...names: string[]): string | undefined => commandFor(names, scripts, manager);
  const installs = ci.filter(
    ({ words, folder }) =>
      folder === files.folder &&
      words[0] === manager.program &&
      packageCommand(words)?.installs !== undefined &&
      words.slice(2).every((word) => word.startsWith('-')),
  );
  const options = LENIENT_OPTIONS.filter((option) => installs.some(({ words }) => words.includes(option)));
  const install = (how: string): string => [manager.program, how, ...options].join(' ');
  return {
    kind,
    programs: PROGRAMS,
    setup: install(locked ? manager.locked : manager.unlocked),
    relock: locked ? install(manager.relock) : undefined,
    gates: {
      build: [script('build'), script('typecheck', 'type-check', 'check-types', 'check:types', 'types')],
      lint_fix: [script('lint:fix', 'lint-fix', 'fix'), script('format', 'fmt')],
      lint: [script('lint'), script(...FORMAT_CHECKS)],
      test: [script('test', 'test:ci', 'test:run', 'test:unit')],
    },
    lacksTests:
      /--passWithNoTests|node --test\s*$/.test(scripts.test ?? '') && !files.find('**').some((path) => testKind(path)),
    hasMembers: workspaces !== undefined || files.has('pnpm-workspace.yaml', 'lerna.json'),
    adapt: (command) => adapt(command, scripts, manager),
  };
}

function adapt(
  { words, written }: CommandLine,
  scripts: Scripts,
  { program, exec = WITH_BINS }: PackageManager,
): string {
  const [first = '', ...args] = words;
  const [name = ''] = packageCommand(words)?.scripts ?? [];
  // One spelling, so that CI's `npm test` and the usual `npm run test` are seen to be the same.
  if (Object.hasOwn(scripts, name) && [name, `run ${name}`].includes(args.join(' ')))
    return `${program} run ${written.at(-1)}`;
  const needsPath = PROGRAMS.test(first) && !/^(?:node|npm|npx|pnpm|yarn|bunx?)$/.test(first);
  return [...(needsPath ? [exec] : []), ...written].join(' ');
}

function kindOf(files: ProjectFiles, packageManager: string): ManagerKind {
  const kinds = Object.keys(MANAGERS) as ManagerKind[];
  const kind =
    kinds.find((name) => packageManager.startsWith(`${name}@`)) ??
    kinds.find((name) => files.tracks(...MANAGERS[name].lockfiles)) ??
    kinds.find((name) => files.has(...MANAGERS[name].lockfiles)) ??
    (files.has('pnpm-workspace.yaml') ? 'pnpm' : 'npm');
  const isBerry = /^yarn@(?!1\.)/.test(packageManager) || /^__metadata:/m.test(files.text('yarn.lock'));
  return kind === 'yarn' && isBerry ? 'yarn-berry' : kind;
}

/** Runs the first of the named scripts that ends by itself or, failing that, one with its watch mode taken out. */
function commandFor(
  names: string[],
  scripts: Scripts,
  { program, exec = WITH_BINS }: PackageManager,
): string | undefined {
  const real = names.filter((name) => !DOES_NOTHING.test(scripts[name]?.trim() ?? ''));
  const ending = real.find((name) => !watches(scripts[name] ?? '', scripts, [name]));
  if (ending) return `${program} run ${ending}`;
  const rewritten = real
    .map((name) => unwatch(scripts[name] ?? ''))
    .find((command) => !/[&|;]/.test(command) && !watches(command, scripts, []));
  return rewritten && `${exec} ${rewritten}`;
}

function watches(command: string, scripts: Scripts, seen: string[]): boolean {
  if (unwatch(command) !== command || NEVER_ENDS.test(command)) return true;
  const called = [...command.matchAll(/\b(?:npm|pnpm|yarn|bun)(?: run)? ([\w:.-]+)/g)].map(([, name = '']) => name);
  return called.some((name) => !seen.includes(name) && watches(scripts[name] ?? '', scripts, [...seen, name]));
}

function unwatch(command: string): string {
  return UNWATCH.reduce((text, [pattern, replacement]) => text.replace(pattern, replacement), command);
}
