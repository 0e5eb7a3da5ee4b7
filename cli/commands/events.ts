import { setTimeout as sleep } from 'node:timers/promises';
import { findNode, requireEpic } from '../../lib/client/lookup.ts';
import { describeEvent } from '../../lib/client/text/events.ts';
import { hasEnded, isClosed } from '../../lib/domain/records.ts';
import type { Journal } from '../../lib/journal/journal.ts';
import type { CliContext } from '../context.ts';

const POLL_MS = 200;

export async function events(context: CliContext, id: string, { follow }: { follow?: boolean }): Promise<void> {
  const { journal } = context;
  const { instanceId } = findNode(journal, id) ?? requireEpic(journal, id);
  for (let seen = 0; ; await sleep(POLL_MS)) {
    const last = !follow || isOver(journal, instanceId, id);
    const fresh = journal.events(instanceId, seen);
    seen += fresh.length;
    for (const event of fresh) context.report(event, describeEvent);
    if (last) return;
  }
}

function isOver(journal: Journal, instanceId: string, id: string): boolean {
  const [epic, node] = [journal.find('epic', instanceId, id), journal.find('node', instanceId, id)];
  return epic ? isClosed(epic.state) : !node || hasEnded(node.state);
}
