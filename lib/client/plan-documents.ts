// The documents that Kiro and OpenSpec keep beside a `tasks.md`.
import { readdir, stat } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isTaskFile } from '../config/importers/checklist.ts';
import { BACKGROUND_BYTES } from '../config/importers/goal.ts';
import type { PlanDocument } from '../config/importers/source.ts';
import { normalizeSource } from '../config/source-text.ts';
import { readInput } from './input-files.ts';

/** The most needed come first, because not all may fit. */
const NAMES = ['proposal.md', 'requirements.md', 'bugfix.md', 'design.md'];

export async function documentsBeside(file: string): Promise<PlanDocument[]> {
  if (!isTaskFile(file)) return [];
  const folder = dirname(file);
  // Links are not followed: one in a cloned repository could put any file of the user's into a prompt.
  const entries = await readdir(folder, { withFileTypes: true });
  const names = NAMES.filter((name) => entries.some((entry) => entry.isFile() && entry.name === name));
  const hasSpecs = names.includes('proposal.md') && entries.some((each) => each.isDirectory() && each.name === 'specs');
  const documents: PlanDocument[] = [];
  for (const name of [...names, ...(hasSpecs ? await specsIn(folder, 'specs') : [])]) {
    const path = join(folder, name);
    const isShort = (await stat(path)).size <= BACKGROUND_BYTES;
    const text = isShort ? await readInput(path, 'document', BACKGROUND_BYTES) : undefined;
    documents.push({ name, path, text: text && normalizeSource(text, path, BACKGROUND_BYTES) });
  }
  return documents;
}

async function specsIn(folder: string, below: string): Promise<string[]> {
  const names: string[] = [];
  for (const entry of await readdir(join(folder, below), { withFileTypes: true })) {
    if (entry.isDirectory()) names.push(...(await specsIn(folder, join(below, entry.name))));
    else if (entry.isFile() && entry.name.endsWith('.md')) names.push(join(below, entry.name));
  }
  return names.sort();
}
