import { type ExpectedTimes, learnTimes } from '../domain/task/sizes.ts';
import type { Journal } from '../journal/journal.ts';

const RECENT_EPICS = 10;

/** What tasks of each size took in the latest epics. A new epic keeps this, and never reads the journal itself. */
export function readExpectedTimes(journal: Journal): ExpectedTimes {
  const recent = journal.epics().slice(-RECENT_EPICS);
  const tasks = recent.flatMap(({ instanceId }) => journal.list('task', instanceId));
  return learnTimes(tasks.filter(({ state }) => state === 'done'));
}
