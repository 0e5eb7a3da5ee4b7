// A person's answer to a change that waits for permission. Either way, its attempt goes on from the same commit.
import type { CommandResult, Refusal } from '../../lib/domain/commands.ts';
import type { Task } from '../../lib/domain/task/task.ts';
import { withAllowance } from '../../lib/domain/attempt/permission.ts';
import { withRepair } from '../../lib/domain/attempt/progress.ts';
import type { Epic } from './epic.ts';

const GOES_ON = { state: 'ready', reason: '', permission: undefined } as const;

export function allow(epic: Epic, task: Task): CommandResult {
  if (!task.permission) return notWaiting(epic, task);
  epic.graph.update(task, { allowed: withAllowance(task.allowed, task.permission.allowance), ...GOES_ON });
  epic.record({ type: 'permission_decided', task: task.id, allowed: true });
  return {};
}

export function deny(epic: Epic, task: Task, note: string): CommandResult {
  if (!task.permission || !task.suspended) return notWaiting(epic, task);
  const { allowance, reason } = task.permission;
  const denials = [...(task.denials ?? []), { reason, edits: allowance.edits, note }];
  const suspended = withRepair(task.suspended, { kind: 'denied', reason, note });
  const round = suspended.rounds?.length ?? 0;
  epic.graph.update(task, { suspended, denials, ...GOES_ON });
  epic.record({ type: 'permission_decided', task: task.id, allowed: false, note });
  epic.record({ type: 'attempt_repair', task: task.id, attempt: task.attempts, round, gate: 'scope', reason });
  return {};
}

function notWaiting({ state }: Epic, { id }: Task): Refusal {
  return { refused: `${id} does not wait for permission.`, hint: `See what does: fleet status ${state.id}` };
}
