import { setTimeout as sleep } from 'node:timers/promises';
import { isWaitingOrClosed } from '../../domain/records.ts';
import { liveSupervisor } from '../../root/supervisor-info.ts';
import type { ClientContext } from '../context.ts';
import { requireEpic } from '../lookup.ts';

const POLL_MS = 200;

/**
 * Returns once an epic needs a person or ends, one of its tasks newly does, nothing can move it on, or the time is up.
 * Unlike `followEpic`, it starts no supervisor, so it never undoes a `fleet down`.
 */
export async function waitForPerson(
  context: ClientContext,
  id: string,
  limitMs: number,
  signal: AbortSignal,
): Promise<void> {
  const { root, journal } = context;
  const deadline = Date.now() + limitMs;
  const { instanceId } = requireEpic(journal, id);
  let seen = journal.countEvents(instanceId);
  for (; Date.now() < deadline; await sleep(POLL_MS, undefined, { signal })) {
    const supervisor = await liveSupervisor(root);
    if (!supervisor || supervisor.stuck[id]) return;
    const fresh = journal.events(instanceId, seen);
    seen += fresh.length;
    if (fresh.some(({ type }) => type === 'ask_opened' || type === 'permission_needed')) return;
    // The journal may not yet show what an answer has set going, so the workflow has to confirm it.
    if (!isWaitingOrClosed(requireEpic(journal, id).state)) continue;
    if (isWaitingOrClosed((await (await context.client()).epic(id)).state)) return;
  }
}
