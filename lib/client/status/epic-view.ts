import { type Flag, flagsOf } from '../../domain/attempt/flags.ts';
import {
  checksAfter,
  needsAfter,
  type PlanChange,
  type AmendmentProposal,
  subjectOf,
} from '../../domain/epic/amendment.ts';
import type { CheckScript, EpicCheck, PlannedCheck } from '../../domain/epic/checks.ts';
import type { Framing } from '../../domain/epic/reviews.ts';
import { epicBranch, parseTaskNode, refName } from '../../domain/ids.ts';
import { type EpicRecord, type EpicStatus, isClosed } from '../../domain/records.ts';
import { TaskGraph } from '../../domain/task/task-graph.ts';
import { isSettled, type Task } from '../../domain/task/task.ts';
import { addUsage, NO_USAGE, type Usage } from '../../domain/usage.ts';
import type { Journal, TaskCounts } from '../../journal/journal.ts';
import type { Root } from '../../root/root.ts';
import { loadCheck } from '../../root/load-check.ts';
import { readTaskSpend } from '../../root/spend-log.ts';
import type { TimeSpent } from './time.ts';

export interface TaskView extends Pick<
  Task,
  | 'id'
  | 'title'
  | 'state'
  | 'mode'
  | 'needs'
  | 'reason'
  | 'commit'
  | 'wave'
  | 'attempts'
  | 'failures'
  | 'demotions'
  | 'spend'
  | 'closes'
> {
  parent: string | null;
  feature: boolean;
  /** Its needs that are not done. */
  blockedBy: string[];
  /** The paths for which its change waits for `fleet allow`. It does not run meanwhile, and `reason` says why. */
  needsPermission: string[];
  /** Why it had nothing to do, if it is done without a commit. */
  noChange: string | null;
  /** Set while it waits because its agent calls a check wrong: the epic's check with this id, or else its own. */
  dispute?: Task['dispute'];
}

export interface CheckView extends PlannedCheck {
  /** Each is null until it has run there. */
  onBase: 'red' | 'green' | null;
  now: 'red' | 'green' | null;
}

/** One line of the list that a person approves with an amendment. */
export interface PlanChangeView extends Pick<PlanChange, 'action' | 'why'> {
  id: string;
  /** The task as it would be. For `redo` that is a new one. */
  task?: Pick<Task, 'id' | 'title' | 'mode' | 'needs' | 'may_touch' | 'max_files'> & { spec: string; check?: string };
}

export interface EpicView
  extends EpicStatus, Pick<EpicRecord, 'id' | 'instanceId' | 'headline' | 'head' | 'wave' | 'startedAt'> {
  branch: string;
  base: string;
  spend: Usage;
  spendByRole: EpicRecord['spend'];
  /** Fleet's own bound on spend, in tokens. Null where fleet.yaml sets one. */
  budget: number | null;
  configuredBudget: { tokens?: number; usd?: number } | null;
  /** While an amendment waits for approval, these two are as it proposes them. */
  framing: Framing | null;
  checks: CheckView[];
  amendment?: {
    text: string;
    changes: PlanChangeView[];
    /** Open tasks, each with the unfinished tasks that it would newly wait for. */
    delayed: { id: string; needs: string[] }[];
    checks: { action: 'add' | 'replace' | 'drop'; id: string }[];
  };
  /** The pull request that Fleet follows. */
  pullRequest?: string;
  /** How many commits the base has that the epic lacks. Only `fleet status` looks. */
  baseAhead?: number;
  /** The verifier's has the folder with its screenshots and logs. */
  votes: { reviewer: string; approve: boolean; reason: string; evidence?: string }[];
  flags: Flag[];
  tasks: TaskView[];
  /** Set in a brief view, whose `tasks` leave some or all out. */
  taskCounts?: TaskCounts;
  time?: TimeSpent;
}

export function viewEpic(
  { root, journal }: { root: Root; journal: Journal },
  epic: EpicRecord,
  recorded = journal.list('task', epic.instanceId),
): EpicView {
  const { id, instanceId, headline, state, reason, next, head, wave, startedAt } = epic;
  const { spend, tasks } = withLiveSpend(root, epic, recorded);
  const graph = new TaskGraph(tasks);
  const { amendment } = epic;
  const proposal = state === 'awaiting_approval' ? amendment?.proposal : undefined;
  const checks: EpicCheck[] = proposal ? checksAfter(epic.checks ?? [], proposal) : (epic.checks ?? []);
  const limits = epic.policy.hasBudget && root.settings(epic.settings).config.limits;
  return {
    ...{ id, instanceId, headline, state, reason, next, head, wave, startedAt },
    branch: epicBranch(id),
    base: refName(epic.base.ref),
    spend: Object.values(spend).reduce(addUsage, NO_USAGE),
    spendByRole: spend,
    budget: epic.budget ?? null,
    configuredBudget: limits ? { tokens: limits.budget_tokens, usd: limits.budget_usd } : null,
    framing: proposal?.framing ?? epic.framing ?? null,
    amendment: amendment && { text: amendment.text, ...viewProposal(root, graph, epic.checks ?? [], proposal) },
    pullRequest: epic.following?.url,
    checks: checks.map((check) => ({
      ...loadCheck(root.blobs, check),
      onBase: check.onBase ?? null,
      now: check.now ?? null,
    })),
    votes: epic.votes.map(({ reviewer, approve, reason, evidence: folder }) => ({
      ...{ reviewer, approve, reason },
      evidence: folder && root.job({ instanceId, folder }),
    })),
    flags: flagsOf(epic, graph.tasks),
    tasks: graph.tasks.map((task) => viewTask(graph, task)),
  };
}

