/** What the command lines of npm, pnpm, Yarn, Bun and the script runners ask for. */
import { nameOf } from '../paths.ts';
import { readArguments } from './programs.ts';

export interface PackageCommand {
  /** The folder that it changes to first. */
  folder?: string;
  /** Names of scripts. A `*` stands for any text. */
  scripts: string[];
  installs?: boolean;
  /** The workspace members that it runs in, by name or folder. An empty list means all of them. */
  members?: string[];
  /** What it runs instead where there is no such script. */
  fallback?: string[];
}

const OPTIONS_WITH_VALUE =
  /^(?:-[CF]|--(?:prefix|cwd|dir|filter|workspace|scope|loglevel|concurrency|include|exclude|from))$/;
const INSTALLS = /^(?:ci|i|install|clean-install|add|update|up|rebuild|dedupe|it|cit|install-test|install-ci-test)$/;
const TESTS = /^(?:t|tst|test|it|cit|install-test|install-ci-test)$/;

export function packageCommand([program = '', ...words]: string[]): PackageCommand | undefined {
  const name = nameOf(program);
  switch (name) {
    case 'npm':
    case 'pnpm':
    case 'yarn':
    case 'bun':
      return managerCommand(name, words);
    case 'node': {
      const scripts = readArguments(words, /^--run$/, 'operand').values('--run');
      return scripts.length > 0 ? { scripts } : undefined;
    }
    case 'npm-run-all':
    case 'run-s':
    case 'run-p':
      return { scripts: readArguments(words, OPTIONS_WITH_VALUE).operands.map(firstWord) };
    case 'turbo':
    case 'lerna':
    case 'nx': {
      const args = readArguments(words, OPTIONS_WITH_VALUE);
      const targets = [...args.operands, ...args.values('-t', '--target', '--targets')];
      return { members: [], scripts: targets.flatMap((list) => list.split(',')) };
    }
    default:
      return undefined;
  }
}

function managerCommand(manager: string, words: string[]): PackageCommand {
  // For pnpm, -w is the workspace's root and takes no value.
  const args = readArguments(
    words,
    manager === 'npm' ? new RegExp(`^-w$|${OPTIONS_WITH_VALUE.source}`) : OPTIONS_WITH_VALUE,
  );
  let { operands, rest } = args;
  const chosen = args.values('-w', '--workspace', '--filter', '-F');
  let members = chosen.length > 0 || args.has('-ws', '--ws', '--workspaces', '-r', '--recursive') ? chosen : undefined;
  if (manager === 'yarn' && /^workspaces?$/.test(operands[0] ?? '')) {
    members = operands[0] === 'workspace' ? operands.slice(1, 2) : [];
    [operands, rest] = [operands.slice(2), operands.slice(2)];
  }

  const [verb = manager === 'yarn' && !args.has('-v', '--version') ? 'install' : '', script] = operands;
  const base = { folder: args.values('--prefix', '--cwd', '--dir', '-C').at(-1), members };
  if (/^(?:run|run-script|rum|urn)$/.test(verb)) {
    const fallback = manager === 'yarn' ? rest.slice(1) : undefined;
    return { ...base, scripts: script === undefined ? [] : [script], fallback };
  }
  if (verb === 'exec') return { ...base, scripts: [], fallback: rest.slice(1) };
  // `bun test` is Bun's own runner.
  const tests = TESTS.test(verb) && manager !== 'bun' ? ['test'] : [];
  if (INSTALLS.test(verb)) return { ...base, scripts: tests, installs: !args.has('--ignore-scripts') };
  if (TESTS.test(verb)) return { ...base, scripts: tests };
  if (manager === 'npm') return { ...base, scripts: /^(?:start|stop|restart)$/.test(verb) ? [verb] : [] };
  return { ...base, scripts: [verb], fallback: rest };
}

/** The commands that `concurrently` starts, with its `npm:name` shorthand written out. */
export function concurrentCommands([program = '', ...words]: string[]): string[] {
  if (!/^conc(?:urrently)?$/.test(nameOf(program))) return [];
  const { operands } = readArguments(words, /^(?:-[ncpsm]|--(?:names|prefix|prefix-colors|success))$/);
  return operands.map((command) => command.replace(/^(npm|pnpm|yarn|bun):/, '$1 run '));
}

const firstWord = (text: string): string => text.split(' ')[0] ?? '';
