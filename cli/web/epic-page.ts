// One epic, for a page that asks every second. It is read again only after a change, and only changes are sent.
import * as z from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { amendmentDigest } from '../../lib/client/epic-commands.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { type AttemptRun, attemptRunsIn, currentWorkOf } from '../../lib/client/status/attempts.ts';
import { cardsOf } from '../../lib/client/status/cards.ts';
import { viewEpic } from '../../lib/client/status/epic-view.ts';
import { withWaves } from '../../lib/client/status/wave-gates.ts';
import { sentenceFor } from '../../lib/client/text/events.ts';
import { budgetInWords, framingSections } from '../../lib/client/text/framing.ts';
import type { Recorded } from '../../lib/domain/events.ts';
import { epicWorkflowId } from '../../lib/domain/ids.ts';
import { type EpicRecord, isClosed } from '../../lib/domain/records.ts';
import { liveSupervisor } from '../../lib/root/supervisor-info.ts';
import type { EpicLists, EpicUpdate, EventPage, GoalPage } from './api.ts';
import type { PageReader } from './readers.ts';
import { timelineOf } from './timeline-view.ts';
import { changeStamp } from './until-changed.ts';
import { VersionedList } from './versioned-list.ts';
import { workflowLinks } from './workflow-links.ts';

const EVENTS_PER_PAGE = 200;
const CACHED_EPICS = 4;

const count = z.coerce.number().int().min(0).optional();
const querySchema = z.object({ id: z.string(), since: count, before: count });

export const EPIC_READERS: Record<string, PageReader> = {
  async epic(context, query): Promise<EpicUpdate> {
    const { id, since = 0 } = querySchema.parse(query);
    const { version, head, lists } = await current(context, id);
    const { tasks, runs, gates, verdicts } = lists;
    return {
      ...{ version, head, tasks: tasks.since(since), runs: runs.since(since) },
      ...{ gates: gates.since(since), verdicts: verdicts.since(since) },
    };
  },

  async events(context, query): Promise<EventPage> {
    const { id, before = Infinity } = querySchema.parse(query);
    const { events } = await current(context, id);
    const skipped = Math.max(0, Math.min(before, events.length) - EVENTS_PER_PAGE);
    const page = events.slice(skipped, before).map((event) => ({ at: Date.parse(event.at), text: sentenceFor(event) }));
    return { total: events.length, skipped, events: page };
  },

  goal(context, query): GoalPage {
    const epic = requireEpic(context.journal, querySchema.parse(query).id);
    // What an amendment proposes has not been approved yet.
    const view = viewEpic(context, { ...epic, amendment: undefined });
    return {
      goal: context.root.blobs.get(epic.goal),
      sections: framingSections(view, false),
      checks: view.checks,
      budget: budgetInWords(view),
    };
  },
};

interface CachedEpic {
  /** Grows with every change, also from one `fleet ui` to the next. */
  version: number;
  stamp: string;
  head: EpicUpdate['head'];
  lists: { [K in keyof EpicLists]: VersionedList<EpicLists[K][number]> };
  events: Recorded[];
  attempts: AttemptRun[];
}

/** By instance, the last read last. */
const cache = new Map<string, CachedEpic>();
let lastVersion = 0;

async function current(context: ClientContext, id: string): Promise<CachedEpic> {
  const { root, journal } = context;
  const [linkTo, supervisor] = await Promise.all([workflowLinks(root), liveSupervisor(root)]);
  const workflowUrl = linkTo(epicWorkflowId(root.identity.id, id));
  return journal.snapshot(() => {
    const epic = requireEpic(journal, id);
    const last = cache.get(epic.instanceId);
    const recorded = JSON.stringify([stampOf(context, epic), supervisor?.epoch, workflowUrl]);
    const stampWith = (work: ReturnType<typeof currentWorkOf>): string =>
      [recorded, ...[...work.values()].map(({ step }) => step)].join();
    if (last?.stamp === stampWith(currentWorkOf(root, epic.instanceId, last?.attempts ?? []))) return last;

    const events = withWaves(journal.events(epic.instanceId));
    const attempts = attemptRunsIn(events);
    const work = currentWorkOf(root, epic.instanceId, attempts);
    const view = viewEpic(context, epic);
    const { phases, runs, gates, verdicts } = timelineOf(events, attempts);
    const version = (lastVersion = Math.max(lastVersion + 1, Date.now()));
    const lists = last?.lists ?? {
      ...{ tasks: new VersionedList(), runs: new VersionedList() },
      ...{ gates: new VersionedList(), verdicts: new VersionedList() },
    };
    const isSupervised = supervisor !== undefined;
    lists.tasks.update(cardsOf(journal, view, { work, isSupervised }), version);
    lists.runs.update(runs, version);
    lists.gates.update(gates, version);
    lists.verdicts.update(verdicts, version);
    const closedAt = phases.find(({ state }) => isClosed(state))?.from ?? null;
    const added = { phases, isSupervised, closedAt, workflowUrl, amendmentDigest: amendmentDigest(epic) };
    const head = { ...view, tasks: undefined, framing: undefined, ...added };
    const fresh = { version, stamp: stampWith(work), head, lists, events, attempts };

    cache.delete(epic.instanceId);
    cache.set(epic.instanceId, fresh);
    for (const old of [...cache.keys()].slice(0, -CACHED_EPICS)) cache.delete(old);
    return fresh;
  });
}

/** Outside its workflow's batches, a command can add an ask, and the supervisor can close the epic. */
function stampOf(context: ClientContext, epic: EpicRecord): unknown {
  return [changeStamp(context, epic.instanceId), context.journal.list('ask', epic.instanceId).length, epic];
}
