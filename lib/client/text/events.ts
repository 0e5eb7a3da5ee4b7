import type { FleetEvent, Recorded } from '../../domain/events.ts';
import { shortCommit } from '../../domain/ids.ts';
import { isWaitingOrClosed } from '../../domain/records.ts';
import { oneLine, plural } from '../../text/format.ts';
import type { GateEvent } from '../status/wave-gates.ts';
import { paint, stateText } from './colours.ts';
import { gist } from './gist.ts';
import { clockTime, duration, withLocalTimes } from './units.ts';

const LINE_CHARS = 160;
const ACTORS = { person: 'a person', architect: 'the architect', review: 'review', fleet: 'Fleet' };

export function describeEvent(event: Recorded): string {
  const answer = answerCommand(event);
  return `${paint.dim(clockTime(event.at))} ${sentenceFor(event)}${answer ? ` Answer it: ${answer}` : ''}${'next' in event ? ` Next: ${oneLine(event.next)}` : ''}`;
}

export const answerCommand = (event: FleetEvent): string | undefined =>
  event.type === 'ask_opened' ? `fleet inject ${event.node} ANSWER --token ${event.token}` : undefined;

/** Whether to show it while following an epic. A state that needs the user or ends it gets a report of its own. */
export function isNotable(event: FleetEvent): boolean {
  if (event.type === 'epic_state') return !isWaitingOrClosed(event.state);
  if (event.type === 'gate_ran') return event.purpose !== 'wave' || event.red !== undefined;
  return !['wave_started', 'wave_ended', 'attempt_passed'].includes(event.type);
}

const { green, red, yellow, bold } = paint;
const short = (text: string): string => oneLine(text, LINE_CHARS);
const why = (reason: string, max = LINE_CHARS): string => gist(withLocalTimes(reason), max);

/** @param who The task or node that the event is about, if it is about one. */
type Sentence<E> = (event: E, who: string) => string;

