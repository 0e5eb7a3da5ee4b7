import { statSync } from 'node:fs';
import type { Envelope } from '../domain/commands.ts';
import { withPresentKeys } from '../domain/state/released-keys.ts';
import { FleetError } from '../errors.ts';
import type { Recorded } from '../domain/events.ts';
import type { Batch, EpicRecord, RecordKind, Records, Row } from '../domain/records.ts';
import type { Task } from '../domain/task/task.ts';
import { compareTimes } from '../text/compare.ts';
import { type Database, isDamaged, isLocked, openDatabase, type Statement } from './database.ts';
import { migrate, MIGRATIONS, USABLE_FROM } from './schema.ts';

export interface OutboxEntry {
  workflow: string;
  envelope: Envelope;
}

/** Features and dropped tasks do not count. */
export interface TaskCounts {
  done: number;
  total: number;
}

const STATE = "json_extract(data, '$.state')";
const PARENT = "json_extract(data, '$.parent')";
const TASKS = "FROM records WHERE kind = 'task' AND project = ?1";
/** The tasks of an epic that are no features. */
const LEAF_TASKS = `${TASKS} AND id NOT IN (SELECT ${PARENT} ${TASKS} AND ${PARENT} NOT NULL)`;

/** The record of what workflows decided, for people to read. Nothing is scheduled by what it says. */
export class Journal {
  private readonly statements = new Map<string, Statement>();
  private hasPresentKeys = false;

  private constructor(private readonly db: Database) {}

  /** @param waitMs How long a write waits for the lock. The wait blocks this process. */
  static open(path: string, waitMs = 10_000): Journal {
    try {
      const db = openDatabase(path, { timeout: 10_000 });
      const version = db.pragma('user_version', { simple: true }) as number;
      if (version < USABLE_FROM || version > MIGRATIONS.length) migrate(db);
      db.pragma('synchronous = FULL');
      db.pragma(`busy_timeout = ${waitMs}`);
      return new Journal(db);
    } catch (error) {
      throw explainDamage(error);
    }
  }

  /** For a supervisor, once it knows that it can take over all open work. An older Fleet then refuses the journal. */
  static upgrade(path: string): void {
    const journal = Journal.open(path);
    migrate(journal.db);
    journal.close();
  }

