import type { AttemptRun } from '../../lib/client/status/attempts.ts';
import type { GateEvent } from '../../lib/client/status/wave-gates.ts';
import { sentenceFor } from '../../lib/client/text/events.ts';
import { gist } from '../../lib/client/text/gist.ts';
import type { Recorded } from '../../lib/domain/events.ts';
import type { TimelineView } from './api.ts';

const REASON_CHARS = 300;

/** @param events With their waves. */
export function timelineOf(events: Recorded[], attempts: AttemptRun[]): TimelineView {
  const runs = attempts.map(({ task, attempt, slot, from, to, spans, outcome, reason }) => ({
    ...{ task, attempt, slot, from, to, spans, outcome },
    reason: gist(reason, REASON_CHARS),
  }));
  const timeline: TimelineView = { phases: [], runs, gates: [], verdicts: [] };
  /** For each row of gates, when its last one ended. Several can run at once. */
  const ends: number[] = [];
  for (const event of events) {
    const at = Date.parse(event.at);
    if (event.type === 'epic_state') {
      const last = timeline.phases.at(-1);
      if (last?.state === event.state) continue;
      if (last) last.to = at;
      timeline.phases.push({ state: event.state, from: at, to: null });
    } else if (event.type === 'gate_ran') {
      const { purpose, red, ms, task, culprits }: GateEvent = event;
      const free = ends.findIndex((end) => end <= at - ms);
      const row = free === -1 ? ends.length : free;
      ends[row] = at;
      timeline.gates.push({
        ...{ purpose, red: red !== undefined, row, from: at - ms, to: at, text: sentenceFor(event) },
        task: purpose === 'wave' ? culprits?.[0] : task,
      });
    } else if (event.type === 'task_landed' || event.type === 'reconcile_demotion') {
      const kind = 'trigger' in event ? event.trigger : 'landed';
      timeline.verdicts.push({ kind, at, text: sentenceFor(event), task: event.task });
    } else if (event.type === 'gate_flaky') timeline.verdicts.push({ kind: 'flaky', at, text: sentenceFor(event) });
  }
  return timeline;
}
