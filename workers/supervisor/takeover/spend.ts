// A workflow learns what a turn cost only when it ends, and an epic only when its child does. The ledger has every call.
import { attemptFolder } from '../../../lib/domain/job.ts';
import type { Role } from '../../../lib/domain/records.ts';
import { NO_USAGE, type Usage } from '../../../lib/domain/usage.ts';
import type { Ledger } from '../../../lib/root/ledger.ts';
import { addUsageTo } from '../../../lib/root/spend-log.ts';
import type { SavedEpic } from '../../../workflows/epic/workflow.ts';

/** By a step's folder. */
function roleOf(step: string): Role {
  if (/^(review|signoff|justify|verify)\/|^tasks\/[^/]+\/\d+\/\d+-justify/.test(step)) return 'reviewer';
  return /^(tasks|sync)\//.test(step) ? 'worker' : 'architect';
}

/** The state with all that has been spent, except in turns that are asked for again, and so report their cost later. */
export function withLedgerSpend(saved: SavedEpic, ledger: Ledger): SavedEpic {
  const { tasks, reports = [], children = [] } = saved;
  if (!tasks) return saved;
  const threads = tasks.map(({ id, attempts, suspended }) => {
    const child = children.find((each) => each.kind === 'attempt' && each.task === id);
    const report = child && reports.find((each) => each.type === 'ended' && each.child === child.id);
    const progress = report?.type === 'ended' ? report.progress : suspended;
    return { folder: attemptFolder(id, attempts), pending: child?.cancelled ? undefined : progress?.thread.pending };
  });
  const later = threads.flatMap(({ folder, pending }) => (pending ? `${folder}/${pending.step}-` : []));

  const byRole = new Map<Role, Usage>();
  const byTask = new Map<string, Usage>();
  for (const [step, usage] of ledger.byStep) {
    if (later.some((prefix) => step.startsWith(prefix))) continue;
    const [kind = '', task = ''] = step.split('/');
    addUsageTo(byRole, roleOf(step), usage);
    if (kind === 'tasks' && roleOf(step) === 'worker') addUsageTo(byTask, task, usage);
  }
  const spend = { ...saved.spend };
  for (const [role, usage] of byRole) spend[role] = larger(spend[role], usage);
  return {
    ...saved,
    spend,
    tasks: tasks.map((task) => ({ ...task, spend: larger(task.spend, byTask.get(task.id)) })),
    reports: reports.map((report) =>
      report.type === 'ended' ? { ...report, spend: NO_USAGE, reviewSpend: undefined } : report,
    ),
  };
}

/** A power cut can take the ledger's last lines. */
function larger(known = NO_USAGE, counted = NO_USAGE): Usage {
  return counted.tokens >= known.tokens && (counted.usd ?? 0) >= (known.usd ?? 0) ? counted : known;
}
