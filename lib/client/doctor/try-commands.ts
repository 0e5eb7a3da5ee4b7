// Runs a config's commands on the base with an epic's own activities.
import { gateActivities } from '../../../activities/gates.ts';
import { fetchCommit } from '../../../activities/vcs.ts';
import type { Config } from '../../config/config.ts';
import type { Job } from '../../domain/job.ts';
import type { Settings } from '../../domain/policy.ts';
import type { GateResult } from '../../gates/gate.ts';
import { tail } from '../../text/format.ts';
import type { ClientContext } from '../context.ts';
import { SCRATCH_ID, withScratchWorker } from '../scratch-worker.ts';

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

/** The commands that `use` tries share a workspace and what `setup` installed, even under different configs. */
export function withTrial<T>(
  { root, callbacks }: ClientContext,
  { checkout, commit }: { checkout: string; commit: string },
  use: (tryCommand: TryCommand) => Promise<T>,
): Promise<T> {
  return withScratchWorker(root, (worker) => {
    const gates = gateActivities(worker);
    let steps = 0;

    function run(key: CommandKey, job: Job): Promise<GateResult> {
      const request = { step: { ...job, name: `${++steps}-${key}` }, commit, since: commit, message: key };
      if (key === 'setup') return gates.runSetup(request);
      if (key === 'relock') return gates.updateLockfiles(request);
      return key === 'lint_fix' ? gates.runLintFix(request) : gates.runGate(key, request);
    }

    return use(async (key, config) => {
      const command = commandOf(config, key) ?? '';
      callbacks.progress(`Trying ${key}: ${command}`);
      const settings = await worker.root.blobs.put(JSON.stringify({ checkout, config } satisfies Settings));
      const job = { instanceId: SCRATCH_ID, settings, userCommit: commit, folder: 'base' };
      if (steps === 0) await fetchCommit(await worker.jobContext(job), commit);
      const started = Date.now();
      const { red } = await run(key, job);
      return { key, command, ms: Date.now() - started, failure: red?.reason };
    });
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
