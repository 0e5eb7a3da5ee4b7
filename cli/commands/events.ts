import { setTimeout as sleep } from 'node:timers/promises';
import { findNode, requireEpic } from '../../lib/client/lookup.ts';
import { withWaves } from '../../lib/client/status/wave-gates.ts';
import { describeEvent } from '../../lib/client/text/events.ts';
import type { Recorded } from '../../lib/domain/events.ts';
import { hasEnded, isClosed } from '../../lib/domain/records.ts';
import type { Journal } from '../../lib/journal/journal.ts';
import type { CliContext } from '../context.ts';
import { jsonLine, print, sanitize } from '../output.ts';

const POLL_MS = 200;

export async function events(context: CliContext, id: string, { follow }: { follow?: boolean }): Promise<void> {
  const { journal } = context;
  const { instanceId } = findNode(journal, id) ?? requireEpic(journal, id);
  for (let all: Recorded[] = []; ; await sleep(POLL_MS)) {
    const last = !follow || isOver(journal, instanceId, id);
    const seen = all.length;
    const fresh = journal.events(instanceId, seen);
    if (fresh.length > 0) all = withWaves(all.concat(fresh));
    // In one write, since there may be tens of thousands.
    const lines = all.slice(seen).map((event) => (context.json ? jsonLine(event) : describeEvent(sanitize(event))));
    print(lines.join('\n'));
    if (last) return;
  }
}

function isOver(journal: Journal, instanceId: string, id: string): boolean {
  const [epic, node] = [journal.find('epic', instanceId, id), journal.find('node', instanceId, id)];
  return epic ? isClosed(epic.state) : !node || hasEnded(node.state);
}
