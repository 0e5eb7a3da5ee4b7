import { liveSupervisor, readMode, type SupervisorFlags, writeMode } from '../../lib/root/supervisor-info.ts';
import { plural } from '../../lib/text/format.ts';
import { type Attached, ensureSupervisor, stopSupervisor } from '../../workers/supervisor/lifecycle.ts';
import type { Context } from '../context.ts';
import { inform } from '../output.ts';

export async function up(context: Context, flags: Partial<SupervisorFlags>): Promise<void> {
  const attached = await ensureSupervisor(context.root, { flags, progress: inform });
  await writeMode(context.root, 'up');
  informOfKeptFlags(attached, flags);
  const { pid, temporal } = attached.supervisor;
  context.report(
    { pid, temporal },
    () => `The supervisor is up, as process ${pid}.${temporal.ui ? ` Temporal Web UI: ${temporal.ui}` : ''}`,
  );
}

export async function down(context: Context): Promise<void> {
  if (context.isUsed) await writeMode(context.root, 'down');
  const stopped = await stopSupervisor(context.root);
  context.report({ stopped }, () =>
    stopped ? 'The supervisor is down. Open work goes on after the next start.' : 'No supervisor was up.',
  );
}

export async function rebuildJournal(context: Context): Promise<void> {
  const { root } = context;
  const { setJournalAside } = await import('../../workers/supervisor/journal/rebuild.ts');
  const [mode, live] = [readMode(root), await liveSupervisor(root)];
  // Commands that follow an epic would otherwise start a supervisor on the old journal.
  if (context.isUsed) await writeMode(root, 'down');
  await stopSupervisor(root);
  const replaced = setJournalAside(root) ?? null;
  await ensureSupervisor(root, { flags: live && { cap: live.cap, idleExitMs: live.idleExitMs }, progress: inform });
  await writeMode(root, mode);
  if (mode === 'down') await stopSupervisor(root);

  const [epics, nodes] = [context.journal.epics().length, context.journal.list('node').length];
  const kept = replaced ? ` The old one is now ${replaced}.` : '';
  context.report(
    { epics, nodes, replaced },
    () => `The new journal has ${plural(epics, 'epic')} and ${plural(nodes, 'node')}.${kept}`,
  );
}

export function informOfKeptFlags({ supervisor }: Attached, { cap, idleExitMs }: Partial<SupervisorFlags>): void {
  if ((cap ?? supervisor.cap) === supervisor.cap && (idleExitMs ?? supervisor.idleExitMs) === supervisor.idleExitMs)
    return;
  inform(
    `A supervisor is up already, and keeps its flags: --cap ${supervisor.cap} --idle-exit-ms ${supervisor.idleExitMs}. To change them, first: fleet down`,
  );
}
