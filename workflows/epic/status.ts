// An epic's status is never set. It is derived from what is pending, so the two cannot disagree.
import { isSignoffConcluded, objectionsOf } from '../../lib/domain/epic/state.ts';
import { architectNode } from '../../lib/domain/ids.ts';
import type { Ask } from '../../lib/domain/messages.ts';
import type { EpicStatus } from '../../lib/domain/records.ts';
import { isSettled, type Task } from '../../lib/domain/task/task.ts';
import { oneLine, plural } from '../../lib/text/format.ts';
import { shellWord } from '../../lib/text/shell-quote.ts';
import { hasStaleChecks } from './barrier/checks.ts';
import type { Epic } from './epic.ts';

export function statusOf(epic: Epic): EpicStatus {
  const status = statusOfWork(epic);
  const { following } = epic.state;
  if (!following?.isActive) return status;
  const { published, trouble, draft } = following;
  const when = draft ? 'something has landed' : 'the epic is finished';
  const where = published ? `Fleet follows ${published.url}` : `Fleet opens its pull request once ${when}.`;
  return { ...status, reason: [status.reason, where, trouble].filter(Boolean).join('\n') };
}

function statusOfWork(epic: Epic): EpicStatus {
  const { id, phase, pause, planned, amendment } = epic.state;
  const working = (state: EpicStatus['state'], reason: string): EpicStatus => ({
    state,
    reason: epic.state.waitingFor || reason,
  });
  // A person often pauses first, and then amends. The pause holds again once that is settled.
  if (pause && (!amendment || pause.by === 'fleet')) {
    const reason = [pause.reason, pause.hint].filter(Boolean).join('\n');
    const reload = pause.by === 'fleet' && reason.includes('fleet.yaml') ? ' --reload' : '';
    const [named] = /fleet resume \S+ --\S.*$/.exec(pause.hint ?? '') ?? [];
    return { state: 'paused', reason, next: named ?? `fleet resume ${id}${reload}` };
  }
  switch (phase) {
    case 'base':
      return working(planned ? 'running' : 'framing', 'Checking that the base is green.');
    case 'framing': {
      const ask = epic.mailbox.blockingAsk(architectNode(id));
      if (!ask) return working('framing', 'The architect is framing the goal.');
      const fallback = ask.deadlineAt ? `\nAt ${ask.deadlineAt} it takes its default: ${ask.default}` : '';
      return {
        state: 'waiting_on_human',
        reason: `The architect asks: ${ask.question}${fallback}`,
        next: answerTo(ask),
      };
    }
    case 'approval':
      if (hasStaleChecks(epic.state)) return working('framing', 'Trying the checks on the base.');
      return {
        state: 'awaiting_approval',
        reason: 'The framing waits for your approval.',
        next: `fleet approve ${id}`,
      };
    case 'planning':
      return working('planning', 'The architect is breaking the goal into tasks.');
    case 'building': {
      if (amendment?.proposal)
        return {
          state: 'awaiting_approval',
          reason: 'The amendment waits for your approval.',
          next: `fleet approve ${id}`,
        };
      if (amendment) return working('framing', 'The architect is working out what the amendment touches.');
      const activity = describeWork(epic);
      if (activity) return working('running', activity);
      return epic.graph.finished ? statusAfterSignoff(epic) : obstacleOf(epic);
    }
  }
}

const answerTo = ({ node, token }: Ask): string => `fleet inject ${node} ANSWER --token ${token}`;

function describeWork(epic: Epic): string | undefined {
  const { children, queue, requests, replans, unreviewed, suspectsEnvironment } = epic.state;
  for (const { command } of requests) {
    if (command.type === 'sync')
      return command.isPush ? 'Taking in a push to the pull request.' : 'Merging the base into the epic.';
    if (command.type === 'task_revert') return `Reverting ${command.task}.`;
    if (command.type === 'prepare_merge' && command.partial) return 'At the epic gate, for what has landed.';
  }
  if (suspectsEnvironment) return 'Several tasks failed in the same way. Checking the gates on the epic head.';
  const landing = queue.length > 0 || requests.some(({ command }) => command.type === 'task_land');
  if (landing || children.some(({ kind }) => kind === 'attempt') || !epic.claimable().next().done) return 'Building.';
  if (replans.length > 0) return 'The architect is looking at a failure.';
  if (unreviewed.length + children.length > 0) return 'Reviewers are reading what has landed.';
  if (hasStaleChecks(epic.state)) return 'Running the checks.';
  const due = epic.mailbox.openAsks().find(({ blocking, deadlineAt }) => blocking && deadlineAt);
  if (due) return `${due.node} waits for an answer, and takes its default at ${due.deadlineAt}.`;
  return epic.graph.finished && !isSignoffConcluded(epic.state) ? 'At the epic gate.' : undefined;
}

