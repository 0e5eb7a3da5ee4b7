// Which blobs nothing refers to. Any word that looks like an id counts as a reference, so a blob in doubt is kept.
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { BlobId } from '../../domain/ids.ts';
import type { Journal } from '../../journal/journal.ts';
import { blobIdsIn } from '../../root/blobs.ts';
import type { Root } from '../../root/root.ts';
import { liveSupervisor, readMode } from '../../root/supervisor-info.ts';
import type { ClientContext } from '../context.ts';
import { AGENT_FOLDERS } from '../history/logs.ts';

/**
 * @param removed The instance ids of epics and nodes whose references no longer count.
 * @returns Undefined if only a supervisor could tell, and starting one would resume work.
 */
export async function findUnusedBlobs(context: ClientContext, removed: string[]): Promise<BlobId[] | undefined> {
  const { root, journal } = context;
  const { blobs } = root;
  const all = new Set(blobs.ids());
  const unused = new Set(all);
  const mark = (text: string): void => {
    for (const id of blobIdsIn(text)) if (unused.delete(id)) mark(blobs.get(id));
  };

  const recorded = [...journal.list('epic'), ...journal.list('node')].map(({ instanceId }) => instanceId);
  const folders = existsSync(root.file('projects')) ? readdirSync(root.file('projects')) : [];
  const instanceIds = [...new Set([...recorded, ...folders])].filter((instanceId) => !removed.includes(instanceId));
  for (const id of all) if (blobs.isRecent(id)) mark(id);
  mark(JSON.stringify(journal.outbox()));
  for (const instanceId of instanceIds) for (const text of textsOf(root, journal, instanceId)) mark(text);
  if (unused.size === 0) return [];

  if (!(await liveSupervisor(root)) && (readMode(root) === 'down' || journal.hasPendingWork())) return undefined;
  const { temporal } = (await context.client()).connection.attached.supervisor;
  const { readHistoryPayloads } = await import('../../../workers/temporal/history-payloads.ts');
  const readable = new Set<BlobId>();
  for await (const { isOpen, texts, overflow } of readHistoryPayloads(root, temporal)) {
    overflow.forEach((id) => readable.add(id));
    const whole = [...texts, ...overflow.filter((id) => all.has(id)).map((id) => blobs.get(id))];
    // A closed run of an epic or node that is kept is still read: by the next run, or by a rebuild of the journal.
    const isWanted = isOpen || instanceIds.some((instanceId) => whole.some((text) => text.includes(`"${instanceId}"`)));
    if (isWanted) whole.forEach(mark);
  }
  return [...unused].filter((id) => !readable.has(id));
}

/** An epic's or node's records and events, and the saved results of its steps, which history may not have yet. */
function* textsOf(root: Root, journal: Journal, instanceId: string): Generator<string> {
  yield journal.storedText(instanceId);
  yield* jsonFilesIn(root.instance(instanceId), (name) => name === 'jobs');
}

function* jsonFilesIn(folder: string, enters: (name: string) => boolean): Generator<string> {
  for (const entry of existsSync(folder) ? readdirSync(folder, { withFileTypes: true }) : []) {
    const path = join(folder, entry.name);
    if (entry.isDirectory() && enters(entry.name)) yield* jsonFilesIn(path, (name) => !AGENT_FOLDERS.includes(name));
    else if (entry.isFile() && entry.name.endsWith('.json')) yield readFileSync(path, 'utf8');
  }
}
