import type { Sandbox, SandboxOptions } from './sandbox.ts';

/** A sandbox is one folder and one line here. Parsing fleet.yaml loads this file, so each is loaded on demand. */
const SANDBOXES = {
  bwrap: () => import('./bwrap/bwrap.ts'),
  container: () => import('./container/container.ts'),
  none: () => import('./none/none.ts'),
} satisfies Record<string, () => Promise<{ open(options: SandboxOptions): Promise<Sandbox> }>>;

export type SandboxKind = 'auto' | keyof typeof SANDBOXES;

export const SANDBOX_KINDS = ['auto', ...Object.keys(SANDBOXES)] as SandboxKind[];

/** Does the work that all runs of programs share, so open one sandbox and keep it. `auto` never picks `none`. */
export async function openSandbox(kind: SandboxKind, options: SandboxOptions): Promise<Sandbox> {
  const automatic = process.platform !== 'linux' && options.image ? 'container' : 'bwrap';
  const { open } = await SANDBOXES[kind === 'auto' ? automatic : kind]();
  return open(options);
}
