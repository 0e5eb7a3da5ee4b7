// The wave loop. The coordinator draws and dispatches; this takes what has finished through the barrier.
import { attemptFolder } from '../../../lib/domain/job.ts';
import { afterDemotion, afterRefund } from '../../../lib/domain/task/transitions.ts';
import { carriedOver } from '../../../lib/domain/attempt/progress.ts';
import { recordFailure } from '../attempt-results.ts';
import { reconcile, type Demotion, stackAndGate } from './merge-queue.ts';
import { endWave } from '../dispatch.ts';
import type { Epic } from '../epic.ts';
import { admissible } from '../exclusive.ts';
import { forPresentSpec } from './outdated.ts';
import { serveRequest } from './requests.ts';
import { attemptsOf, type QueuedChange, runsAlone } from '../state.ts';
import { waveGate } from './wave-gate.ts';
import { type Wave, WavePipeline } from './wave-pipeline.ts';

/** Returns once every task is done or dropped, and reviewed. */
export async function runWaves(epic: Epic): Promise<void> {
  const { state } = epic;
  const nextStep = (): ((epic: Epic) => Promise<void>) | undefined => {
    if (state.requests.length > 0) return serveRequest;
    if (state.pause?.by === 'fleet') return undefined;
    if (state.suspectsEnvironment) return checkEnvironment;
    return isWaveReady(epic) ? passWaves : undefined;
  };
  for (;;) {
    await epic.until(() => nextStep() !== undefined || epic.isBuilt);
    const step = nextStep();
    if (step) await epic.guard(() => step(epic));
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
  const line = new WavePipeline(epic);
  try {
    while (line.waves[0] && epic.state.pause?.by !== 'fleet') {
      await passWave(epic, line.waves[0], line);
      await line.shift();
    }
  } finally {
    await line.close();
  }
}

async function passWave(epic: Epic, wave: Wave, line: WavePipeline): Promise<void> {
  const { state } = epic;
  const { candidates, trial } = wave;
  const rolling = !state.drawn;
  if (rolling) epic.record({ type: 'wave_started', wave: ++state.wave, tasks: candidates.map(({ task }) => task) });
  const tried = await trial;
  const onHead = tried.onto.commit === state.head.commit ? tried : await stackAndGate(epic, state.head, candidates);
  // Two suites that ran at once may have spoiled each other, so a red one runs again alone before anybody is blamed.
  const red = onHead.red.then(async (first) => {
    if (!first || !wave.overlapped) return first;
    await line.drain();
    return (await stackAndGate(epic, onHead.onto, [], onHead.chain)).red;
  });
  await reconcile(epic, { ...onHead, red }, (candidate, demotion) => demote(epic, candidate, demotion));
  if (rolling) endWave(epic);
}

function demote(epic: Epic, candidate: QueuedChange, demotion: Demotion): void {
  const task = epic.graph.get(candidate.task);
  const { author, base, revision, files } = candidate;
  const { reason, trigger } = demotion;
  const { policy, head } = epic.state;
  const rework = { commit: revision.commit, red: trigger === 'bisect' ? reason : undefined };
  const carried =
    author && policy.repairs > 0
      ? carriedOver(forPresentSpec(task, author), attemptFolder(task.id, task.attempts), rework)
      : undefined;
  const lastFailure = { kind: 'demoted' as const, reason, commit: revision.commit, carried };
  epic.dequeue(task.id);
  epic.record({ type: 'reconcile_demotion', task: task.id, ...demotion });
  recordFailure(epic, task, afterDemotion(task, lastFailure, files, base !== head.commit));
}

/** Different tasks that fail in one way suggest that the fault is not theirs. */
async function checkEnvironment(epic: Epic): Promise<void> {
  const { state, graph } = epic;
  const red = await waveGate(epic, state.head, 'head', { afresh: true });
  const { signature, tasks = [] } = state.streak ?? {};
  epic.set({ streak: undefined, suspectsEnvironment: false });
  if (!red) return;

  for (const task of tasks.map((id) => graph.get(id))) graph.update(task, afterRefund(task));
  epic.set({ replans: state.replans.filter((id) => !tasks.includes(id)) });
  const reason = `Several tasks failed in the same way, and the epic head fails too, so none is charged. ${red.reason}`;
  epic.pause({ reason, signature, by: 'fleet' });
}
