// What the user should know before they merge: what landed, and where it was checked less than it could have been.
import { type Flag, flagsOf } from '../domain/attempt/flags.ts';
import { shortCommit } from '../domain/ids.ts';
import { agentProfile } from '../domain/policy.ts';
import type { EpicRecord } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import type { Journal } from '../journal/journal.ts';
import { sha256 } from '../root/blobs.ts';
import { closingNothing } from '../text/closing-keywords.ts';
import { oneLine, plural } from '../text/format.ts';
import { type EvidenceRow, evidenceRows, evidenceTable } from './text/evidence.ts';
import { flagLine } from './text/flags.ts';
import { paragraphs } from './text/paragraphs.ts';

export interface MergeSummary {
  landed: { task: string; title: string }[];
  /** The tasks that had nothing to do. */
  unchanged: { task: string; why: string }[];
  flags: Flag[];
  evidence: EvidenceRow[];
  /** What the verifier says that it tried. */
  verified?: string;
  signedOffBy: string[];
  caveats: string[];
}

/** What the user had before them when they decided to merge or push. */
export interface Reviewed {
  head: string;
  /** From `flagsDigest`. */
  flags: string;
}

const FULL_QUORUM = 3;
const NAMED_TASKS = 50;

export function summarize(journal: Journal, epic: EpicRecord): MergeSummary {
  const { instanceId, policy, votes } = epic;
  const tasks = new Map(journal.list('task', instanceId).map((task) => [task.id, task]));
  let landed: MergeSummary['landed'] = [];
  const caveats: string[] = [];
  for (const event of journal.events(instanceId)) {
    if (event.type === 'task_landed')
      landed.push({ task: event.task, title: tasks.get(event.task)?.title ?? event.task });
    if (event.type === 'task_reverted') landed = landed.filter(({ task }) => task !== event.task);
    if (event.type === 'gate_flaky') {
      const failed = event.tests?.length ? ` What failed: ${oneLine(event.tests.join(', '), 500)}.` : '';
      caveats.push(`The ${event.gate} gate was flaky on ${shortCommit(event.commit)}: red, then green.${failed}`);
    }
    if (event.type === 'ask_answered' && event.by !== 'person') {
      const took = event.by === 'agent' ? 'was answered by a coding agent' : 'took the default';
      caveats.push(
        `${event.node} asked "${oneLine(event.question, 200)}" and ${took}, "${oneLine(event.answer, 200)}".`,
      );
    }
    if (event.type === 'review_finished')
      caveats.push(...event.errors.map((error) => `A review was incomplete: ${oneLine(error, 200)}`));
  }
  const dropped = [...tasks.values()].filter(({ state }) => state === 'dropped').map(({ id }) => id);
  if (dropped.length > 0) caveats.push(`Dropped: ${oneLine(dropped.join(', '), 500)}.`);

  const signedOffBy = votes.filter(({ approve, evidence }) => approve && !evidence).map(({ reviewer }) => reviewer);
  const families = new Set(signedOffBy.flatMap((name) => agentProfile(policy, name).family ?? [])).size;
  if (signedOffBy.length === 0) caveats.push('Reduced quorum: no model reviewed it.');
  else if (families < FULL_QUORUM)
    caveats.push(`Reduced quorum: the reviewers span ${plural(families, 'model family')}, not ${FULL_QUORUM}.`);
  const unchanged = [...tasks.values()].flatMap(({ id, noChange }) => (noChange ? { task: id, why: noChange } : []));
  const verifier = votes.find(({ approve, evidence }) => approve && evidence);
  const verified = verifier && `Used by ${verifier.reviewer}. ${oneLine(verifier.reason, 1000)}`.trim();
  const flags = flagsOf(epic, [...tasks.values()]);
  return { landed, unchanged, flags, evidence: evidenceRows(epic), verified, signedOffBy, caveats };
}

export const flagsDigest = (flags: Flag[]): string => sha256(JSON.stringify(flags));

/** Refuses if the head or the flags are no longer those that the user read. */
export function requireAsReviewed({ id, head }: EpicRecord, flags: Flag[], reviewed: Reviewed | undefined): void {
  if (!reviewed || (reviewed.head === head && reviewed.flags === flagsDigest(flags))) return;
  const what =
    reviewed.head === head
      ? `The flags of ${id} have changed since you read them`
      : `You read ${id} at ${shortCommit(reviewed.head)}, and it is at ${shortCommit(head)} now`;
  throw new FleetError(`${what}, so nothing was merged or pushed.`, 'Read it as it is now, and decide again.');
}

export function describeSummary(summary: MergeSummary): string {
  const { landed, unchanged, flags, evidence, verified, signedOffBy, caveats } = summary;
  const named = landed
    .slice(0, NAMED_TASKS)
    .map(({ task, title }) => (title === task ? `- ${task}` : `- ${title} (${task})`));
  const more = landed.length > NAMED_TASKS ? [`- and ${landed.length - NAMED_TASKS} more`] : [];
  const signed = signedOffBy.length > 0 ? [`Signed off by ${signedOffBy.join(', ')}.`] : [];
  const listed = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? [title, ...lines.map((line) => `- ${line}`)] : [];
  const nothingToDo = unchanged.map(({ task, why }) => `${task}: ${oneLine(why, 500)}`);
  // A title closes an issue only if a person wrote it. The rest quotes agents.
  const remarks = [
    listed('Nothing to do:', nothingToDo),
    listed('Accepted flags:', flags.map(flagLine)),
    evidenceTable(evidence),
    [...(verified ? [verified] : []), ...signed, ...caveats],
  ];
  return paragraphs([...named, ...more], ...remarks.map((lines) => lines.map(closingNothing)));
}
