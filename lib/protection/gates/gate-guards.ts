import type { Config } from '../../config/config.ts';
import { matchesAny } from '../../globs/scope.ts';
import { matcher } from '../paths.ts';
import { CommandWalker, type ShellInvocation } from './command-walker.ts';
import type { Guard, Tree } from './guard.ts';
import { shadowGuards } from './shadows.ts';
import { runnerSettings, toolGuards } from './tools.ts';

export interface GateGuards {
  guards: Guard[];
  testRun: TestRun;
}

/** What is known of how the test gate finds its tests. */
export interface TestRun {
  words: Set<string>;
  commands: ShellInvocation[];
  /** By file, the text of its runners' settings. */
  settings(): Promise<Map<string, string>>;
}

const isFleetFile = matcher(['fleet.yaml', '.fleet', '.fleet/**']);

/** What is protected whatever the gates are. */
export function fixedGuards({ protect }: Pick<Config, 'protect'>): Guard[] {
  return [
    { covers: isFleetFile, why: "it is Fleet's own configuration" },
    { covers: (path) => matchesAny(protect, path), why: '`protect` in fleet.yaml covers it' },
  ];
}

/**
 * Finds the files that the config's commands depend on in this tree. The tree before a change is enough: to make a gate
 * depend on another file, the change has to name that file in one that is protected already.
 */
export async function readGates(
  { gates, setup, relock }: Pick<Config, 'gates' | 'setup' | 'relock'>,
  tree: Tree,
): Promise<GateGuards> {
  const guards: Guard[] = [];
  const follow = async (gate: string, command = ''): Promise<CommandWalker> => {
    const walker = new CommandWalker(tree, gate);
    await walker.followShell(command, '');
    // pytest measures coverage only if it is told to, which its settings can do.
    const settings = walker.words.has('pytest') ? await runnerSettings(walker.words, walker.configs, tree) : [];
    if ([...settings.values()].some((text) => text.includes('--cov'))) walker.words.add('cov');
    guards.push(...walker.guards, ...toolGuards(walker.words, gate), ...shadowGuards(walker));
    return walker;
  };
  const { test, ...others } = gates;
  const { words, commands, configs } = await follow('the test gate', test);
  for (const [name, command] of Object.entries(others)) await follow(`the ${name} gate`, command);
  for (const [name, command] of Object.entries({ setup, relock })) await follow(name, command);
  return { guards, testRun: { words, commands, settings: () => runnerSettings(words, configs, tree) } };
}

export function guardsOver(path: string, guards: Guard[]): Guard[] {
  return guards.filter(({ covers }) => (typeof covers === 'string' ? covers === path : covers(path)));
}
