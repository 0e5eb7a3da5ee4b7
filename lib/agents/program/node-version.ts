// A program that is written for Node may need a newer one than the user's projects run on.
import { existsSync } from 'node:fs';
import { readFile, realpath } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import { FleetError } from '../../errors.ts';
import { run } from '../../system/run.ts';
import { findOnPath } from '../../tools/find.ts';
import { inJson } from './event-parsing.ts';

const PROBE_TIMEOUT = 30_000;
const manifest = inJson(z.object({ engines: z.object({ node: z.string() }) }));

/**
 * The Node to run a script with, if the first on PATH is too old for its package. PATH stays as it is, so the agent's
 * shell keeps the project's Node.
 *
 * @param script A real path.
 * @param preferred Where the Node that it was installed with may be.
 */
export async function newerNode(
  script: string,
  preferred: string[],
  userEnv: NodeJS.ProcessEnv,
): Promise<{ node: string; paths: string[] } | undefined> {
  const needed = await neededVersion(script);
  if (!needed) return undefined;
  const isNewEnough = (node: string): Promise<boolean | undefined> =>
    run(node, ['--version'], { cwd: '/', env: userEnv, timeout: PROBE_TIMEOUT }).then(
      ({ stdout }) => stdout.trim().localeCompare(`v${needed}`, 'en', { numeric: true }) >= 0,
      () => undefined,
    );
  const [usual, ...others] = await findOnPath('node', userEnv);
  // A version manager's shim may answer only within a project.
  if (!usual || (await isNewEnough(usual)) !== false) return undefined;
  for (const candidate of [...preferred, ...others, process.execPath]) {
    if (!(await isNewEnough(candidate))) continue;
    const node = await realpath(candidate);
    // Some builds keep their shared libraries there.
    return { node, paths: [node, join(dirname(dirname(node)), 'lib')].filter(existsSync) };
  }
  throw new FleetError(
    `The agent's program ${script} needs Node ${needed} or newer, and ${usual} is older.`,
    "Add a newer Node's folder to the end of PATH, or install the program with that Node and give its full path as `command` in fleet.yaml.",
  );
}

async function neededVersion(script: string): Promise<string | undefined> {
  const folder = /^(.*\/node_modules\/(?:@[^/]+\/)?[^/]+)\/.*\.[cm]?js$/.exec(script)?.[1];
  const text = folder && (await readFile(join(folder, 'package.json'), 'utf8').catch(() => ''));
  return /^>=\s*(\d+(?:\.\d+)*)$/.exec(manifest.safeParse(text).data?.engines.node ?? '')?.[1];
}
