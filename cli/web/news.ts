// What has happened since the user last marked it as seen, for each epic and spawned node.
import type { ClientContext } from '../../lib/client/context.ts';
import { viewEpic } from '../../lib/client/status/epic-view.ts';
import { flagLine } from '../../lib/client/text/flags.ts';
import { gist } from '../../lib/client/text/gist.ts';
import type { EpicStateName, NodeStateName, Recorded } from '../../lib/domain/events.ts';
import type { EpicRecord, NodeRecord } from '../../lib/domain/records.ts';
import type { Usage } from '../../lib/domain/usage.ts';
import { sha256 } from '../../lib/root/blobs.ts';
import { oneLine } from '../../lib/text/format.ts';
import { readSeen, type SeenMark } from './seen.ts';
import { untilChanged } from './until-changed.ts';

/** The latest few of a kind, and how many there are. */
export interface NewsList {
  count: number;
  latest: { task?: string; text: string }[];
}

export interface NewsItem {
  id: string;
  instanceId: string;
  /** A spawned node has none. */
  headline?: string;
  state: EpicStateName | NodeStateName;
  /** The first and the last new event. */
  from: number;
  to: number;
  /** The states that it has gone through, oldest first. */
  states: NewsItem['state'][];
  lists: Record<'defaults' | 'failed' | 'flags' | 'reverted' | 'landed', NewsList>;
  spent: Usage;
  mark: SeenMark;
}

export interface NewsPage {
  /** Those with the latest news, in an order that more news does not change: a card that moves loses its selection. */
  items: NewsItem[];
  /** By instance, the marks of those that did not fit. */
  older: Record<string, SeenMark>;
}

const LISTED_ITEMS = 20;
const LISTED_LINES = 12;
const LISTED_STATES = 5;
const LINE_CHARS = 240;

export function readNews(context: ClientContext): NewsPage {
  const { root, journal } = context;
  const { marks } = readSeen(root);
  const items = journal
    .snapshot(() =>
      [...journal.epics(), ...journal.list('node')].flatMap(
        (each) => newsOf(context, each, marks[each.instanceId]) ?? [],
      ),
    )
    .sort((a, b) => b.to - a.to);
  return {
    items: items.slice(0, LISTED_ITEMS).sort((a, b) => b.from - a.from),
    older: Object.fromEntries(items.slice(LISTED_ITEMS).map(({ instanceId, mark }) => [instanceId, mark])),
  };
}

const newsOf = untilChanged((context, record: EpicRecord | NodeRecord, seen?: SeenMark): NewsItem | undefined => {
  const { id, instanceId, state } = record;
  const events = context.journal.events(instanceId).filter(({ seq }) => seq > (seen?.seq ?? 0));
  const [first, last] = [events[0], events.at(-1)];
  if (!first || !last) return undefined;

  const epic = 'headline' in record ? viewEpic(context, record) : undefined;
  const spend = epic?.spend ?? (record as NodeRecord).spend;
  const flags = (epic?.flags ?? []).map((flag) => ({ flag, hash: sha256(JSON.stringify(flag)).slice(0, 8) }));
  const ofType = <T extends Recorded['type']>(...types: T[]): Extract<Recorded, { type: T }>[] =>
    events.filter((event): event is Extract<Recorded, { type: T }> => types.includes(event.type as T));
  const tasks = new Map(epic?.tasks.map((task) => [task.id, task]));
  // Each task's last failure is enough, and one that has landed since is no longer news.
  const failures = new Map(ofType('attempt_failed', 'task_escalated').map(({ task, reason }) => [task, reason]));
  const titled = ({ task }: { task: string }): NewsList['latest'][number] => ({
    task,
    text: tasks.get(task)?.title === task ? '' : (tasks.get(task)?.title ?? ''),
  });
  return {
    ...{ id, instanceId, state, headline: epic?.headline },
    from: Date.parse(first.at),
    to: Date.parse(last.at),
    states: ofType('epic_state', 'node_state')
      .map((event) => event.state)
      .filter((each, index, all) => each !== all[index - 1])
      .slice(-LISTED_STATES),
    lists: {
      defaults: listOf(
        ofType('ask_answered')
          .filter(({ by }) => by === 'default')
          .map(({ node, question, answer }) => ({
            task: epic && node.slice(id.length + 1),
            text: `${oneLine(question, LINE_CHARS / 2)} → ${oneLine(answer)}`,
          })),
      ),
      failed: listOf(
        [...failures].filter(([task]) => tasks.get(task)?.state !== 'done').map(([task, text]) => ({ task, text })),
      ),
      flags: listOf(
        flags.filter(({ hash }) => !seen?.flags.includes(hash)).map(({ flag }) => ({ text: flagLine(flag) })),
      ),
      reverted: listOf(ofType('task_reverted').map(titled)),
      landed: listOf(ofType('task_landed').map(titled)),
    },
    spent: {
      ...spend,
      tokens: spend.tokens - (seen?.spend.tokens ?? 0),
      usd: spend.usd === null ? null : spend.usd - (seen?.spend.usd ?? 0),
    },
    mark: { seq: last.seq, spend, flags: flags.map(({ hash }) => hash) },
  };
});

const listOf = (lines: NewsList['latest']): NewsList => ({
  count: lines.length,
  latest: lines.slice(-LISTED_LINES).map(({ task, text }) => ({ task, text: gist(text, LINE_CHARS) })),
});