/** Counts the tasks, and has only those that a list of epics may show, without their place in the graph. */
export function viewEpicBriefly({ root, journal }: { root: Root; journal: Journal }, epic: EpicRecord): EpicView {
  const { instanceId, state } = epic;
  const messaged = journal.list('message', instanceId).flatMap(({ node }) => parseTaskNode(node)?.task ?? []);
  const notable = isClosed(state) && messaged.length === 0 ? [] : journal.notableTasks(instanceId, messaged);
  const tasks = notable.map((task) => ({ ...task, parent: undefined, needs: [] }));
  return { ...viewEpic({ root, journal }, epic, tasks), taskCounts: journal.countTasks(instanceId) };
}

function viewProposal(
  root: Root,
  graph: TaskGraph,
  checks: EpicCheck[],
  proposal: AmendmentProposal | undefined,
): Omit<NonNullable<EpicView['amendment']>, 'text'> {
  const { changes = [], checks: written = [], droppedChecks = [] } = proposal ?? {};
  const dropped = new Set(changes.filter(({ action }) => action === 'drop').map(subjectOf));
  const isKnown = (id: string): boolean => checks.some((check) => check.id === id);
  return {
    changes: changes.map((change) => viewChange(root, change, changes)),
    delayed: graph.tasks
      .filter((task) => !isSettled(task) && !dropped.has(task.id))
      .map((task) => ({
        id: task.id,
        needs: needsAfter(task, changes).filter(
          (need) => !task.needs.includes(need) && graph.find(need)?.state !== 'done',
        ),
      }))
      .filter(({ needs }) => needs.length > 0),
    checks: [
      ...droppedChecks.map((id) => ({ action: 'drop' as const, id })),
      ...written.map(({ id }) => ({ action: isKnown(id) ? ('replace' as const) : ('add' as const), id })),
    ],
  };
}

function viewChange({ blobs }: Root, change: PlanChange, all: PlanChange[]): PlanChangeView {
  const line = { action: change.action, why: change.why, id: subjectOf(change) };
  if (change.action === 'drop') return line;
  const { id, title, mode, may_touch, max_files, spec = '', check } = change.task;
  const needs = needsAfter(change.task, all);
  const run = check && blobs.json<CheckScript>(check).run;
  return { ...line, task: { id, title, mode, needs, may_touch, max_files, spec: blobs.get(spec), check: run } };
}

function viewTask(graph: TaskGraph, task: Task): TaskView {
  const { id, title, state, mode, needs, commit, wave, attempts, failures, demotions, spend, permission } = task;
  return {
    id,
    title,
    state,
    mode,
    needs,
    parent: task.parent ?? null,
    closes: task.closes,
    feature: graph.isFeature(task),
    blockedBy: isSettled(task) ? [] : graph.blockedBy(task),
    reason: permission?.reason ?? task.reason,
    needsPermission: permission?.paths ?? [],
    noChange: task.noChange ?? null,
    dispute: task.dispute,
    commit,
    wave,
    attempts,
    failures,
    demotions,
    spend,
  };
}

/** The journal records what an attempt cost only when it ends. This adds what running ones have spent so far. */
function withLiveSpend(root: Root, epic: EpicRecord, tasks: Task[]): { spend: EpicRecord['spend']; tasks: Task[] } {
  const spend = { ...epic.spend };
  if (!tasks.some(({ state }) => state === 'in_progress')) return { spend, tasks };
  const logged = readTaskSpend(root.instance(epic.instanceId, 'spend.jsonl'));
  const current = tasks.map((task) => {
    const now = task.state === 'in_progress' ? logged.get(task.id) : undefined;
    if (!now || (now.tokens <= task.spend.tokens && (now.usd ?? 0) <= (task.spend.usd ?? 0))) return task;
    const usd = now.usd === null ? null : now.usd - (task.spend.usd ?? 0);
    spend.worker = addUsage(spend.worker ?? NO_USAGE, { ...now, tokens: now.tokens - task.spend.tokens, usd });
    return { ...task, spend: now };
  });
  return { spend, tasks: current };
}
