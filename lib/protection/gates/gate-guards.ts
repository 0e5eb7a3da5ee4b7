import type { Config } from '../../config/config.ts';
import { matchesAny } from '../../globs/scope.ts';
import type { Guard, Tree } from './guard.ts';
import { matcher } from '../paths.ts';
import { shadowGuards } from './shadows.ts';
import { runnerSettings, toolGuards } from './tools.ts';
import { CommandWalker, type ShellInvocation } from './command-walker.ts';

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
export function standingGuards({ protect }: Pick<Config, 'protect'>): Guard[] {
  return [
    { covers: isFleetFile, why: "it is Fleet's own configuration" },
    { covers: (path) => matchesAny(protect, path), why: '`protect` in fleet.yaml covers it' },
  ];
}

/**
 * What stands behind the config's commands in this tree. The old tree is enough: whatever a change would newly put
 * behind a gate, it has to name in something that is behind one already.
 */
export async function readGates(
  { gates, setup, relock }: Pick<Config, 'gates' | 'setup' | 'relock'>,
  tree: Tree,
): Promise<GateGuards> {
  const guards: Guard[] = [];
  const follow = async (gate: string, command = ''): Promise<CommandWalker> => {
    const walk = new CommandWalker(tree, gate);
    await walk.start(command, '');
    // pytest measures coverage only if it is told to, which its settings can do.
    const settings = walk.words.has('pytest') ? await runnerSettings(walk.words, walk.configs, tree) : [];
    if ([...settings.values()].some((text) => text.includes('--cov'))) walk.words.add('cov');
    guards.push(...walk.guards, ...toolGuards(walk.words, gate), ...shadowGuards(walk));
    return walk;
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
