import { bringDown, bringUp, replaceJournal } from '../../lib/client/supervisor.ts';
import type { SupervisorFlags } from '../../lib/root/supervisor-info.ts';
import { plural } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';

export async function up(context: CliContext, flags: Partial<SupervisorFlags>): Promise<void> {
  const { pid, temporal } = (await bringUp(context, flags)).supervisor;
  context.report(
    { pid, temporal },
    () => `The supervisor is up, as process ${pid}.${temporal.ui ? ` Temporal Web UI: ${temporal.ui}` : ''}`,
  );
}

export async function down(context: CliContext): Promise<void> {
  const stopped = await bringDown(context);
  context.report({ stopped }, () =>
    stopped ? 'The supervisor is down. Open work goes on after the next start.' : 'No supervisor was up.',
  );
}

export async function rebuildJournal(context: CliContext): Promise<void> {
  const replaced = (await replaceJournal(context)) ?? null;
  const [epics, nodes] = [context.journal.epics().length, context.journal.list('node').length];
  const kept = replaced ? ` The old one is now ${replaced}.` : '';
  context.report(
    { epics, nodes, replaced },
    () => `The new journal has ${plural(epics, 'epic')} and ${plural(nodes, 'node')}.${kept}`,
  );
}
