// What becomes of the work that a run had under way.
import { existsSync, readdirSync } from 'node:fs';
import type { TurnResult } from '../../../lib/agents/turn/request.ts';
import type { Child } from '../../../lib/domain/epic/state.ts';
import type { Job, Thread } from '../../../lib/domain/job.ts';
import { NO_USAGE } from '../../../lib/domain/usage.ts';
import type { Root } from '../../../lib/root/root.ts';
import { readJson } from '../../../lib/system/json-file.ts';
import type { ChildResult, Report } from '../../../workflows/contract.ts';
import type { EpicSnapshot } from './snapshot.ts';

/**
 * Gives each child its last report, so that the epic's usual rules apply: an attempt is suspended and charged nothing,
 * and a review or a replan goes back to its queue.
 */
export function lastReports(root: Root, snapshot: EpicSnapshot, reason: string): Report[] {
  const { instanceId, children = [], reports = [], tasks, policy } = snapshot.saved;
  const received = [...reports, ...snapshot.reports.filter((report) => report.instanceId === instanceId)];

  function interrupt(child: Child): ChildResult {
    const common = { type: 'ended' as const, instanceId, spend: NO_USAGE };
    if (child.kind !== 'attempt') return { ...common, result: { kind: 'stopped' } };
    const { progress = tasks?.find(({ id }) => id === child.task)?.suspended, spans } =
      snapshot.children[child.id] ?? {};
    const ended = { ...common, result: { kind: 'displaced' as const, reason }, spans };
    if (!progress) return ended;
    // A runner gives up its turn with its lease, and keeps nothing of it.
    const thread = policy.runners
      ? { ...progress.thread, pending: undefined, disk: undefined }
      : rewound(root, { instanceId, folder: child.folder }, progress.thread);
    return { ...ended, progress: { ...progress, thread } };
  }

  const unreported = children.filter(({ id }) => !received.some(({ type, child }) => type === 'ended' && child === id));
  return [
    ...received,
    ...unreported.map((each) => ({ ...(snapshot.children[each.id]?.ended ?? interrupt(each)), child: each.id })),
  ];
}

/**
 * Makes a thread ask for its unfinished turn again, so that the worker goes on with it, or has its result, as after a
 * crash. No other step's number is ever used twice.
 */
export function rewound(root: Root, job: Pick<Job, 'instanceId' | 'folder'>, thread: Thread): Thread {
  const { pending } = thread;
  if (pending?.step !== thread.steps) return thread;
  const names = existsSync(root.job(job)) ? readdirSync(root.job(job)) : [];
  const name = names.find((each) => each.startsWith(`${pending.step}-`) && each.endsWith('.json'));
  const result = name === undefined ? undefined : readJson<TurnResult>(root.job(job, name));
  if (result?.end.kind !== 'stopped') return { ...thread, steps: pending.step - 1 };
  // Half a turn's edits make sense only to a session that remembers making them.
  const kept = result.session && { agent: pending.agent, session: result.session, edits: result.edits ?? thread.edits };
  return { ...thread, ...kept, pending: undefined };
}
