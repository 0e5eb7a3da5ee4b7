// What the tools return: the terminal's own text, bounded, and without what is hidden from agents.
import type { ClientContext } from '../../lib/client/context.ts';
import { readDiff } from '../../lib/client/history/diffs.ts';
import { readLogs } from '../../lib/client/history/logs.ts';
import { requireEpic, selectTask } from '../../lib/client/lookup.ts';
import type { EpicView } from '../../lib/client/status/epic-view.ts';
import { readStatus } from '../../lib/client/status/status.ts';
import { withWaves } from '../../lib/client/status/wave-gates.ts';
import { describeEvent } from '../../lib/client/text/events.ts';
import { indent } from '../../lib/client/text/paragraphs.ts';
import { isClosed, isWaitingOrClosed } from '../../lib/domain/records.ts';
import { FleetError } from '../../lib/errors.ts';
import { printable, tail, visible } from '../../lib/text/format.ts';
import { sanitize } from '../output.ts';
import { describeStatus } from '../render/status.ts';

const RESULT_CHARS = 24_000;
/** Leaves room for a heading and for notes. */
const PART_CHARS = 20_000;
const EVENTS = 50;

/** Leaves out the middle, since a status starts with the asks and ends with the next command. */
export function bounded(text: string): string {
  if (text.length <= RESULT_CHARS) return text;
  const [start, end] = [text.slice(0, PART_CHARS / 2), tail(text, PART_CHARS / 2)];
  return `${start}\n[${text.length - start.length - end.length} characters are left out here.]\n${end}`;
}

export async function statusText({ root, journal }: ClientContext, epic?: string): Promise<string> {
  const status = await readStatus(root, journal, epic, { brief: true });
  const waiting = status.epics.filter(needsPerson).map(({ id }) => id);
  const shown = sanitize({ ...status, epics: status.epics.map(withoutHiddenChecks) });
  const text = describeStatus(shown, epic === undefined ? 'overview' : 'epic');
  if (waiting.length === 0) return text;
  // Not every agent program shows its model the server's instructions.
  const advice = 'Tell them why. A fleet command below is for them to type: do not run it yourself.';
  return `The person is needed for ${waiting.join(', ')}. ${advice}\n\n${text}`;
}

const needsPerson = ({ state, tasks }: EpicView): boolean =>
  !isClosed(state) && (isWaitingOrClosed(state) || tasks.some(({ needsPermission }) => needsPermission.length > 0));

/** The person's agent can message the workers, so it sees no more of a check than they do. */
function withoutHiddenChecks(epic: EpicView): EpicView {
  const run = `(Not shown to agents. The person should read it before approving: fleet status ${epic.id})`;
  return { ...epic, checks: epic.checks.map((check) => (check.hidden ? { ...check, run, files: {} } : check)) };
}

export function eventsText({ journal }: ClientContext, epic: string, after?: number): string {
  const all = withWaves(journal.events(requireEpic(journal, epic).instanceId));
  const from = after ?? Math.max(0, all.length - EVENTS);
  const lines = sanitize(all.slice(from, from + EVENTS)).map(
    (event, index) => `${from + index + 1}. ${describeEvent(event)}`,
  );
  return [...lines, `There are ${all.length} events in all.`].join('\n');
}

/**
 * The raw output of a check can quote a hidden one, and so can the logs of the epic's own steps. Why a check was red is
 * in Fleet's decision after it, as the task's agent got it.
 */
export function logsText(context: ClientContext, epic: string, task: string, attempt?: number): string {
  selectTask(context.journal, epic, task, attempt);
  const text = readLogs(context, requireEpic(context.journal, epic).instanceId, {
    task,
    attempt,
    lastChars: PART_CHARS / 4,
  })
    .filter(({ step }) => !/-check$/.test(step))
    .map(({ step, text }) => `── ${step}\n${indent(printable(text).trimEnd())}`)
    .join('\n\n');
  return tail(text, PART_CHARS) || 'Nothing has been logged yet.';
}

export async function diffText(
  context: ClientContext,
  { epic, task, attempt, part }: { epic: string; task?: string; attempt?: number; part: number },
): Promise<string> {
  const patch = visible(await readDiff(context, epic, task, attempt));
  if (patch === '') return 'Nothing has changed.';
  const parts = Math.ceil(patch.length / PART_CHARS);
  if (part > parts) throw new FleetError(`The last part of this patch is ${parts}.`);
  return `Part ${part} of ${parts}:\n${patch.slice((part - 1) * PART_CHARS, part * PART_CHARS)}`;
}
