/** Reads and writes files straight in a repository's objects, many to one git process. */
import { randomUUID } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Memo } from '../memo.ts';
import { inTempFolder } from '../system/remove-tree.ts';
import { DIFF_TREE, type Git } from './git.ts';

export interface TreeEntry {
  path: string;
  id: string;
  mode: string;
  kind: 'file' | 'symlink' | 'submodule';
}

export interface TreeChange {
  path: string;
  before?: TreeEntry;
  after?: TreeEntry;
  renamedFrom?: string;
}

const KINDS: Record<string, TreeEntry['kind']> = { 120000: 'symlink', 160000: 'submodule' };

const entryOf = (path: string, mode = '', id = ''): TreeEntry => ({ path, id, mode, kind: KINDS[mode] ?? 'file' });

/** By path. */
export async function listTree(git: Git, commit: string): Promise<Map<string, TreeEntry>> {
  const listed = (await git.text('ls-tree', '-rz', '--full-tree', commit)).matchAll(/(\d+) \w+ (\w+)\t([^\0]*)\0/g);
  return new Map(Array.from(listed, ([, mode, id, path = '']) => [path, entryOf(path, mode, id)]));
}

/** The scope check and each gate ask about the same change, and each workspace about the same move of the head. */
const recentChanges = new Memo<readonly TreeChange[]>(16);
const REMEMBERED_PATHS = 1000;

const isObjectId = (revision: string): boolean => /^[0-9a-f]{40}$/.test(revision);

/** A rename comes as two changes: one that deletes, and one that adds and names its source. */
export async function treeChanges(
  git: Git,
  from: string,
  to: string,
  renames: '-M' | '--no-renames' = '-M',
): Promise<readonly TreeChange[]> {
  if (![from, to].every(isObjectId)) return readChanges(git, from, to, renames);
  const key = `${from} ${to} ${renames}`;
  const changes = await recentChanges.get(key, () => readChanges(git, from, to, renames));
  if (changes.length > REMEMBERED_PATHS) recentChanges.forget(key);
  return changes;
}

async function readChanges(git: Git, from: string, to: string, renames: string): Promise<TreeChange[]> {
  const fields = await git.list(...DIFF_TREE, '-r', '-z', '--raw', renames, from, to);
  const changes: TreeChange[] = [];
  for (let at = 0; at < fields.length;) {
    const [oldMode, newMode, oldId, newId, status] = (fields[at++] ?? '').slice(1).split(' ');
    const path = fields[at++] ?? '';
    const target = status?.startsWith('R') ? (fields[at++] ?? '') : path;
    const before = status === 'A' ? undefined : entryOf(path, oldMode, oldId);
    const after = status === 'D' ? undefined : entryOf(target, newMode, newId);
    if (target !== path) changes.push({ path, before }, { path: target, after, renamedFrom: path });
    else changes.push({ path, before, after });
  }
  return changes;
}

/** The text of each blob, by its id. */
export async function readBlobs(git: Git, blobs: { id: string }[]): Promise<Map<string, string>> {
  const ids = blobs.map(({ id }) => id);
  if (ids.length === 0) return new Map();
  // git's sizes are in bytes, which decoded text no longer has. No file can hold a mark that is made up only now.
  const mark = randomUUID();
  const { stdout } = await git.run(['cat-file', `--batch=${mark}`], { input: `${ids.join('\n')}\n` });
  const texts = stdout.split(`${mark}\n`).slice(1);
  if (texts.length !== ids.length) throw new Error(`git lacks some of these objects: ${ids.join(' ').slice(0, 300)}`);
  return new Map(ids.map((id, index) => [id, texts[index]?.slice(0, -1) ?? '']));
}

export async function writeBlob(git: Git, text: string): Promise<string> {
  return (await git.run(['hash-object', '-w', '--stdin'], { input: text })).stdout.trim();
}

/** Changes git's index without reading any file. A path without an entry is removed. */
export async function setIndexEntries(
  git: Git,
  entries: (readonly [path: string, entry: Pick<TreeEntry, 'mode' | 'id'> | undefined])[],
): Promise<void> {
  const lines = entries.map(([path, entry]) => `${entry?.mode ?? 0} ${entry?.id ?? '0'.repeat(40)}\t${path}\0`);
  if (lines.length > 0) await git.run(['update-index', '-z', '--index-info'], { input: lines.join('') });
}

/** Stores the tree of a commit with some entries replaced. A path without an entry is left out. */
export function writeTree(git: Git, commit: string, entries: Map<string, TreeEntry | undefined>): Promise<string> {
  return inTempFolder(join(tmpdir(), 'fleet-index-'), async (folder) => {
    const indexed = git.with({ GIT_INDEX_FILE: join(folder, 'index') });
    await indexed.run(['read-tree', commit]);
    await setIndexEntries(indexed, [...entries]);
    return indexed.line('write-tree');
  });
}

/** A folder of git objects, and those that it borrows from in turn. */
export function objectFolders(objects: string): string[] {
  const folders = new Set([objects]);
  for (const folder of folders) {
    const file = join(folder, 'info', 'alternates');
    for (const line of existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [])
      folders.add(resolve(folder, line));
  }
  return [...folders].filter((folder) => existsSync(folder));
}
