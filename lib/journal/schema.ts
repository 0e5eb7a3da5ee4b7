import { withPresentKeys } from '../domain/state/released-keys.ts';
import { FleetError } from '../errors.ts';
import type { Database } from './database.ts';

/** Migration N takes a journal from version N to N + 1. Once released, an entry is never edited. */
export const MIGRATIONS: readonly string[] = [
  `
  -- The last batch that was applied for each project.
  CREATE TABLE streams (project TEXT PRIMARY KEY, batch INTEGER NOT NULL) STRICT;

  -- The latest state of each epic, task, node, message and ask. Rows keep the order in which they first appeared.
  CREATE TABLE records (
    kind TEXT NOT NULL, project TEXT NOT NULL, id TEXT NOT NULL, data TEXT NOT NULL,
    UNIQUE (kind, project, id)
  ) STRICT;

  -- A workflow numbers its own events. One of the supervisor's shares the number of the event before it.
  CREATE TABLE events (project TEXT NOT NULL, seq INTEGER NOT NULL, type TEXT NOT NULL, data TEXT NOT NULL) STRICT;
  CREATE INDEX events_by_project ON events (project);

  -- Commands that were given while no supervisor ran.
  CREATE TABLE outbox (id TEXT PRIMARY KEY, workflow TEXT NOT NULL, envelope TEXT NOT NULL) STRICT;
  `,
  `
  UPDATE records SET data = with_present_keys(data);
  UPDATE outbox SET envelope = with_present_keys(envelope);
  `,
  `
  -- Gives an epic's records in the order of their rows, so that they need no sorting.
  CREATE INDEX records_by_project ON records (kind, project);

  -- Holds all that a list of epics asks about most tasks. A query must spell the expressions as they are here.
  CREATE INDEX tasks_in_brief ON records (
    kind, project, json_extract(data, '$.parent'), json_extract(data, '$.state'), json_array_length(data, '$.flags'), id
  ) WHERE kind = 'task';
  `,
];

/** Commands read a journal from this version on without migrating it. Looking at a root then leaves it fit for the Fleet before. */
export const USABLE_FROM = 1;

/** Brings a journal up to date, all at once or not at all. A newer one is refused before anything touches it. */
export function migrate(db: Database, migrations: readonly string[] = MIGRATIONS): void {
  const version = (): number => db.pragma('user_version', { simple: true }) as number;
  if (version() > migrations.length) {
    throw new FleetError(
      `This journal has schema version ${version()}, and this Fleet reads versions up to ${migrations.length}.`,
      'Use the newer Fleet that wrote it.',
    );
  }
  if (version() === migrations.length) return;
  db.pragma('journal_mode = WAL');
  db.function('with_present_keys', (json: string) => JSON.stringify(withPresentKeys(JSON.parse(json))));
  db.transaction(() => {
    for (const migration of migrations.slice(version())) db.exec(migration);
    db.pragma(`user_version = ${migrations.length}`);
  }).immediate();
}