function statusAfterSignoff(epic: Epic): EpicStatus {
  const { id, policy, tasks } = epic.state;
  const noes = objectionsOf(epic.state);
  if (noes.length > 0) {
    const reason = `The epic gate did not pass: no yes from ${[...new Set(noes.map(({ reviewer }) => reviewer))].join(', ')}.`;
    return {
      state: 'waiting_on_human',
      reason,
      next: `fleet resume ${id}${noes.some(({ spec }) => spec) ? ' --fix' : ''}`,
    };
  }
  const landed = plural(tasks.filter(({ commit }) => commit).length, 'task');
  const signed = policy.reviewers.length > 0 ? `, signed off by ${policy.reviewers.join(', ')}` : '';
  return { state: 'awaiting_merge', reason: `${landed} landed green${signed}.`, next: `fleet merge ${id}` };
}

const NAMED = 5;

/** What only a person can clear away. Tasks that merely wait for those are not named. */
function obstacleOf(epic: Epic): EpicStatus {
  const open = epic.state.tasks.filter((task) => !isSettled(task) && !epic.graph.isFeature(task));
  const obstacles = open.flatMap((task) => obstacleAt(epic, task) ?? []);
  const more = obstacles.length > NAMED ? [`and ${obstacles.length - NAMED} more`] : [];
  const lines = [...obstacles.slice(0, NAMED).map(({ why }) => why), ...more];
  const reason = `${plural(open.length, 'task')} cannot go on without a person: ${lines.join('; ')}.`;
  return { state: 'waiting_on_human', reason, next: obstacles[0]?.next ?? `fleet status ${epic.state.id}` };
}

function obstacleAt(epic: Epic, task: Task): { why: string; next: string } | undefined {
  const { graph, state } = epic;
  const command = (verb: string): string => `fleet task ${verb} ${state.id} ${task.id}`;
  const ask = epic.mailbox.blockingAsk(epic.nodeOf(task));
  if (ask) {
    return {
      why: `${task.id} asks "${oneLine(ask.question, 80)}"`,
      next: answerTo(ask),
    };
  }
  if (task.permission) {
    return {
      why: `${task.id} needs permission (${oneLine(task.permission.reason, 120)})`,
      next: `fleet allow ${state.id} ${task.id}`,
    };
  }
  const needs = graph.blockedBy(task);
  const gone = needs.find((need) => (graph.find(need)?.state ?? 'dropped') === 'dropped');
  if (gone) {
    const kept = task.needs.filter((need) => need !== gone);
    const why = `${task.id} needs ${oneLine(gone, 80)}, which ${graph.find(gone) ? 'is dropped' : 'does not exist'}`;
    return {
      why,
      next: `${command('edit')} ${kept.length > 0 ? `--needs ${kept.map(shellWord).join(' ')}` : '--clear needs'}`,
    };
  }
  if (needs.length > 0) return undefined;
  if (!task.spec) return { why: `${task.id} has no spec`, next: `${command('edit')} --spec TEXT` };
  const check = task.dispute?.check ?? task.fixes;
  const mendCheck = check
    ? `fleet check edit ${state.id} ${check} --run COMMAND`
    : `${command('edit')} --check COMMAND`;
  if (task.dispute)
    return { why: `${task.id} says that ${check ? `the check ${check}` : 'its check'} is wrong`, next: mendCheck };
  if (task.state === 'spec_needed' && check)
    return { why: `${task.id} could not turn the check ${check} green`, next: mendCheck };
  // Made ready as it is, a stuck task would only fail again.
  if (task.state === 'spec_needed' && task.attempts > 0)
    return { why: `${task.id} is stuck`, next: `${command('edit')} --spec TEXT && ${command('ready')}` };
  if (task.state === 'spec_needed')
    return { why: `${task.id} is held back; its spec may say why`, next: command('ready') };
  return { why: `${task.id} is manual${task.reason && ` (${oneLine(task.reason, 120)})`}`, next: command('ready') };
}
