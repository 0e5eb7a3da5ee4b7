// Starting and stopping the supervisor at the user's request.
import { type Attached, ensureSupervisor, stopSupervisor } from '../../workers/supervisor/lifecycle.ts';
import { liveSupervisor, readMode, type SupervisorFlags, writeMode } from '../root/supervisor-info.ts';
import type { ClientContext } from './context.ts';

/** The supervisor then stays up, also while it is idle. */
export async function bringUp(context: ClientContext, flags: Partial<SupervisorFlags>): Promise<Attached> {
  const attached = await ensureSupervisor(context.root, { flags, progress: context.callbacks.progress });
  await writeMode(context.root, 'up');
  warnOfIgnoredFlags(context, attached, flags);
  return attached;
}

/** Commands that follow an epic then start no other supervisor. @returns Whether one was up. */
export async function bringDown(context: ClientContext): Promise<boolean> {
  if (context.isUsed) await writeMode(context.root, 'down');
  return stopSupervisor(context.root);
}

/** @returns Where the old journal is now, if there was one. */
export async function replaceJournal(context: ClientContext): Promise<string | undefined> {
  const { root, callbacks } = context;
  const { setJournalAside } = await import('../../workers/supervisor/journal/rebuild.ts');
  const [mode, live] = [readMode(root), await liveSupervisor(root)];
  await bringDown(context);
  const replaced = setJournalAside(root);
  const flags = live && { cap: live.cap, idleExitMs: live.idleExitMs };
  await ensureSupervisor(root, { flags, progress: callbacks.progress });
  await writeMode(root, mode);
  if (mode === 'down') await stopSupervisor(root);
  return replaced;
}

export function warnOfIgnoredFlags(context: ClientContext, attached: Attached, flags: Partial<SupervisorFlags>): void {
  const { cap, idleExitMs } = attached.supervisor;
  if ((flags.cap ?? cap) === cap && (flags.idleExitMs ?? idleExitMs) === idleExitMs) return;
  context.callbacks.progress(
    `A supervisor is up already, and keeps its flags: --cap ${cap} --idle-exit-ms ${idleExitMs}. To change them, first: fleet down`,
  );
}
