import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Root } from '../../../lib/root/root.ts';
import { readStatus } from '../../../lib/client/status/status.ts';
import { Journal } from '../../../lib/journal/journal.ts';
import { eventually, type Fleet, type Project } from '../../support/project.ts';

/** What `fleet status --json` prints, without the cost of a process for each look. */
export async function statusOf(fleet: Fleet) {
  const root = new Root(fleet.root);
  const journal = Journal.read(root.journal);
  return readStatus(root, journal).finally(() => journal.close());
}

export async function nodeOf(fleet: Fleet, id: string) {
  return (await statusOf(fleet)).nodes.find((node) => node.id === id)!;
}

export function spawn(project: Project, parent = '-', ...flags: string[]) {
  const charter = join(project.folder, 'charter.md');
  writeFileSync(charter, 'Keep the shed.');
  return project.do('spawn', parent, charter, ...flags);
}

/** Waits until a node is in a state, with as many messages as are named, and none of them queued. */
export function reaches(fleet: Fleet, id: string, state: string, messages?: number) {
  return eventually(`${id} to be ${state}`, async () => {
    const node = await nodeOf(fleet, id);
    const settled = node?.messages.filter((message) => message.state !== 'queued').length;
    return node?.state === state && (messages === undefined || settled === messages) && node;
  });
}

export function askOf(fleet: Fleet, id: string, except?: string) {
  return eventually(`${id} to ask`, async () =>
    (await statusOf(fleet)).asks.find(({ node, token }) => node === id && token !== except),
  );
}