  /** An empty file is a journal that was lost, though SQLite would take it for a new one. */
  static exists(path: string): boolean {
    return (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > 0;
  }

  /** For reading. Where there is no journal yet, this is an empty one, and no file is made. */
  static read(path: string): Journal {
    return Journal.open(Journal.exists(path) ? path : ':memory:');
  }

  get schemaVersion(): number {
    return this.sql('PRAGMA user_version').pluck().get() as number;
  }

  /** Changes whenever another connection has written. */
  get revision(): number {
    return this.sql('PRAGMA data_version').pluck().get() as number;
  }

  close(): void {
    this.db.close();
  }

  /** Reads every page, and throws if any is damaged. */
  verify(): void {
    const [verdict] = this.parse<string>('SELECT json_quote(quick_check) FROM pragma_quick_check');
    if (verdict !== 'ok') throw damaged(verdict);
  }

  /** Writes a copy to a new file. Unlike a journal that was opened and closed, it is safe to rename. */
  saveAs(path: string): void {
    this.sql('VACUUM INTO ?').run(path);
    const copy = openDatabase(path);
    copy.exec('PRAGMA journal_mode = WAL');
    copy.close();
  }

  /** Runs several reads on one state of the journal. */
  snapshot<T>(read: () => T): T {
    return this.db.transaction(read).deferred();
  }

  apply({ instanceId, number, rows, events }: Batch): void {
    this.write(() => {
      if (number <= this.lastBatch(instanceId)) return;
      this.sql('INSERT OR REPLACE INTO streams VALUES (?, ?)').run(instanceId, number);
      for (const row of rows) this.put(instanceId, row);
      for (const event of events) this.append(instanceId, event);
    });
  }

  lastBatch(instanceId: string): number {
    return this.parse<number>('SELECT batch FROM streams WHERE project = ?', instanceId)[0] ?? 0;
  }

  /** Writes a record that no workflow can: one for a workflow that has closed, or cannot be reached yet. */
  put(instanceId: string, { kind, id, data }: Row): void {
    this.sql('INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET data = excluded.data').run(
      kind,
      instanceId,
      id,
      JSON.stringify(data),
    );
  }

  recordDelay(instanceId: string, since: string): void {
    this.write(() => {
      if (this.sql("SELECT 1 FROM events WHERE type = 'store_deferred' AND data ->> 'since' = ?").get(since)) return;
      const seq = this.sql('SELECT coalesce(max(seq), 0) FROM events WHERE project = ?')
        .pluck()
        .get(instanceId) as number;
      this.append(instanceId, {
        seq,
        at: new Date().toISOString(),
        type: 'store_deferred',
        since,
        ms: Date.now() - Date.parse(since),
      });
    });
  }

  /** Oldest first. */
  list<K extends RecordKind>(kind: K, instanceId?: string): Records[K][] {
    return instanceId === undefined
      ? this.parse('SELECT data FROM records WHERE kind = ? ORDER BY rowid', kind)
      : this.parse('SELECT data FROM records WHERE kind = ? AND project = ? ORDER BY rowid', kind, instanceId);
  }

  find<K extends RecordKind>(kind: K, instanceId: string, id: string): Records[K] | undefined {
    return this.parse<Records[K]>(
      'SELECT data FROM records WHERE kind = ? AND project = ? AND id = ?',
      kind,
      instanceId,
      id,
    )[0];
  }

  /** The latest epic of each name. */
  epics(): EpicRecord[] {
    const byStart = this.list('epic').sort((a, b) => compareTimes(a.startedAt, b.startedAt));
    return [...new Map(byStart.map((epic) => [epic.id, epic])).values()];
  }

  /** The latest epic of this name. */
  epic(id: string): EpicRecord | undefined {
    const named = "SELECT data FROM records WHERE kind = 'epic' AND id = ?";
    return this.parse<EpicRecord>(`${named} ORDER BY data ->> 'startedAt' DESC, rowid DESC LIMIT 1`, id)[0];
  }

  /** Counts without loading the tasks. */
  countTasks(instanceId: string): TaskCounts {
    const counts = `json_object('done', count(*) FILTER (WHERE ${STATE} = 'done'), 'total', count(*))`;
    return this.parse<TaskCounts>(
      `SELECT ${counts} ${LEAF_TASKS} AND ${STATE} != 'dropped'`,
      instanceId,
    )[0] as TaskCounts;
  }

  /** The tasks that are in progress, have flags or are named, oldest first. Features are left out. */
  notableTasks(instanceId: string, named: string[]): Task[] {
    const isNotable = `${STATE} = 'in_progress' OR json_array_length(data, '$.flags') OR id IN (SELECT value FROM json_each(?2))`;
    const query = `SELECT data FROM records WHERE rowid IN (SELECT rowid ${LEAF_TASKS} AND (${isNotable})) ORDER BY rowid`;
    return this.parse(query, instanceId, JSON.stringify(named));
  }

  /** Whether anything is running or due, which only a supervisor can see through. */
  hasPendingWork(): boolean {
    const pending = `SELECT 1 FROM records WHERE kind = 'epic' AND data ->> 'busy'
      OR kind = 'node' AND data ->> 'state' IN ('queued', 'running')
      OR kind = 'ask' AND data ->> 'state' = 'open' AND data ->> 'deadlineAt' IS NOT NULL`;
    return this.parse(`${pending} UNION ALL SELECT 1 FROM outbox LIMIT 1`).length > 0;
  }

  /** Makes a change that can wait for another time, unless another process holds the write lock. */
  unlessLocked(change: () => void): boolean {
    try {
      this.write(change);
      return true;
    } catch (error) {
      if (isLocked(error)) return false;
      throw explainDamage(error);
    }
  }

  /** An epic's or node's events in order, leaving out the first `skip`. */
  events(instanceId: string, skip = 0): Recorded[] {
    return this.parse('SELECT data FROM events WHERE project = ? ORDER BY rowid LIMIT -1 OFFSET ?', instanceId, skip);
  }

  countEvents(instanceId: string): number {
    return this.parse<number>('SELECT count(*) FROM events WHERE project = ?', instanceId)[0] ?? 0;
  }

  eventsOfType<T extends Recorded['type']>(instanceId: string, type: T): Extract<Recorded, { type: T }>[] {
    return this.parse('SELECT data FROM events WHERE project = ? AND type = ? ORDER BY rowid', instanceId, type);
  }

  eventsExcept(instanceId: string, types: Recorded['type'][]): Recorded[] {
    const query =
      'SELECT data FROM events WHERE project = ? AND type NOT IN (SELECT value FROM json_each(?)) ORDER BY rowid';
    return this.parse(query, instanceId, JSON.stringify(types));
  }

  /** Those whose `task` is this one, in order. */
  eventsAbout(instanceId: string, task: string): Recorded[] {
    // To look for the id first saves parsing the others.
    const about = "project = ?1 AND instr(data, json_quote(?2)) AND data ->> 'task' = ?2";
    return this.parse(`SELECT data FROM events WHERE ${about} ORDER BY rowid`, instanceId, task);
  }

  /** An epic's or node's records and events as they are stored, to be searched. */
  storedText(instanceId: string): string {
    const records = 'SELECT data FROM records WHERE kind IN (SELECT DISTINCT kind FROM records) AND project = ?1';
    return this.joined(`${records} UNION ALL SELECT data FROM events WHERE project = ?1`, instanceId);
  }

  /** Queues a command for the next supervisor, together with the record that shows it meanwhile. */
  addToOutbox({ workflow, envelope }: OutboxEntry): void {
    const { instanceId, command } = envelope;
    this.write(() => {
      this.sql('INSERT OR IGNORE INTO outbox VALUES (?, ?, ?)').run(envelope.id, workflow, JSON.stringify(envelope));
      // An entry that a rebuild saves may have been passed on already, and then the workflow's record is the newer.
      if ('message' in command && !this.find('message', instanceId, command.message.id))
        this.put(instanceId, { kind: 'message', id: command.message.id, data: command.message });
      if ('ask' in command && !this.find('ask', instanceId, command.ask.token))
        this.put(instanceId, { kind: 'ask', id: command.ask.token, data: command.ask });
    });
  }

  outbox(): OutboxEntry[] {
    return this.parse(
      "SELECT json_object('workflow', workflow, 'envelope', json(envelope)) FROM outbox ORDER BY rowid",
    );
  }

  removeFromOutbox(id: string): void {
    this.sql('DELETE FROM outbox WHERE id = ?').run(id);
  }

  /** Removes every trace of an epic or node. */
  forget(instanceId: string): void {
    this.write(() => {
      for (const table of ['streams', 'records', 'events'])
        this.sql(`DELETE FROM ${table} WHERE project = ?`).run(instanceId);
    });
  }

  private append(instanceId: string, event: Recorded): void {
    this.sql('INSERT INTO events VALUES (?, ?, ?, ?)').run(instanceId, event.seq, event.type, JSON.stringify(event));
  }

  private write(change: () => void): void {
    this.db.transaction(change).immediate();
  }

  private parse<T>(query: string, ...parameters: unknown[]): T[] {
    const rows = JSON.parse(this.joined(query, ...parameters)) as T[];
    this.hasPresentKeys ||= this.schemaVersion > USABLE_FROM;
    return this.hasPresentKeys ? rows : withPresentKeys(rows);
  }

  /** The query has one column, of JSON. Its rows are joined in SQLite, which keeps their order and is quicker by a third. */
  private joined(query: string, ...parameters: unknown[]): string {
    try {
      const list = `WITH found (json) AS (${query}) SELECT concat('[', group_concat(json), ']') FROM found`;
      return this.sql(list)
        .pluck()
        .get(...parameters) as string;
    } catch (error) {
      throw explainDamage(error);
    }
  }

  private sql(query: string): Statement {
    const statement = this.statements.get(query) ?? this.db.prepare(query);
    this.statements.set(query, statement);
    return statement;
  }
}

function explainDamage(error: unknown): unknown {
  return isDamaged(error) ? damaged(error) : error;
}

function damaged(cause: unknown): FleetError {
  return new FleetError(
    'The journal is damaged. No work is lost, since it only mirrors what Temporal holds.',
    'Make a new one: fleet journal rebuild',
    { cause },
  );
}
