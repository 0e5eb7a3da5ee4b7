import { FleetError } from '../../lib/errors.ts';
import { poll } from '../../lib/system/poll.ts';
import { listProcesses, type ProcessEntry } from '../../lib/system/process-table.ts';
import { signal, watchdogTag } from '../../lib/system/process.ts';

const KILL_MS = 10_000;
/** An unrelated group can come to have a dead supervisor's number, so members are waited for and never killed. */
const GRACE_MS = 2000;

/**
 * Makes sure that nothing is left of what a dead supervisor started. Its watchdogs have nearly always ended it all.
 * @returns How many processes were still there.
 */
export async function fence(pid: number): Promise<number> {
  const all = await listProcesses();
  // The pid has a new owner, so any group or tag with that number is not the dead supervisor's.
  if (all.some((entry) => entry.pid === pid && entry.command !== '')) return 0;

  const groups = new Set(
    all.filter(({ command }) => command.includes(` ${watchdogTag(pid)} `)).map(({ group }) => group),
  );
  const hasWatchdog = ({ group }: ProcessEntry): boolean => groups.has(group);
  const isHelper = ({ group }: ProcessEntry): boolean => group === pid;
  for (const group of groups) signal(-group, 'SIGKILL');

  const gone = (matches: typeof isHelper) => async () => !(await listProcesses()).some(matches);
  if (groups.size > 0 && !(await poll(gone(hasWatchdog), KILL_MS))) {
    throw new FleetError(`Processes of the last supervisor cannot be ended: the groups ${[...groups].join(', ')}.`);
  }
  if (all.some(isHelper)) await poll(gone(isHelper), GRACE_MS);
  return all.filter((entry) => hasWatchdog(entry) || isHelper(entry)).length;
}
