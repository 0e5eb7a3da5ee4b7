import { chosenKind, openSandbox, type SandboxKind } from '../../sandbox/open.ts';
import { requireIsolation } from '../../sandbox/probes.ts';
import type { Sandbox, SandboxOptions } from '../../sandbox/sandbox.ts';

/** Seatbelt is probed whenever it is opened. A container is not probed, since its image need not run this Node. */
export async function checkSandbox(kind: SandboxKind, options: SandboxOptions): Promise<Sandbox> {
  const sandbox = await openSandbox(kind, options);
  if (chosenKind(kind, options.image) === 'bwrap') await requireIsolation(sandbox);
  return sandbox;
}

export function describeSandbox(kind: SandboxKind, image: string | undefined): string {
  const chosen = chosenKind(kind, image);
  if (chosen === 'none') return 'none: agents and gates run with all your rights';
  return chosen === 'container' ? 'starts' : `${chosen} starts, and no probe got out of it`;
}
