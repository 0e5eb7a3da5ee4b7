import { statSync } from 'node:fs';
import type { ClientContext } from '../../lib/client/context.ts';

/** Differs once an epic or a node has recorded or spent more. A running attempt's spend is not in the journal yet. */
export function changeStamp({ root, journal }: ClientContext, instanceId: string): unknown {
  const spendLog = statSync(root.instance(instanceId, 'spend.jsonl'), { throwIfNoEntry: false });
  return [journal.lastBatch(instanceId), spendLog?.size];
}

/**
 * Reads an epic or a node again only once it has changed, so that those at rest cost a poll next to nothing.
 * @param read Any further arguments must be JSON. It also reads again when they change.
 */
export function untilChanged<Subject extends { instanceId: string }, More extends unknown[], Result>(
  read: (context: ClientContext, subject: Subject, ...more: More) => Result,
): typeof read {
  const known = new Map<string, { stamp: string; result: Result }>();
  return (context, subject, ...more) => {
    const { instanceId } = subject;
    const stamp = JSON.stringify([changeStamp(context, instanceId), more]);
    const last = known.get(instanceId);
    if (last?.stamp === stamp) return last.result;
    const result = read(context, subject, ...more);
    known.set(instanceId, { stamp, result });
    return result;
  };
}
