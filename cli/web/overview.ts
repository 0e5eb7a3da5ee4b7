// The whole fleet at a glance, and first of all what waits for a person.
import { z } from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { framingDigest } from '../../lib/client/epic-commands.ts';
import { requireAddressee, requireEpic } from '../../lib/client/lookup.ts';
import { summarize } from '../../lib/client/merge-summary.ts';
import { cardsOf, type TaskCard } from '../../lib/client/status/cards.ts';
import type { EpicView } from '../../lib/client/status/epic-view.ts';
import type { NodeView } from '../../lib/client/status/node-view.ts';
import { readStatus } from '../../lib/client/status/status.ts';
import { flagLine } from '../../lib/client/text/flags.ts';
import { framingSections } from '../../lib/client/text/framing.ts';
import type { EpicStateName } from '../../lib/domain/events.ts';
import { taskNode } from '../../lib/domain/ids.ts';
import type { Ask } from '../../lib/domain/messages.ts';
import { isWaitingOrClosed, isClosed } from '../../lib/domain/records.ts';
import type { Journal } from '../../lib/journal/journal.ts';
import { progressOf } from '../render/epic.ts';
import { warningsIn } from '../render/status.ts';

export interface Overview {
  supervised: boolean;
  warnings: string[];
  inbox: InboxItem[];
  /** Open ones first, and the newest first among those. */
  epics: (Pick<EpicView, 'id' | 'state' | 'spend'> & { progress: string })[];
  nodes: Pick<NodeView, 'id' | 'state' | 'spend'>[];
}

export type InboxItem =
  | { kind: 'ask'; ask: Ask }
  | { kind: 'framing'; epic: string; sections: { title: string; text: string }[]; digest: string }
  | { kind: 'task'; epic: string; task: TaskCard }
  | { kind: 'more'; epic: string; tasks: number }
  | { kind: 'epic'; epic: string; state: EpicStateName; reason: string; notes: string[]; next?: string };

const LISTED_TASKS = 4;

export const OVERVIEW_READERS = {
  overview: readOverview,
  asks({ journal }: ClientContext, query: Record<string, string>): Ask[] {
    const { id, instanceId } = requireAddressee(journal, z.object({ node: z.string() }).parse(query).node);
    return journal.list('ask', instanceId).filter(({ node }) => node === id);
  },
};

async function readOverview({ root, journal }: ClientContext): Promise<Overview> {
  const status = await readStatus(root, journal);
  const newest = status.epics.toSorted((a, b) => b.startedAt.localeCompare(a.startedAt));
  const open = newest.filter(({ state }) => !isClosed(state));
  const epics = [...open, ...newest.filter(({ state }) => isClosed(state))];
  return {
    supervised: status.supervisors.length > 0,
    warnings: warningsIn(status),
    inbox: [
      ...status.asks.map((ask) => ({ kind: 'ask' as const, ask })),
      ...open.flatMap((epic) => itemsOf(journal, epic, status.asks)),
    ],
    epics: epics.map((epic) => ({ id: epic.id, state: epic.state, spend: epic.spend, progress: progressOf(epic) })),
    nodes: status.nodes.filter(({ kind }) => kind === 'spawned').map(({ id, state, spend }) => ({ id, state, spend })),
  };
}

function itemsOf(journal: Journal, view: EpicView, asks: Ask[]): InboxItem[] {
  const { id: epic, state, reason, next, framing, votes } = view;
  if (state === 'awaiting_approval' && framing)
    return [{ kind: 'framing', epic, sections: framingSections(view), digest: framingDigest(view) }];

  const yours = cardsOf(journal, view).filter(({ tone }) => tone === 'yours');
  const tasks = yours.filter(({ id }) => !asks.some(({ node, blocking }) => blocking && node === taskNode(epic, id)));
  const items: InboxItem[] = tasks.slice(0, LISTED_TASKS).map((task) => ({ kind: 'task', epic, task }));
  if (tasks.length > LISTED_TASKS) items.push({ kind: 'more', epic, tasks: tasks.length - LISTED_TASKS });
  // An epic that waits only because of those tasks has nothing to add.
  if (!isWaitingOrClosed(state) || (state === 'waiting_on_human' && yours.length > 0)) return items;

  const notes =
    state === 'awaiting_merge'
      ? [
          ...view.flags.map((flag) => `Flag: ${flagLine(flag)}`),
          ...summarize(journal, requireEpic(journal, epic)).caveats,
        ]
      : votes.filter(({ approve }) => !approve).map((vote) => `${vote.reviewer} says no: ${vote.reason}`);
  return [{ kind: 'epic', epic, state, reason, notes, next }, ...items];
}
