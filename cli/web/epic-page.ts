import { z } from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { currentWorkOf, attemptRunsIn } from '../../lib/client/status/attempts.ts';
import { cardsOf } from '../../lib/client/status/cards.ts';
import { viewEpic } from '../../lib/client/status/epic-view.ts';
import type { Recorded } from '../../lib/domain/events.ts';
import { epicWorkflowId } from '../../lib/domain/ids.ts';
import { isClosed } from '../../lib/domain/records.ts';
import { sentenceFor } from '../../lib/client/text/events.ts';
import type { EpicPage, TimelineView } from './api.ts';
import { workflowLinks } from './workflow-links.ts';

const LATEST_EVENTS = 200;

const epicQuery = z.object({ id: z.string() });

/** By the name in their URL. */
export const EPIC_READERS: Record<string, (context: ClientContext, query: Record<string, string>) => unknown> = {
  epic: (context, query) => readEpicPage(context, epicQuery.parse(query).id),
};

export async function readEpicPage({ root, journal }: ClientContext, id: string): Promise<EpicPage> {
  const linkTo = await workflowLinks(root);
  return journal.snapshot(() => {
    const epic = requireEpic(journal, id);
    const view = viewEpic({ root, journal }, epic);
    const events = journal.events(epic.instanceId);
    const timeline = timelineOf(events);
    return {
      ...view,
      tasks: cardsOf(journal, view, currentWorkOf(root, epic.instanceId, timeline.runs)),
      concurrency: epic.policy.waves.concurrency,
      closedAt: timeline.phases.find(({ state }) => isClosed(state))?.from ?? null,
      workflowUrl: linkTo(epicWorkflowId(root.identity.id, id)),
      timeline,
      events: events
        .slice(-LATEST_EVENTS)
        .reverse()
        .map((event) => ({ at: Date.parse(event.at), text: sentenceFor(event) })),
    };
  });
}

function timelineOf(events: Recorded[]): TimelineView {
  const timeline: TimelineView = { phases: [], runs: attemptRunsIn(events), gates: [], verdicts: [] };
  for (const event of events) {
    const at = Date.parse(event.at);
    if (event.type === 'epic_state') {
      const last = timeline.phases.at(-1);
      if (last?.state === event.state) continue;
      if (last) last.to = at;
      timeline.phases.push({ state: event.state, from: at, to: null });
    } else if (event.type === 'gate_ran') {
      const { purpose, red, ms, task } = event;
      timeline.gates.push({ purpose, red: red !== undefined, from: at - ms, to: at, text: sentenceFor(event), task });
    } else if (event.type === 'task_landed' || event.type === 'reconcile_demotion') {
      const kind = 'trigger' in event ? event.trigger : 'landed';
      timeline.verdicts.push({ kind, at, text: sentenceFor(event), task: event.task });
    } else if (event.type === 'gate_flaky') timeline.verdicts.push({ kind: 'flaky', at, text: sentenceFor(event) });
  }
  return timeline;
}
