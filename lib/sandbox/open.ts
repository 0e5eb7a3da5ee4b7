import { readFile } from 'node:fs/promises';
import type { Config } from '../config/config.ts';
import { FleetError } from '../errors.ts';
import { ensureTool } from '../tools/ensure.ts';
import { openBwrap } from './bwrap/bwrap.ts';
import { openContainer } from './container/container.ts';
import { LaunchError } from './launch.ts';
import { openNone } from './none/none.ts';
import { startHint, WITHOUT_SANDBOX } from './bwrap/start-hint.ts';
import type { Sandbox, SandboxOptions } from './sandbox.ts';

/** Does the work that all boxes share, so open one sandbox and keep it. `auto` never picks `none`. */
export async function openSandbox(kind: Config['sandbox']['kind'], options: SandboxOptions): Promise<Sandbox> {
  if (kind === 'none') return openNone(options);
  const isLinux = process.platform === 'linux';
  if (kind === 'container' || (kind === 'auto' && !isLinux && options.image)) return openContainer(options);
  if (!isLinux) {
    throw new FleetError(
      'The bwrap sandbox runs only on Linux.',
      `Use Docker or Podman, with an image that has your toolchains: sandbox: { kind: container, image: NAME }\n${WITHOUT_SANDBOX}`,
    );
  }
  const bwrap = await ensureTool('bwrap');
  try {
    return await openBwrap(bwrap, options);
  } catch (error) {
    if (!(error instanceof LaunchError)) throw error;
    throw new FleetError(`The sandbox cannot start on this machine: ${error.message}`, await startHint(bwrap, sysctl));
  }
}

async function sysctl(name: string): Promise<string> {
  return (await readFile(`/proc/sys/${name.replaceAll('.', '/')}`, 'utf8').catch(() => '')).trim();
}
