import { createRequire } from 'node:module';
import type * as Sqlite from '@photostructure/sqlite';
import { messageOf } from '../errors.ts';
import { loadFailure } from '../system/load-failure.ts';

export type Database = Sqlite.EnhancedDatabaseSync<Sqlite.DatabaseSyncInstance>;
export type Statement = ReturnType<Database['prepare']>;

/**
 * `close` takes effect only once every statement that the connection prepared has been garbage-collected, and `pragma`
 * prepares one. So use nothing but `exec` where a file must be unlocked, or complete, at once.
 */
export function openDatabase(path: string, options: Sqlite.DatabaseSyncOptions = {}): Database {
  const { DatabaseSync, enhance } = loadSqlite();
  return enhance(new DatabaseSync(path, options));
}

// Errors are known by SQLite's own words, because those of a query carry no result code.
export const isLocked = (error: unknown): boolean => messageOf(error).includes('database is locked');
export const isDamaged = (error: unknown): boolean =>
  /file is not a database|database disk image is malformed|malformed database schema/.test(messageOf(error));

/** The statements that define a database's tables and indexes. */
export function readSchema(path: string): string {
  const db = openDatabase(path, { readOnly: true, timeout: 10_000 });
  try {
    return db.prepare('SELECT sql FROM sqlite_schema WHERE sql NOT NULL ORDER BY name').pluck().all().join(';\n');
  } finally {
    db.close();
  }
}

/** On first use, so that `fleet doctor` still runs, and can report it, where the native module does not load. */
function loadSqlite(): typeof Sqlite {
  try {
    return createRequire(import.meta.url)('@photostructure/sqlite') as typeof Sqlite;
  } catch (error) {
    throw loadFailure('SQLite', error);
  }
}
