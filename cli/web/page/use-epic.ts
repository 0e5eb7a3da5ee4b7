import { useEffect, useMemo, useRef, useState } from 'preact/hooks';
import { withLocalTimes } from '../../../lib/client/text/units.ts';
import type { EpicPage, EpicUpdate, Failure, TaskCard } from '../api.ts';
import type { ListChanges } from '../versioned-list.ts';
import { useLive } from './client.ts';

/** Asking from a newer version costs one more request, so that waits until the answers have this many items. */
const MANY_CHANGES = 100;

/** An epic's page, kept up to date. A list in it stays the same object until it has changes. */
export function useEpic(id: string): { epic?: EpicPage; failure?: Failure } {
  const [since, setSince] = useState<number>();
  const { data: update, failure } = useLive<EpicUpdate>('epic', { id, since });
  const last = useRef<EpicPage>(undefined);
  last.current = useMemo(() => (update ? updated(last.current, update) : last.current), [update]);
  useEffect(() => {
    const lists = update ? [update.tasks, update.runs, update.gates, update.verdicts] : [];
    if (lists.some(({ changed }) => changed.length > MANY_CHANGES)) setSince(update?.version);
  }, [update]);
  return { epic: last.current, failure };
}

function updated(last: EpicPage | undefined, update: EpicUpdate): EpicPage {
  const { phases, ...head } = update.head;
  return {
    ...head,
    reason: withLocalTimes(head.reason),
    tasks: patched(last?.tasks, update.tasks, inLocalTime),
    timeline: {
      phases,
      runs: patched(last?.timeline.runs, update.runs),
      gates: patched(last?.timeline.gates, update.gates),
      verdicts: patched(last?.timeline.verdicts, update.verdicts),
    },
  };
}

/** The browser may be in another time zone than `fleet ui`. */
const inLocalTime = (task: TaskCard): TaskCard => ({
  ...task,
  note: withLocalTimes(task.note),
  reason: withLocalTimes(task.reason),
});

function patched<T>(list: T[] = [], { length, changed }: ListChanges<T>, adapt = (item: T): T => item): T[] {
  if (changed.length === 0 && length === list.length) return list;
  const next = list.slice(0, length);
  for (const [index, item] of changed) next[index] = adapt(item);
  return next;
}
