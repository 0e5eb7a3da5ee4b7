import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { withPresentKeys } from '../../../../lib/domain/state/released-keys.ts';
import type { Root } from '../../../../lib/root/root.ts';
import { readJson, writeJson } from '../../../../lib/system/json-file.ts';

const pathsIn = (folder: string): string[] =>
  existsSync(folder) ? readdirSync(folder).map((name) => join(folder, name)) : [];

/** Converts the root's files that name a job: those of unfinished turns, and of attempts on runners. */
export async function migrateFiles(root: Root): Promise<void> {
  const workspaces = pathsIn(root.file('projects')).flatMap((instance) => pathsIn(join(instance, 'workspaces')));
  const assignments = pathsIn(root.file('away')).filter((path) => path.endsWith('.json'));
  for (const file of [...workspaces.map((folder) => join(folder, 'turn.json')), ...assignments]) {
    const stored = readJson(file);
    if (!isDeepStrictEqual(withPresentKeys(stored), stored)) await writeJson(file, withPresentKeys(stored));
  }
}
