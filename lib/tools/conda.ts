import { basename } from 'node:path';
import { text } from 'node:stream/consumers';
import { start, type Environment } from '../system/process.ts';
import { findOnPath } from './find.ts';
import { PINS, type Tool } from './pins.ts';
import type { ToolSource } from './source.ts';

const CLIENTS = ['micromamba', 'mamba', 'conda'];

/** conda-forge, through the fastest client that the user has. */
export async function condaSource(tool: Tool, env: NodeJS.ProcessEnv): Promise<ToolSource | undefined> {
  const onPath = await Promise.all(CLIENTS.map((name) => findOnPath(name, env)));
  // A client that is set up as a shell function is known only by these variables.
  const client = onPath.flat()[0] ?? (env.MAMBA_EXE || env.CONDA_EXE);
  if (!client) return undefined;
  return {
    name: `conda-forge with ${basename(client)}`,
    async install(prefix) {
      const command = [client, 'create', '--yes', '--quiet', '--prefix', prefix, ...condaArguments([tool])];
      // Its watchdog keeps it from writing after this process was killed.
      const { stdin, stdout, stderr, exit } = start(command, { env: env as Environment });
      stdin.end();
      const [output, errors, code] = await Promise.all([text(stdout), text(stderr), exit]);
      if (code !== 0) throw new Error(`${output}${errors}`.trim().slice(-600) || `it exited with ${code}`);
    },
  };
}

export function condaArguments(tools: readonly Tool[]): string[] {
  return ['--override-channels', '--channel', 'conda-forge', ...tools.map((tool) => PINS[tool].condaPackage)];
}