const SENTENCES: { [E in FleetEvent as E['type']]: Sentence<E> } = {
  epic_state: ({ state, reason }) => `${stateText(state)}: ${why(reason)}`,
  framing_rejected: ({ note }) => `the framing was rejected: ${short(note)}`,
  amendment: ({ stage, text }) => `an amendment was ${stage === 'asked' ? 'asked for' : stage}: ${short(text)}`,
  tasks_planned: ({ tasks }) => `the architect planned ${plural(tasks, 'task')}`,
  task_changed: ({ change, by }, who) => `${who} was ${change} by ${ACTORS[by]}`,
  task_dispatched: ({ attempt, agent, on }, who) =>
    `${who} started${attempt > 1 ? ` attempt ${attempt}` : ''} with ${agent}${on?.length ? `, on top of ${short(on.join(', '))}` : ''}`,
  attempt_waiting: ({ reason }, who) => `${who} ${yellow('waits')}: ${why(reason)}`,
  attempt_repair: ({ round, reason }, who) =>
    `${who} ${yellow('is red')}, and gets repair round ${round}: ${why(reason)}`,
  agent_fallback: ({ fallback, agent, reason }, who) =>
    `${bold(fallback)} stands in for ${agent}${who && ` on ${who}`}: ${why(reason)}`,
  permission_needed: ({ reason }, who) => `${who} ${yellow('needs permission')}: ${short(reason)}`,
  permission_decided: ({ allowed, note }, who) =>
    `${who} was ${allowed ? 'given' : 'denied'} permission${note ? `: ${short(note)}` : ''}`,
  task_unchanged: ({ reason }, who) => `${who} ${green('had nothing to do')}: ${short(reason)}`,
  attempt_passed: (_, who) => `${who} passed its gates`,
  attempt_failed: ({ reason }, who) => `${who} ${red('is red')}: ${why(reason)}`,
  attempt_stopped: ({ reason }, who) => `${who} stopped. ${why(reason)}`,
  task_escalated: ({ reason }, who) => `${who} ${yellow('is left for a person')}. ${why(reason)}`,
  wave_started: ({ wave, tasks }) => `wave ${wave}: ${short(tasks.join(', '))}`,
  wave_ended: ({ wave }) => `wave ${wave} ended`,
  gate_ran: (event: GateEvent, who) => {
    const { red: gate, ms, culprits } = event;
    const blame = culprits ? `, and bisect blames ${culprits.map(bold).join(', ')}` : '';
    return `${gateName(event, who)}: ${gate ? red(`${gate} is red`) : green('green')}${blame} (${duration(ms)})`;
  },
  check_ran: ({ check, on, result }) => `the check ${bold(check)} is ${paint[result](result)} on the ${on}`,
  check_changed: ({ check, change }) => `the check ${bold(check)} was ${change} by a person`,
  verified: ({ agent, found, confirmed }) =>
    `${bold(agent)} used the product: ${plural(found, 'finding')}, ${confirmed} confirmed`,
  gate_flaky: ({ gate, commit, tests }) =>
    `the ${gate} gate ${yellow('is flaky')}: red, then green, on ${shortCommit(commit)}${tests?.length ? ` (${short(tests.join(', '))})` : ''}`,
  reconcile_demotion: ({ trigger, paths }, who) =>
    `${who} ${yellow('goes back')}: ${trigger === 'conflict' ? `a conflict in ${short(paths.join(', '))}` : 'green alone, but bisect found it red with what landed first'}`,
  task_landed: ({ commit, wave }, who) => `${who} ${green('landed')} as ${shortCommit(commit)} in wave ${wave}`,
  task_reverted: ({ commit }, who) => `${who} was reverted, in ${shortCommit(commit)}`,
  branch_adopted: ({ commit }) => `your commit ${shortCommit(commit)} passed the gates, and the epic goes on from it`,
  base_synced: ({ base }) => `the base was merged in, at ${shortCommit(base)}`,
  sync_failed: ({ commit, reason }) => `${shortCommit(commit)} ${yellow('is not merged in')}: ${why(reason, 600)}`,
  push_adopted: ({ pushed }) =>
    `${shortCommit(pushed)} was pushed to the pull request, passed the gates, and is taken in`,
  pull_request_opened: ({ url }) => `the pull request is open: ${short(url)}`,
  pull_request_pushed: ({ commit }) => `${shortCommit(commit)} was pushed to the pull request`,
  pull_request_feedback: ({ about }, who) => `${who} answers ${short(about)}`,
  pull_request_replied: ({ about }, who) => `${short(about)} got a reply with the outcome of ${who}`,
  pull_request_waits: ({ reason }) => `the pull request ${yellow('needs you')}: ${why(reason, 600)}`,
  review_finished: ({ tasks, found, confirmed, errors }) =>
    `review of ${short(tasks.join(', '))}: ${plural(found, 'finding')}, ${confirmed.length} confirmed${errors.map((error) => `; ${short(error)}`).join('')}`,
  replanned: ({ error, actions }, who) =>
    `the architect looked at ${who}: ${error ? short(error) : plural(actions, 'change')}`,
  lesson_proposed: () => 'a lesson is proposed. Read it: fleet lessons',
  signoff: ({ reviewer, approve, reason }) =>
    `${bold(reviewer)} says ${approve ? green('yes') : red('no')}: ${short(reason)}`,
  fix_round: ({ round, tasks }) => `fix round ${round} answers the objections with ${short(tasks.join(', '))}`,
  node_state: ({ state, reason }, who) => `${who} is ${stateText(state)}${reason && `: ${why(reason)}`}`,
  message_delivered: ({ tier }, who) => `${who} got a message (tier ${tier})`,
  message_undeliverable: (_, who) => `a message for ${who} is ${red('undeliverable')}`,
  ask_opened: ({ question }, who) => `${who} ${yellow('asks')}: ${short(question)}`,
  ask_answered: ({ by, answer }, who) =>
    `${who} ${by === 'default' ? 'took its default' : by === 'agent' ? 'got its answer from your agent' : 'got its answer'}: ${short(answer)}`,
  store_deferred: ({ ms }) => `the journal was locked for ${duration(ms)}`,
};

/** At the barrier a gate runs on a stack of changes, and `top` is only the last of them. */
function gateName({ purpose, commit, wave }: GateEvent, top: string): string {
  if (purpose === 'cold') return `gates in a fresh copy, on ${shortCommit(commit)}`;
  if (purpose === 'wave') return wave === undefined ? `wave gate on ${shortCommit(commit)}` : `gate of wave ${wave}`;
  return purpose === 'bisect' ? `bisect gate up to ${top}` : `${purpose} gate on ${top || shortCommit(commit)}`;
}

/** A wave gate is named after its wave only if the event has been through `withWaves`. */
export function sentenceFor(event: FleetEvent): string {
  const who = 'task' in event && event.task ? bold(event.task) : 'node' in event ? bold(event.node) : '';
  return (SENTENCES[event.type] as Sentence<FleetEvent>)(event, who);
}
