// Starts an attempt's workflow, on the commit that suits it.
import { agentFor } from '../../lib/domain/attempt/agent-choice.ts';
import { earlyStartOf, hasStaleBase, landingsUnder, releasesSlots } from '../../lib/domain/epic/speculation.ts';
import { attemptsOf, type ExpectedLanding, goalContextOf } from '../../lib/domain/epic/state.ts';
import { baseChosen, serialTaken } from '../../lib/domain/epic/transitions.ts';
import { attemptFolder } from '../../lib/domain/job.ts';
import { taskPromptInput } from '../../lib/domain/prompt-input.ts';
import type { Task } from '../../lib/domain/task/task.ts';
import { dispatched, rebased, startedEarly } from '../../lib/domain/task/transitions.ts';
import { oneLine } from '../../lib/text/format.ts';
import type { AttemptInput } from '../contract.ts';
import type { Epic } from './epic.ts';

/** A prompt names no more of the tasks that it builds on, or that run beside it. */
const NAMED_TASKS = 30;

/** An attempt that goes on stays on its base. It leaves a stale one, but not in the middle of a turn. */
export const keepsBase = ({ state }: Epic, { id, suspended }: Task): boolean =>
  !!suspended && (!hasStaleBase(state, id) || !!suspended.thread.pending);

function chooseBase(epic: Epic, task: Task, landings: ExpectedLanding[]): string {
  const { graph } = epic;
  if (task.suspended && keepsBase(epic, task)) return task.suspended.base;
  const under = landingsUnder(graph, task, landings);
  const base = (under.at(-1) ?? epic.state.head).commit;
  const on = under.map((landing) => landing.task);
  epic.apply(baseChosen, task.id, on);
  if (under.length > 0) graph.update(task, startedEarly(task, base));
  if (task.suspended) graph.update(task, rebased(task.suspended, base));
  return base;
}

/** @param landings The queued changes that it may start on. */
export function launch(epic: Epic, task: Task, underWay: Task[], landings: ExpectedLanding[]): void {
  const { state, graph, mailbox } = epic;
  const { root, policy, settings } = state;
  const { carried } = task.lastFailure ?? {};
  const start = { ...(carried ?? { thread: { steps: 0 }, written: false }), base: chooseBase(epic, task, landings) };
  const { base, dispatches, asks, ...progress } = task.suspended ?? { ...start, dispatches: 0, asks: 0 };
  const early = earlyStartOf(state, task.id);
  const attempt = task.attempts + (task.suspended ? 0 : 1);
  const agent = agentFor(policy, task);
  const node = epic.nodeOf(task);
  const needed = neededBy(epic, task);
  const commitOf = ({ id, commit }: Task): string | undefined =>
    commit ?? landings.find((each) => each.task === id)?.commit;
  const siblings = underWay.filter((other) => other !== task && !early?.on.includes(other.id)).slice(-NAMED_TASKS);
  const input: AttemptInput = {
    ...{ root, epic: state.id, policy, base, attempt, agent, progress, tests: task.tests },
    ...{ releasesSlot: releasesSlots(state), isEarly: !!early, flaky: state.flaky },
    job: { ...epic.job(attemptFolder(task.id, attempt)), workspaces: attemptsOf(state).length + 2 },
    messages: mailbox.messages(node, 'queued'),
    promptInput: {
      kind: 'edit',
      ...goalContextOf(state),
      // An attempt that has the demoted change in its workspace need not be shown it.
      task: taskPromptInput(carried ? { ...task, lastFailure: undefined } : task, policy.maxFiles),
      landed: needed.flatMap((need) => {
        const commit = commitOf(need);
        return commit ? { task: need.id, title: need.title, commit } : [];
      }),
      unchanged: needed.flatMap(({ title, noChange }) => (noChange ? { title, noChange } : [])),
      siblings: siblings.map(({ title, scope }) => ({ title, scope: scope.slice(0, NAMED_TASKS) })),
      earlier: mailbox.messages(node, 'delivered'),
    },
  };

  graph.update(task, dispatched(attempt));
  epic.record({ type: 'task_dispatched', task: task.id, attempt, agent, on: early?.on });
  epic.apply(serialTaken);
  epic.children.start(
    `${task.id}/${attempt}${dispatches > 0 ? `.${dispatches + 1}` : ''}`,
    `${task.id}, attempt ${attempt}${task.title === task.id ? '' : `: ${oneLine(task.title, 100)}`}`,
    {
      kind: 'attempt',
      task: task.id,
      attempt,
      order: state.serial,
      base,
      settings,
      spec: task.spec,
      check: task.check,
    },
    input,
  );
}

function neededBy({ graph }: Epic, task: Task): Task[] {
  const needed = graph.needsOf(task).map((need) => graph.get(need));
  return needed.flatMap((need) => [need, ...graph.childrenOf(need)]).slice(-NAMED_TASKS);
}
