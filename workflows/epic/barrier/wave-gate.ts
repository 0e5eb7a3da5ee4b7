import { failedTests, flakeKeys } from '../../../lib/domain/attempt/flakes.ts';
import { checksKey, heldChecks } from '../../../lib/domain/epic/checks.ts';
import { gatesPassedBy } from '../../../lib/domain/epic/state.ts';
import {
  coldGatesPassed,
  flakeSeen,
  gatesForgotten,
  gatesPassed,
  suiteTimed,
} from '../../../lib/domain/epic/transitions.ts';
import type { GatePurpose } from '../../../lib/domain/events.ts';
import { type Revision, shortCommit } from '../../../lib/domain/ids.ts';
import { type Red, waveGates } from '../../../lib/domain/policy.ts';
import { activities } from '../../shared/activities.ts';
import { namedScript } from './checks.ts';
import type { BarrierContext } from './context.ts';

const IN_FRESH_COPY = 'In a fresh copy, with nothing kept from earlier runs';

type GateRun = () => Promise<Red | undefined>;

export interface GateOptions {
  /** The task whose change is on top. */
  task?: string;
  /** Also runs the gates that this tree has passed before. */
  afresh?: boolean;
  /** A commit of the user's that is newer than the epic's base. */
  userCommit?: string;
}

/** Build, lint, test and the checks that have turned green, on one commit. A red result counts only if it comes twice. */
export async function waveGate(
  epic: BarrierContext,
  revision: Revision,
  purpose: GatePurpose,
  options: GateOptions = {},
): Promise<Red | undefined> {
  return redTwice(epic, revision, () => runGates(epic, revision, purpose, options));
}

/** Setup and the wave gate in a fresh copy, where nothing that was kept between gates can hide a fault. */
export async function coldGate(
  epic: BarrierContext,
  revision: Revision,
  userCommit = epic.state.base.commit,
): Promise<Red | undefined> {
  const { state } = epic;
  const { commit, tree } = revision;
  const checks = heldChecks(state.checks);
  const judged = tree + checksKey(checks);
  if (!state.policy.keepsOutput || state.coldGreen === judged) return undefined;
  return redTwice(epic, revision, async () => {
    const step = { ...epic.newJob('gates'), userCommit, name: 'cold' };
    const started = Date.now();
    const summary = `Setup and gates in a fresh copy of ${shortCommit(commit)}`;
    const request = { step, commit, since: userCommit, checks: checks.map(namedScript) };
    const last = (await activities(summary).runColdGates(request)).at(-1);
    const red = last?.failure ? { gate: last.stage, reason: `${IN_FRESH_COPY}, ${last.failure}` } : undefined;
    if (!red) epic.apply(coldGatesPassed, judged, step.settings);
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

async function redTwice(epic: BarrierContext, revision: Revision, run: GateRun): Promise<Red | undefined> {
  return confirmRed(epic, revision, await run(), run);
}

/** Runs gates that were red once more. If they are green now, their failure is remembered as flaky. */
export async function confirmRed(
  epic: BarrierContext,
  { commit }: Revision,
  first: Red | undefined,
  run: GateRun,
): Promise<Red | undefined> {
  if (!first) return undefined;
  const second = await run();
  if (second) return second;
  epic.apply(flakeSeen, flakeKeys(first));
  epic.record({ type: 'gate_flaky', gate: first.gate, commit, reason: first.reason, tests: failedTests(first) });
  return undefined;
}

/** One run of what the commit's tree has not passed yet. */
export async function runGates(
  epic: BarrierContext,
  { commit, tree }: Revision,
  purpose: GatePurpose,
  options: GateOptions,
): Promise<Red | undefined> {
  const { state } = epic;
  const { task, afresh, userCommit = state.base.commit } = options;
  if (afresh) epic.apply(gatesForgotten, tree);
  const passed = gatesPassedBy(state, tree);
  const gates = waveGates(state.policy).filter((gate) => !passed.includes(gate));
  const checks = heldChecks(state.checks).filter(({ script }) => !passed.includes(script));
  if (gates.length + checks.length === 0) return undefined;

  const job = { ...epic.newJob('gates'), userCommit };
  const since = purpose === 'head' ? state.base.commit : state.head.commit;
  const started = Date.now();
  let red: Red | undefined;
  let suiteMs = 0;
  let busyCores: number | undefined;
  const summary = (name: string): string =>
    `${purpose} gate: ${name} on ${task ? `${task} (${shortCommit(commit)})` : shortCommit(commit)}`;
  for (const name of gates) {
    const result = await activities(summary(name)).runGate(name, {
      step: { ...job, name },
      commit,
      since,
      watchesCores: true,
    });
    red = result.red;
    suiteMs += result.ms ?? 0;
    busyCores ??= result.busyCores;
    if (red) break;
    epic.apply(gatesPassed, tree, [name], job.settings);
  }
  if (!red && gates.length > 0) epic.apply(suiteTimed, suiteMs, busyCores);
  if (!red && checks.length > 0) {
    const step = { ...job, name: 'checks' };
    const results = await activities(summary('checks')).runChecks({ step, commit }, checks.map(namedScript));
    const reason = results.find(({ failure }) => failure)?.failure;
    const scripts = checks.map(({ script }) => script);
    if (reason) red = { gate: 'check', reason };
    else epic.apply(gatesPassed, tree, scripts, job.settings);
  }
  epic.record({ type: 'gate_ran', purpose, commit, red: red?.gate, ms: Date.now() - started, log: job.folder, task });
  return red;
}
