import type { EpicRecord } from '../../domain/records.ts';
import type { Task } from '../../domain/task/task.ts';
import { addUsage, NO_USAGE } from '../../domain/usage.ts';
import type { Root } from '../../root/root.ts';
import { readTaskSpend } from '../../root/spend-log.ts';

/** The journal records what an attempt cost only when it ends. This adds what running ones have spent so far. */
export function withLiveSpend(
  root: Root,
  epic: EpicRecord,
  tasks: Task[],
): { spend: EpicRecord['spend']; tasks: Task[] } {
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
