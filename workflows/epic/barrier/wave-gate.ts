import { gatesPassedBy } from '../../../lib/domain/epic/state.ts';
import { coldGatesPassed, gatesForgotten, gatesPassed, suiteTimed } from '../../../lib/domain/epic/transitions.ts';
import type { GatePurpose } from '../../../lib/domain/events.ts';
import { type Revision, shortCommit } from '../../../lib/domain/ids.ts';
import { type Red, waveGates } from '../../../lib/domain/policy.ts';
import { activities } from '../../shared/activities.ts';
import type { BarrierContext } from './context.ts';

export interface GateOptions {
  /** The task whose change is on top. */
  task?: string;
  /** Also runs the gates that this tree has passed before. */
  afresh?: boolean;
  /** A commit of the user's that is newer than the epic's base. */
  userCommit?: string;
}

/** Build, lint and test on one commit. A red result counts only if it comes twice. */
export async function waveGate(
  epic: BarrierContext,
  revision: Revision,
  purpose: GatePurpose,
  options: GateOptions = {},
): Promise<Red | undefined> {
  return redTwice(epic, revision, () => runGates(epic, revision, purpose, options));
}

/** Setup and the gates in a fresh copy, where nothing that was kept between gates can hide a fault. */
export async function coldGate(
  epic: BarrierContext,
  revision: Revision,
  userCommit = epic.state.base.commit,
): Promise<Red | undefined> {
  const { state } = epic;
  const { commit, tree } = revision;
  if (!state.policy.keepsOutput || state.coldGreen === tree) return undefined;
  return redTwice(epic, revision, async () => {
    const step = { ...epic.newJob('gates'), userCommit, name: 'cold' };
    const started = Date.now();
    const summary = `Setup and gates in a fresh copy of ${shortCommit(commit)}`;
    const { red } = await activities(summary).runColdGates({ step, commit, since: userCommit });
    if (!red) epic.apply(coldGatesPassed, tree, step.settings);
    epic.record({
      type: 'gate_ran',
      purpose: 'cold',
      commit,
      red: red?.gate,
      ms: Date.now() - started,
      log: step.folder,
    });
    return red;
  });
}

async function redTwice(
  epic: BarrierContext,
  revision: Revision,
  run: () => Promise<Red | undefined>,
): Promise<Red | undefined> {
  const first = await run();
  if (!first) return undefined;
  const second = await run();
  if (!second) epic.record({ type: 'gate_flaky', gate: first.gate, commit: revision.commit, reason: first.reason });
  return second;
}

async function runGates(
  epic: BarrierContext,
  { commit, tree }: Revision,
  purpose: GatePurpose,
  options: GateOptions,
): Promise<Red | undefined> {
  const { state } = epic;
  const { task, afresh, userCommit = state.base.commit } = options;
  if (afresh) epic.apply(gatesForgotten, tree);
  const gates = waveGates(state.policy).filter((gate) => !gatesPassedBy(state, tree).includes(gate));
  if (gates.length === 0) return undefined;

  const job = { ...epic.newJob('gates'), userCommit };
  const since = purpose === 'head' ? state.base.commit : state.head.commit;
  const started = Date.now();
  let red: Red | undefined;
  let suiteMs = 0;
  for (const name of gates) {
    const summary = `${purpose} gate: ${name} on ${task ? `${task} (${shortCommit(commit)})` : shortCommit(commit)}`;
    const result = await activities(summary).runGate(name, { step: { ...job, name }, commit, since });
    red = result.red;
    suiteMs += result.ms ?? 0;
    if (red) break;
    epic.apply(gatesPassed, tree, [name], job.settings);
  }
  if (!red) epic.apply(suiteTimed, suiteMs);
  epic.record({ type: 'gate_ran', purpose, commit, red: red?.gate, ms: Date.now() - started, log: job.folder, task });
  return red;
}
