import { basename, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { readJson } from '../system/json-file.ts';
import { start, type Environment } from '../system/process.ts';
import { findOnPath } from './find.ts';
import { PINS, PLATFORM, type Tool } from './pins.ts';
import { requireChecksum, type ToolSource } from './source.ts';

const CLIENTS = ['micromamba', 'mamba', 'conda'];
const CHANNEL = ['--override-channels', '--channel', 'conda-forge'];

/** conda-forge, through the fastest client that the user has. */
export async function condaSource(tool: Tool, env: NodeJS.ProcessEnv): Promise<ToolSource | undefined> {
  const pinned = PINS[tool].conda[PLATFORM];
  if (!pinned) return undefined;
  const onPath = await Promise.all(CLIENTS.map((name) => findOnPath(name, env)));
  // A client that is set up as a shell function is known only by these variables.
  const client = onPath.flat()[0] ?? (env.MAMBA_EXE || env.CONDA_EXE);
  if (!client) return undefined;
  return {
    name: `conda-forge with ${basename(client)}`,
    async install(prefix) {
      const command = [client, 'create', '--yes', '--quiet', '--prefix', prefix, ...CHANNEL, pinned.name];
      // Its watchdog keeps it from writing after this process was killed.
      const { stdin, stdout, stderr, exit } = start(command, { env: env as Environment });
      stdin.end();
      const [output, errors, code] = await Promise.all([text(stdout), text(stderr), exit]);
      if (code !== 0) throw new Error(`${output}${errors}`.trim().slice(-600) || `it exited with ${code}`);
      // The client has checked the package against this record. Not every client obeys a checksum in its arguments.
      const record = readJson<{ sha256?: string }>(
        join(prefix, 'conda-meta', `${pinned.name.replaceAll('=', '-')}.json`),
      );
      requireChecksum(pinned, record?.sha256);
    },
  };
}
