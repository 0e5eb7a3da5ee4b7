import type { Config } from '../../config/config.ts';
import { matchesAny } from '../../globs/scope.ts';
import { Memo } from '../../memo.ts';
import type { Git } from '../../vcs/git.ts';
import { matcher } from '../paths.ts';
import { CommitTree, type Tree, type TreeCache } from '../tree.ts';
import { CommandWalker, type ShellInvocation } from './command-walker.ts';
import type { Guard } from './guard.ts';
import { followMake } from './make.ts';
import { followPackageManager } from './packages.ts';
import { shadowGuards } from './shadows.ts';
import { runnerSettings, toolGuards } from './tools.ts';

export interface GateGuards {
  tree: Tree;
  guards: Guard[];
  testRun: TestRun;
  /** The guards in words, once a prompt has asked for them. */
  described?: string[];
}

/** What is known of how the test gate finds its tests. */
export interface TestRun {
  words: Set<string>;
  commands: ShellInvocation[];
  /** By file, the text of its runners' settings. */
  settings: Map<string, string>;
}

const isFleetFile = matcher(['fleet.yaml', '.fleet', '.fleet/**']);

/** What is protected whatever the gates are. */
export function fixedGuards({ protect }: Pick<Config, 'protect'>): Guard[] {
  return [
    { covers: isFleetFile, why: "it is Fleet's own configuration" },
    { covers: (path) => matchesAny(protect, path), why: '`protect` in fleet.yaml covers it' },
  ];
}

/** The attempts in flight start from the last few heads of an epic. */
const CACHED_COMMITS = 8;
const caches = new WeakMap<Git, TreeCache & { commits: Memo<GateGuards> }>();

/**
 * Finds the files that the config's commands depend on in a commit. The commit before a change is enough: to make a gate
 * depend on another file, the change has to name that file in one that is protected already.
 */
export function gatesAt(git: Git, config: Config, commit: string): Promise<GateGuards> {
  const cache = caches.get(git) ?? { commits: new Memo(CACHED_COMMITS), texts: new Map<string, string>() };
  caches.set(git, cache);
  const key = JSON.stringify([commit, config.gates, config.setup, config.relock, config.services]);
  return cache.commits.get(key, () => readGates(config, new CommitTree(git, commit, cache)));
}

async function readGates({ gates, setup, relock, services = {} }: Config, tree: Tree): Promise<GateGuards> {
  const guards: Guard[] = [];
  const follow = async (gate: string, command = ''): Promise<TestRun> => {
    const walker = new CommandWalker(tree, gate, [followMake, followPackageManager]);
    await walker.followShell(command, '');
    const { words, commands, configs } = walker;
    const settings = await runnerSettings(words, configs, tree);
    // pytest measures coverage only if it is told to, which its settings can do.
    if (words.has('pytest') && [...settings.values()].some((text) => text.includes('--cov'))) words.add('cov');
    guards.push(...walker.guards, ...toolGuards(words, gate), ...shadowGuards(walker));
    return { words, commands, settings };
  };
  const { test, ...others } = gates;
  const testRun = await follow('the test gate', test);
  for (const [name, command] of Object.entries(others)) await follow(`the ${name} gate`, command);
  for (const [name, command] of Object.entries({ setup, relock })) await follow(name, command);
  // A service runs in the gate's workspace, where it could change what the gate judges.
  for (const [name, { run, ready }] of Object.entries(services))
    for (const command of [run, ready]) await follow(`the service ${name}`, command);
  return { tree, guards, testRun };
}
