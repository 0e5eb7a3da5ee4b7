// Runs a config's commands on the base with an epic's own activities, without Temporal, and leaves nothing behind.
import { mkdtempSync } from 'node:fs';
import { gateActivities } from '../../../activities/gates.ts';
import { fetchCommit } from '../../../activities/vcs.ts';
import type { Config } from '../../config/config.ts';
import type { Job } from '../../domain/job.ts';
import type { Settings } from '../../domain/policy.ts';
import { FleetError } from '../../errors.ts';
import type { GateResult } from '../../gates/gate.ts';
import { Root } from '../../root/root.ts';
import { WorkerContext } from '../../steps/worker-context.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { tail } from '../../text/format.ts';
import type { ClientContext } from '../context.ts';

/** A command's key in fleet.yaml. */
export type CommandKey = 'setup' | 'relock' | keyof Config['gates'];

/** `lint` comes before its fixer, which is judged more strictly where there is no `lint`. */
export const COMMAND_ORDER: CommandKey[] = ['setup', 'build', 'lint', 'lint_fix', 'test_quick', 'test', 'relock'];

export interface Tried {
  key: CommandKey;
  command: string;
  ms: number;
  /** Why it was red, with the end of its output. */
  failure?: string;
}

export type TryCommand = (key: CommandKey, config: Config) => Promise<Tried>;

const commandOf = (config: Config, key: CommandKey): string | undefined =>
  key === 'setup' || key === 'relock' ? config[key] : config.gates[key];

/** How a command ended, and the last of its output. */
export function failureSummary(failure: string): string {
  const [how, ...output] = failure.split('\n');
  return `${how}\n${tail(output.join('\n'), 1200)}`.trim();
}

const INSTANCE_ID = 'trial';

/** The commands that `use` tries share a workspace and what `setup` installed, even under different configs. */
export function withTrial<T>(
  { root: parent, callbacks }: ClientContext,
  { checkout, commit }: { checkout: string; commit: string },
  use: (tryCommand: TryCommand) => Promise<T>,
): Promise<T> {
  return withScratchRoot(parent, async (root) => {
    const worker = new WorkerContext(root, process.env);
    const gates = gateActivities(worker);
    let steps = 0;

    function run(key: CommandKey, job: Job): Promise<GateResult> {
      const request = { step: { ...job, name: `${++steps}-${key}` }, commit, since: commit, message: key };
      if (key === 'setup') return gates.runSetup(request);
      if (key === 'relock') return gates.updateLockfiles(request);
      return key === 'lint_fix' ? gates.runLintFix(request) : gates.runGate(key, request);
    }

    let interrupted = false;
    function stop(): void {
      interrupted = true;
      void worker.steps.stop({ instanceId: INSTANCE_ID, folder: '' });
    }
    process.on('SIGINT', stop);
    try {
      return await use(async (key, config) => {
        const command = commandOf(config, key) ?? '';
        callbacks.progress(`Trying ${key}: ${command}`);
        const settings = await root.blobs.put(JSON.stringify({ checkout, config } satisfies Settings));
        const job = { instanceId: INSTANCE_ID, settings, userCommit: commit, folder: 'base' };
        if (steps === 0) await fetchCommit(await worker.jobContext(job), commit);
        const started = Date.now();
        const { red } = await run(key, job);
        if (interrupted) throw new Interrupted();
        return { key, command, ms: Date.now() - started, failure: red?.reason };
      });
    } catch (error) {
      throw interrupted ? new Interrupted() : error;
    } finally {
      process.off('SIGINT', stop);
    }
  });
}

/** Tries each command, up to a red one that all later gates depend on. */
export async function tryConfig(config: Config, tryCommand: TryCommand): Promise<Tried[]> {
  const tried: Tried[] = [];
  for (const key of COMMAND_ORDER.filter((each) => commandOf(config, each))) {
    const result = await tryCommand(key, config);
    tried.push(result);
    if (result.failure && (key === 'setup' || key === 'build')) break;
  }
  return tried;
}

/** It lies inside the real root, so that it is as private and on the same filesystem. */
export async function withScratchRoot<T>(parent: Root, use: (root: Root) => Promise<T>): Promise<T> {
  const root = new Root(mkdtempSync(parent.file(`trial-${parent.identity.id}-`)));
  try {
    return await use(root);
  } finally {
    await removeTree(root.path);
  }
}

/** Ctrl-C ended the trial. */
export class Interrupted extends FleetError {
  constructor() {
    super('Interrupted. Nothing was changed.');
  }
}
