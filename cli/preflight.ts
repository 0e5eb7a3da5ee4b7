import type { Settings } from '../lib/core/policy.ts';
import { ensureTools } from '../lib/host/tools/ensure.ts';
import { inform } from './output.ts';

/** The supervisor would install the sandbox too, but with nobody to see its progress or hear that it cannot. */
export async function checkWorkplace({ config }: Settings): Promise<void> {
  if (config.sandbox.kind !== 'none' && process.platform === 'linux')
    await ensureTools(['bwrap'], { progress: inform });
}
