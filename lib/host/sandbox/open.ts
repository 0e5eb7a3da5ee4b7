import { readFile } from 'node:fs/promises';
import { FleetError } from '../../core/errors.ts';
import { ensureTool } from '../tools/ensure.ts';
import { openBwrap } from './bwrap.ts';
import { LaunchError } from './launch.ts';
import { openNone } from './none.ts';
import { remedy, WITHOUT_SANDBOX } from './remedy.ts';
import type { Sandbox, SandboxOptions } from './sandbox.ts';

/** Does the work that all boxes share, so open one sandbox and keep it. `auto` never picks `none`. */
export async function openSandbox(kind: 'auto' | 'bwrap' | 'none', options: SandboxOptions): Promise<Sandbox> {
  if (kind === 'none') return openNone(options);
  if (process.platform !== 'linux') throw new FleetError('The bwrap sandbox runs only on Linux.', WITHOUT_SANDBOX);
  const bwrap = await ensureTool('bwrap');
  try {
    return await openBwrap(bwrap, options);
  } catch (error) {
    if (!(error instanceof LaunchError)) throw error;
    throw new FleetError(`The sandbox cannot start on this machine: ${error.message}`, await remedy(bwrap, sysctl));
  }
}

async function sysctl(name: string): Promise<string> {
  return (await readFile(`/proc/sys/${name.replaceAll('.', '/')}`, 'utf8').catch(() => '')).trim();
}
