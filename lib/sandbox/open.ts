import type { Sandbox, SandboxOptions } from './sandbox.ts';

/** A sandbox is one folder and one line here. Parsing fleet.yaml loads this file, so each is loaded on demand. */
const SANDBOXES = {
  bwrap: () => import('./bwrap/bwrap.ts'),
  container: () => import('./container/container.ts'),
  seatbelt: () => import('./seatbelt/seatbelt.ts'),
  none: () => import('./none/none.ts'),
} satisfies Record<string, () => Promise<{ open(options: SandboxOptions): Promise<Sandbox> }>>;

export type SandboxKind = 'auto' | keyof typeof SANDBOXES;

export const SANDBOX_KINDS = ['auto', ...Object.keys(SANDBOXES)] as SandboxKind[];

/** `auto` never picks `none`. */
export function chosenKind(kind: SandboxKind, image: string | undefined): keyof typeof SANDBOXES {
  if (kind !== 'auto') return kind;
  return process.platform === 'linux' ? 'bwrap' : image ? 'container' : 'seatbelt';
}

/** Whether its programs listen on the machine's own ports. */
export const sharesLoopback = (kind: SandboxKind, image: string | undefined): boolean =>
  ['seatbelt', 'none'].includes(chosenKind(kind, image));

/** Loads the code of the kind that most epics use. */
export const preloadSandbox = (): Promise<unknown> => SANDBOXES[chosenKind('auto', undefined)]();

/** Does the work that all runs of programs share, so open one sandbox and keep it. */
export async function openSandbox(kind: SandboxKind, options: SandboxOptions): Promise<Sandbox> {
  const { open } = await SANDBOXES[chosenKind(kind, options.image)]();
  return open(options);
}
