import { existsSync, mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { newMessage } from '../../lib/domain/messages.ts';
import { type Database, openDatabase } from '../../lib/journal/database.ts';
import { Journal } from '../../lib/journal/journal.ts';
import { migrate, MIGRATIONS } from '../../lib/journal/schema.ts';

const folder = mkdtempSync(join(tmpdir(), 'fleet-journal-'));
afterAll(() => rmSync(folder, { recursive: true }));

const message = newMessage('m', 'n1', 'Hello.', 'person', 0);
const batch = (number: number, state: typeof message.state) => ({
  instanceId: 'n1',
  number,
  rows: [{ kind: 'message' as const, id: 'm', data: { ...message, state } }],
  events: [{ seq: number, at: message.at, type: 'tasks_planned' as const, tasks: number }],
});

/** A journal of today's version with one record in it. */
function written(name: string) {
  const path = join(folder, name);
  const journal = Journal.open(path);
  journal.apply(batch(1, 'queued'));
  journal.close();
  return path;
}

const versionOf = (db: Database) => db.pragma('user_version', { simple: true });

test('an older journal takes only the migrations that it lacks, once, and keeps its records', () => {
  const db = openDatabase(written('older'));
  const later = [...MIGRATIONS, 'ALTER TABLE records ADD note TEXT', "UPDATE records SET note = concat(note, 'x')"];
  migrate(db, later);
  migrate(db, later);
  expect([versionOf(db), db.pragma('journal_mode', { simple: true })]).toEqual([later.length, 'wal']);
  expect(db.prepare('SELECT id, note FROM records').all()).toEqual([{ id: 'm', note: 'x' }]);
  db.close();
});

test('a migration that fails changes nothing', () => {
  const db = openDatabase(written('failing'));
  expect(() => migrate(db, [...MIGRATIONS, 'DELETE FROM records', 'NONSENSE'])).toThrow('NONSENSE');
  expect([versionOf(db), db.prepare('SELECT id FROM records').all()]).toEqual([MIGRATIONS.length, [{ id: 'm' }]]);
  db.close();
});

test('a newer journal is refused with both numbers, and left as it is', () => {
  const path = written('newer');
  const db = openDatabase(path);
  db.exec('PRAGMA user_version = 99; PRAGMA wal_checkpoint(TRUNCATE)');
  db.close();
  const before = readFileSync(path);
  expect(() => Journal.open(path)).toThrow(new RegExp(`version 99\\b.* ${MIGRATIONS.length}\\.$`));
  expect(readFileSync(path).equals(before)).toBe(true);
});

test('neither a batch nor a letter that comes again undoes what came after it', () => {
  const journal = Journal.open(written('repeated'));
  for (const each of [batch(2, 'delivered'), batch(1, 'queued'), batch(2, 'delivered')]) journal.apply(each);
  journal.addToOutbox({ workflow: 'w', envelope: { id: 'e', instanceId: 'n1', command: { type: 'inject', message } } });
  expect(journal.list('message')).toMatchObject([{ state: 'delivered' }]);
  expect(journal.events('n1').map(({ seq }) => seq)).toEqual([1, 2]);
  journal.close();
});

test('a saved journal is whole in its one file, and readers will not block its writer', () => {
  const [journal, path] = [Journal.open(':memory:'), join(folder, 'saved')];
  journal.apply(batch(1, 'queued'));
  journal.saveAs(path);
  expect(['-wal', '-shm'].filter((suffix) => existsSync(path + suffix))).toEqual([]);
  expect(openDatabase(path).pragma('journal_mode', { simple: true })).toBe('wal');
  expect(Journal.open(path).list('message')).toEqual([message]);
});
