// The whole fleet at a glance, and first of all what waits for a person.
import * as z from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { framingDigest } from '../../lib/client/epic-commands.ts';
import { requireAddressee } from '../../lib/client/lookup.ts';
import { summarize } from '../../lib/client/merge-summary.ts';
import { cardsOf, type TaskCard } from '../../lib/client/status/cards.ts';
import { type CheckView, type EpicView, viewEpic } from '../../lib/client/status/epic-view.ts';
import { flagLine } from '../../lib/client/text/flags.ts';
import { framingSections } from '../../lib/client/text/framing.ts';
import type { Decision } from '../../lib/domain/epic/reviews.ts';
import type { EpicStateName } from '../../lib/domain/events.ts';
import { architectNode, taskNode } from '../../lib/domain/ids.ts';
import type { Ask, Message } from '../../lib/domain/messages.ts';
import { type EpicRecord, isClosed, isWaitingOrClosed, type NodeRecord } from '../../lib/domain/records.ts';
import { readJournalDelay } from '../../lib/root/journal-delay.ts';
import { liveSupervisor } from '../../lib/root/supervisor-info.ts';
import { compareTimes } from '../../lib/text/compare.ts';
import { progressOf } from '../render/epic.ts';
import { warningsIn } from '../render/status.ts';
import { readNews } from './news.ts';
import { readSeen } from './seen.ts';
import { readStartingPoint } from './start.ts';
import { untilChanged } from './until-changed.ts';

export interface Overview {
  supervised: boolean;
  warnings: string[];
  inbox: InboxItem[];
  /** Open ones first, and the newest first among those. */
  epics: (Pick<EpicView, 'id' | 'state' | 'spend'> & { progress: string })[];
  nodes: Pick<NodeRecord, 'id' | 'state' | 'spend'>[];
}

/** A framing or an amendment, with all that approving it agrees to. */
export interface FramingRequest {
  epic: string;
  /** The same for each framing that replaces this one. */
  series: string;
  digest: string;
  headline: string;
  isAmendment: boolean;
  summary: string;
  decisions: Decision[];
  checks: CheckView[];
  sections: { title: string; text: string }[];
}

/** An item keeps its `key` for as long as it is about the same thing. One that has ended is dismissed by it. */
export type InboxItem = { key: string } & (
  | { kind: 'ask'; ask: Ask }
  | ({ kind: 'framing' } & FramingRequest)
  | { kind: 'task'; epic: string; task: TaskCard }
  | { kind: 'more'; epic: string; tasks: number }
  | { kind: 'epic'; epic: string; state: EpicStateName; reason: string; notes: string[]; next?: string }
  | ({ kind: 'node' } & Pick<NodeRecord, 'id' | 'state' | 'reason'>)
  | { kind: 'undelivered'; message: Message }
);

const LISTED_TASKS = 4;

export const OVERVIEW_READERS = {
  overview: readOverview,
  news: readNews,
  'starting-point': readStartingPoint,
  asks({ journal }: ClientContext, query: Record<string, string>): Ask[] {
    const { id, instanceId } = requireAddressee(journal, z.object({ node: z.string() }).parse(query).node);
    return journal.list('ask', instanceId).filter(({ node }) => node === id);
  },
};

async function readOverview(context: ClientContext): Promise<Overview> {
  const { root, journal } = context;
  const live = await liveSupervisor(root);
  const dismissed = new Set(readSeen(root).dismissed);
  return journal.snapshot(() => {
    const asks = journal.list('ask').filter(({ state }) => state === 'open');
    const asking = asks.filter(({ blocking }) => blocking).map(({ node }) => node);
    const nodes = journal.list('node');
    const epics = journal
      .epics()
      .sort((a, b) => Number(isClosed(a.state)) - Number(isClosed(b.state)) || compareTimes(b.startedAt, a.startedAt))
      .map((epic) =>
        readEpic(
          context,
          epic,
          asking.filter((node) => node.startsWith(`${epic.id}/`)),
        ),
      );
    const inbox: InboxItem[] = [
      ...asks.sort((a, b) => a.priority - b.priority).map((ask) => ({ kind: 'ask' as const, key: ask.token, ask })),
      ...epics.flatMap(({ items }) => items),
      ...nodes
        .filter(({ id, state }) => state === 'failed' || (state === 'waiting_on_human' && !asking.includes(id)))
        .map(({ id, instanceId, state, reason }) => ({ kind: 'node' as const, key: instanceId, id, state, reason })),
      ...journal
        .list('message')
        .filter(({ state }) => state === 'undeliverable')
        .map((message) => ({ kind: 'undelivered' as const, key: `${message.id} ${message.at}`, message })),
    ];
    return {
      supervised: live !== undefined,
      warnings: warningsIn({
        unattended: !live && journal.hasPendingWork(),
        stuck: live?.stuck ?? {},
        deferred: readJournalDelay(root) ?? null,
        temporal: live?.temporal ?? null,
      }),
      inbox: inbox.filter(({ key }) => !dismissed.has(key)),
      epics: epics.map(({ entry }) => entry),
      nodes: nodes.map(({ id, state, spend }) => ({ id, state, spend })),
    };
  });
}

/** @param asking Its nodes that wait for an answer. Their questions stand for them. */
const readEpic = untilChanged((context, record: EpicRecord, asking: string[]) => {
  const view = viewEpic(context, record);
  const { id, state, spend } = view;
  return { entry: { id, state, spend, progress: progressOf(view) }, items: itemsOf(context, record, view, asking) };
});

function itemsOf({ journal }: ClientContext, record: EpicRecord, view: EpicView, asking: string[]): InboxItem[] {
  const { id: epic, instanceId, state, reason, next, framing, amendment, headline, checks, votes } = view;
  const own = { kind: 'epic' as const, key: `${instanceId} ${state}`, epic, state, reason, next };
  if (isClosed(state)) return state === 'failed' ? [{ ...own, notes: [] }] : [];
  if (asking.includes(architectNode(epic)) && view.tasks.length === 0) return [];

  const yours = cardsOf(journal, view).filter(({ tone }) => tone === 'yours');
  const tasks = yours.filter(({ id }) => !asking.includes(taskNode(epic, id)));
  const items = tasks
    .slice(0, LISTED_TASKS)
    .map((task): InboxItem => ({ kind: 'task', key: taskNode(epic, task.id), epic, task }));
  if (tasks.length > LISTED_TASKS)
    items.push({ kind: 'more', key: `${instanceId} more`, epic, tasks: tasks.length - LISTED_TASKS });

  if (state === 'awaiting_approval' && framing) {
    const { summary, decisions = [] } = framing;
    const request: FramingRequest = {
      ...{ epic, headline, decisions, checks },
      series: `${instanceId} ${amendment?.text ?? ''}`,
      digest: framingDigest(view),
      isAmendment: amendment !== undefined,
      summary: amendment?.text ?? summary,
      sections: framingSections(view),
    };
    return [{ kind: 'framing', key: own.key, ...request }, ...items];
  }
  // An epic that waits only because of those tasks has nothing to add.
  if (!isWaitingOrClosed(state) || (state === 'waiting_on_human' && yours.length > 0)) return items;

  const notes =
    state === 'awaiting_merge'
      ? [...view.flags.map((flag) => `Flag: ${flagLine(flag)}`), ...summarize(journal, record).caveats]
      : votes.filter(({ approve }) => !approve).map((vote) => `${vote.reviewer} says no: ${vote.reason}`);
  return [{ ...own, notes }, ...items];
}
