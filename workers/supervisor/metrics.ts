// Fleet's own metrics, beside the SDK's. They are read off the journal, so no workflow or activity knows of them.
import type { MetricCounter, MetricGauge, MetricHistogram } from '@temporalio/common';
import { Runtime } from '@temporalio/worker';
import type { Recorded } from '../../lib/domain/events.ts';
import { isClosed } from '../../lib/domain/records.ts';
import { addUsage, NO_USAGE } from '../../lib/domain/usage.ts';
import type { Journal } from '../../lib/journal/journal.ts';
import { log } from '../temporal/log.ts';

const UPDATE_MS = 2000;

/** An open epic is counted from its first event, so its counters go on after a restart from where they were. */
export function keepMetricsUpToDate(journal: Journal): void {
  const meter = Runtime.instance().metricMeter;
  const counter = (name: string, help: string): MetricCounter =>
    meter.createCounter(`fleet_${name}_total`, undefined, help);
  const gauge = (name: string, help: string): MetricGauge =>
    meter.createGauge(`fleet_${name}`, 'float', undefined, help);
  const seconds = (name: string, help: string): MetricHistogram =>
    meter.createHistogram(`fleet_${name}_seconds`, 'float', undefined, help);

  const landings = counter('landings', 'Tasks that reached the epic branch');
  const demotions = counter('demotions', 'Changes that the barrier demoted');
  const failures = counter('failed_attempts', 'Attempts that failed');
  const gates = seconds('gate', 'Runs of the wave gate');
  const stages = seconds('stage', 'Turns and gates of attempts');
  const asks = gauge('open_asks', 'Questions that wait for an answer');
  const tokens = gauge('spend_tokens', 'Tokens that an epic has used');
  const usd = gauge('spend_usd', 'What an epic has cost, where its models have a price');
  const counted = new Map<string, number>();

  function count(epic: string, event: Recorded): void {
    if (event.type === 'task_landed') landings.add(1, { epic });
    if (event.type === 'reconcile_demotion') demotions.add(1, { epic, trigger: event.trigger });
    if (event.type === 'attempt_failed') failures.add(1, { epic, gate: event.gate });
    if (event.type === 'gate_ran')
      gates.record(event.ms / 1000, { epic, purpose: event.purpose, result: event.red ? 'red' : 'green' });
    if ('spans' in event)
      for (const { stage, from, to } of event.spans) stages.record((to - from) / 1000, { epic, stage });
  }

  setInterval(() => {
    try {
      asks.set(journal.list('ask').filter(({ state }) => state === 'open').length);
      for (const { id: epic, instanceId, state, spend } of journal.epics()) {
        if (isClosed(state) && !counted.has(instanceId)) continue;
        const skip = counted.get(instanceId) ?? 0;
        const events = journal.events(instanceId, skip);
        counted.set(instanceId, skip + events.length);
        for (const event of events) count(epic, event);
        const total = Object.values(spend).reduce(addUsage, NO_USAGE);
        tokens.set(total.tokens, { epic });
        if (total.usd !== null) usd.set(total.usd, { epic });
      }
    } catch (error) {
      log.warn('The metrics could not be brought up to date', { error });
    }
  }, UPDATE_MS);
}
