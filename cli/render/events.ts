import { clockTime, duration } from '../../lib/client/text/units.ts';
import type { FleetEvent, Recorded } from '../../lib/domain/events.ts';
import { shortCommit } from '../../lib/domain/ids.ts';
import { isWaitingOrClosed } from '../../lib/domain/records.ts';
import { oneLine, plural } from '../../lib/text/format.ts';
import { paint } from '../output.ts';
import { stateText } from './layout.ts';

const LINE_CHARS = 160;

export function describeEvent(event: Recorded): string {
  return `${paint.dim(clockTime(event.at))} ${sentenceFor(event)}`;
}

/** Whether to show it while following an epic. A state that needs the user or ends it gets a report of its own. */
export function isNotable(event: FleetEvent): boolean {
  if (event.type === 'epic_state') return !isWaitingOrClosed(event.state);
  if (event.type === 'gate_ran') return event.purpose !== 'wave' || event.red !== undefined;
  return !['wave_started', 'wave_ended', 'attempt_passed'].includes(event.type);
}

export function sentenceFor(event: FleetEvent): string {
  const { green, red, yellow, bold } = paint;
  const short = (text: string): string => oneLine(text, LINE_CHARS);
  const who = 'task' in event && event.task ? bold(event.task) : 'node' in event ? bold(event.node) : '';
  switch (event.type) {
    case 'epic_state':
      return `${stateText(event.state)}: ${short(event.reason)}`;
    case 'framing_rejected':
      return `the framing was rejected: ${short(event.note)}`;
    case 'tasks_planned':
      return `the architect planned ${plural(event.tasks, 'task')}`;
    case 'task_changed':
      return `${who} was ${event.change} by ${{ person: 'a person', architect: 'the architect', review: 'review', fleet: 'Fleet' }[event.by]}`;
    case 'task_dispatched':
      return `${who} started${event.attempt > 1 ? ` attempt ${event.attempt}` : ''} with ${event.agent}`;
    case 'attempt_waiting':
      return `${who} ${yellow('waits')}: ${short(event.reason)}`;
    case 'attempt_repair':
      return `${who} ${yellow('is red')}, and gets repair round ${event.round}: ${short(event.reason)}`;
    case 'agent_fallback':
      return `${bold(event.fallback)} stands in for ${event.agent}${who && ` on ${who}`}: ${short(event.reason)}`;
    case 'permission_needed':
      return `${who} ${yellow('needs permission')}: ${short(event.reason)}`;
    case 'permission_decided':
      return `${who} was ${event.allowed ? 'given' : 'denied'} permission${event.note ? `: ${short(event.note)}` : ''}`;
    case 'task_unchanged':
      return `${who} ${green('had nothing to do')}: ${short(event.reason)}`;
    case 'attempt_passed':
      return `${who} passed its gates`;
    case 'attempt_failed':
      return `${who} ${red('is red')}: ${short(event.reason)}`;
    case 'attempt_stopped':
      return `${who} stopped. ${short(event.reason)}`;
    case 'task_escalated':
      return `${who} ${yellow('is left for a person')}. ${short(event.reason)}`;
    case 'wave_started':
      return `wave ${event.wave}: ${short(event.tasks.join(', '))}`;
    case 'wave_ended':
      return `wave ${event.wave} ended`;
    case 'gate_ran':
      return `${event.purpose === 'cold' ? 'gates in a fresh copy,' : `${event.purpose} gate`} on ${who || shortCommit(event.commit)}: ${event.red ? red(`${event.red} is red`) : green('green')} (${duration(event.ms)})`;
    case 'gate_flaky':
      return `the ${event.gate} gate ${yellow('is flaky')}: red, then green, on ${shortCommit(event.commit)}`;
    case 'reconcile_demotion':
      return `${who} ${yellow('goes back')}: ${event.trigger === 'conflict' ? `a conflict in ${short(event.paths.join(', '))}` : 'green alone, but bisect found it red with what landed first'}`;
    case 'task_landed':
      return `${who} ${green('landed')} as ${shortCommit(event.commit)} in wave ${event.wave}`;
    case 'branch_adopted':
      return `your commit ${shortCommit(event.commit)} passed the gates, and the epic goes on from it`;
    case 'base_synced':
      return `the base was merged in, at ${shortCommit(event.base)}`;
    case 'review_finished':
      return `review of ${short(event.tasks.join(', '))}: ${plural(event.found, 'finding')}, ${event.confirmed.length} confirmed${event.errors.map((error) => `; ${short(error)}`).join('')}`;
    case 'replanned':
      return `the architect looked at ${who}: ${event.error ? short(event.error) : plural(event.actions, 'change')}`;
    case 'lesson_proposed':
      return 'a lesson is proposed. Read it: fleet lessons';
    case 'signoff':
      return `${bold(event.reviewer)} says ${event.approve ? green('yes') : red('no')}: ${short(event.reason)}`;
    case 'fix_round':
      return `fix round ${event.round} answers the objections with ${short(event.tasks.join(', '))}`;
    case 'node_state':
      return `${who} is ${stateText(event.state)}${event.reason && `: ${short(event.reason)}`}`;
    case 'message_delivered':
      return `${who} got a message (tier ${event.tier})`;
    case 'message_undeliverable':
      return `a message for ${who} is ${red('undeliverable')}`;
    case 'ask_opened':
      return `${who} ${yellow('asks')}: ${short(event.question)} Answer it: fleet inject ${event.node} ANSWER --token ${event.token}`;
    case 'ask_answered':
      return `${who} ${event.by === 'default' ? 'took its default' : 'got its answer'}: ${short(event.answer)}`;
    case 'store_deferred':
      return `the journal was locked for ${duration(event.ms)}`;
  }
}
