// The wave loop. The coordinator draws and dispatches; this takes what has finished through the barrier.
import { condition } from '@temporalio/workflow';
import { carriedOver } from '../../lib/domain/attempt/progress.ts';
import { waveSize } from '../../lib/domain/epic/speculation.ts';
import { attemptsOf, type QueuedChange, runsAlone } from '../../lib/domain/epic/state.ts';
import { changeDequeued, environmentChecked, paused, replansDropped } from '../../lib/domain/epic/transitions.ts';
import { attemptFolder } from '../../lib/domain/job.ts';
import { demoted, refunded } from '../../lib/domain/task/transitions.ts';
import { recordFailure } from './attempt-results.ts';
import { hasStaleChecks, updateChecks } from './barrier/checks.ts';
import { admissible } from './barrier/exclusive.ts';
import { type Demotion, reconcile, stackAndGate } from './barrier/merge-queue.ts';
import { forPresentSpec } from './barrier/outdated.ts';
import { waveGate } from './barrier/wave-gate.ts';
import { type Wave, WavePipeline } from './barrier/wave-pipeline.ts';
import { endWave, startWave } from './dispatch.ts';
import type { Epic } from './epic.ts';
import { proposeAmendment } from './planning/amend.ts';
import { serveRequest } from './requests.ts';

const GATHER_MS = 1000;

/** Returns once every task is done or dropped, and reviewed. */
export async function runWaves(epic: Epic): Promise<void> {
  const { state } = epic;
  const nextStep = (): ((epic: Epic) => Promise<void>) | undefined => {
    if (state.requests.length > 0) return serveRequest;
    if (state.pause?.by === 'fleet') return undefined;
    if (state.amendment) return state.amendment.proposal ? undefined : proposeAmendment;
    if (state.suspectsEnvironment) return checkEnvironment;
    if (isWaveReady(epic)) return passWaves;
    return hasStaleChecks(state) ? updateChecks : undefined;
  };
  for (;;) {
    await epic.until(() => nextStep() !== undefined || epic.isBuilt);
    const step = nextStep();
    if (step) await epic.pauseOnFault(() => step(epic));
    else if (epic.isBuilt) return;
  }
}

function isWaveReady(epic: Epic): boolean {
  const { state } = epic;
  if (admissible(epic).length === 0) return false;
  if (!state.drawn || runsAlone(state)) return true;
  return state.drawn.length === 0 && attemptsOf(state).length === 0;
}

async function passWaves(epic: Epic): Promise<void> {
  const pipeline = new WavePipeline(epic);
  try {
    while (pipeline.waves[0] && epic.state.pause?.by !== 'fleet') {
      await passWave(epic, pipeline.waves[0], pipeline);
      await pipeline.shift();
    }
  } finally {
    await pipeline.close();
  }
  await gather(epic);
}

/**
 * Changes that arrived during a wave suggest that more are about to. If no task waits for them, the next wave gets a
 * moment to fill, since it costs one suite and one move of the branch whatever its size.
 */
async function gather(epic: Epic): Promise<void> {
  const { state, graph } = epic;
  const mayFill = (): boolean =>
    state.queue.length < waveSize(state) &&
    attemptsOf(state).length > 0 &&
    !state.queue.some(({ task }) => graph.mayHoldUp(graph.get(task)));
  if (state.queue.length > 0 && !state.drawn && mayFill()) await condition(() => !mayFill(), GATHER_MS);
}

async function passWave(epic: Epic, wave: Wave, pipeline: WavePipeline): Promise<void> {
  const { state } = epic;
  const { changes } = wave;
  const rolling = !state.drawn;
  if (rolling)
    startWave(
      epic,
      changes.map(({ task }) => task),
    );
  const tried = await wave.stacked;
  const onHead = tried.onto.commit === state.head.commit ? tried : await stackAndGate(epic, state.head, changes);
  // Two suites that ran at once may have disturbed each other, so a red one runs again alone before anybody is blamed.
  const red = onHead.red.then(async (first) => {
    if (!first || !wave.overlapped) return first;
    await pipeline.drain();
    return (await stackAndGate(epic, onHead.onto, [], { below: onHead.stack })).red;
  });
  await reconcile(epic, { ...onHead, red }, (change, demotion) => demote(epic, change, demotion));
  if (rolling) endWave(epic);
}

function demote(epic: Epic, change: QueuedChange, demotion: Demotion): void {
  const task = epic.graph.get(change.task);
  const { author, base, revision, files } = change;
  const { reason, trigger } = demotion;
  const { policy, head } = epic.state;
  const rework = { commit: revision.commit, red: trigger === 'bisect' ? reason : undefined };
  const carried =
    author && policy.repairs > 0
      ? carriedOver(forPresentSpec(task, author), attemptFolder(task.id, task.attempts), rework)
      : undefined;
  const lastFailure = { kind: 'demoted' as const, reason, commit: revision.commit, carried };
  epic.apply(changeDequeued, task.id);
  epic.record({ type: 'reconcile_demotion', task: task.id, ...demotion });
  recordFailure(epic, task, demoted(task, lastFailure, files, base !== head.commit));
}

/** Different tasks that fail in one way suggest that the fault is not theirs. */
async function checkEnvironment(epic: Epic): Promise<void> {
  const { state, graph } = epic;
  const red = await waveGate(epic, state.head, 'head', { afresh: true });
  const { signature, tasks = [] } = state.streak ?? {};
  epic.apply(environmentChecked);
  if (!red) return;

  for (const task of tasks.map((id) => graph.get(id))) graph.update(task, refunded(task));
  epic.apply(replansDropped, tasks);
  const reason = `Several tasks failed in the same way, and the epic head fails too, so none is charged. ${red.reason}`;
  epic.apply(paused, { reason, signature, by: 'fleet' });
}
