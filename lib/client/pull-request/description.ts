// The description of a pull request, in the Markdown of GitHub and GitLab.
import { shortCommit } from '../../domain/ids.ts';
import { isSettled } from '../../domain/task/task.ts';
import { plain } from '../../pull-request/plain-text.ts';
import { oneLine } from '../../text/format.ts';
import type { MergeSummary } from '../merge-summary.ts';
import type { EpicView, TaskView } from '../status/epic-view.ts';
import { remarkOn } from '../text/evidence.ts';
import { flagDetail, flagLine } from '../text/flags.ts';
import { framingSections } from '../text/framing.ts';
import { paragraphs } from '../text/paragraphs.ts';
import { hasSpent, spending } from '../text/units.ts';

const [START, END] = ['<!-- fleet pr rewrites from here -->', '<!-- fleet pr rewrites up to here -->'];

/** GitHub takes 65,536 characters. This leaves room for a person's part. */
const MAX_CHARS = 58_000;
/** The lines that close issues act, so they get their room first. */
const MAX_CLOSING_CHARS = 40_000;

type TitledLines = [title: string, lines: string[]];

/**
 * @param notes What each worker said, by its commit.
 * @param signed The copies that were pushed in place of commits.
 */
export function describePullRequest(
  epic: EpicView,
  { flags, caveats, evidence }: MergeSummary,
  notes: Map<string, string>,
  signed = new Map<string, string>(),
): string {
  const { id, state, head, votes, spend, spendByRole } = epic;
  const tasks = epic.tasks.filter(({ feature }) => !feature);
  const roles = Object.entries(spendByRole).filter(([, usage]) => hasSpent(usage));
  const sections = Object.entries({
    ...Object.fromEntries(
      framingSections(epic, false).map(({ title, text }) => [title, text.split('\n').map(proseLine)]),
    ),
    Flags: flags.map((flag) => `- ${plain(flagLine(flag))}`),
    Evidence: [
      '| Ran | Result | Shows |',
      '|---|---|---|',
      ...evidence.map((row) => `| ${plain(row.name)} | ${row.result} | ${plain(remarkOn(row))} |`),
    ],
    Tasks: tasks.map((task) => taskLine({ ...task, commit: signed.get(task.commit ?? '') ?? task.commit })),
    'What the workers said': tasks.flatMap(({ id, commit }) => quotation(id, notes.get(commit ?? '') ?? '')),
    'Behind the flags': flags.flatMap((flag) =>
      quotation(`${flag.task ?? 'the epic'}: ${flag.kind}`, flagDetail(flag)),
    ),
    'Sign-offs': votes.map(
      ({ reviewer, approve, reason }) =>
        `- ${plain(reviewer)} says **${approve ? 'yes' : 'no'}**: ${plain(reason, 2000)}`,
    ),
    Caveats: caveats.map((caveat) => `- ${plain(caveat)}`),
    Spend: [`- In all: ${spending(spend)}`, ...roles.map(([role, usage]) => `- ${role}: ${spending(usage)}`)],
  }).filter(([, lines]) => lines.length > 0);
  const issues = new Set(epic.tasks.flatMap((task) => (task.state === 'done' && task.closes) || []));
  // An issue that several tasks name stays open until all of them are done.
  for (const task of epic.tasks) if (task.closes && !isSettled(task)) issues.delete(task.closes);
  const closing = truncate(
    MAX_CLOSING_CHARS,
    [...issues].map((url) => `- Closes ${url}`),
  );
  const fitted = fitToLimit(sections, MAX_CHARS - closing.join('\n').length);
  if (closing.length > 0) fitted.push(['Issues', closing]);
  return paragraphs(
    [
      `Fleet's agents wrote this branch for the epic \`${id}\`. Its head, ${shortCommit(signed.get(head) ?? head)}, passed the gates.`,
      ...(state === 'awaiting_merge' ? [] : [`**It is not finished:** the epic is \`${state}\`.`]),
    ],
    ...fitted.map(([title, lines]) => [`## ${title}`, '', lines.join('\n').trimEnd()]),
  );
}

/** A description with Fleet's part put in or replaced. What people wrote around it stays. */
export function withFleetSection(description: string, part: string): string {
  const [from, to] = [description.indexOf(START), description.lastIndexOf(END)];
  const marked = [START, part, END].join('\n\n');
  if (from === -1 || to < from) return [description.trimEnd(), marked].filter(Boolean).join('\n\n');
  return description.slice(0, from) + marked + description.slice(to + END.length);
}

function taskLine({ id, title, state, commit, attempts, noChange }: TaskView): string {
  const outcome = commit ? shortCommit(commit) : noChange ? `nothing to do: ${plain(noChange, 500)}` : state;
  const facts = [`\`${id}\``, outcome, ...(attempts > 1 ? [`${attempts} attempts`] : [])];
  return `- [${state === 'done' ? 'x' : ' '}] ${plain(title, 200)} (${facts.join(', ')})`;
}

const quotation = (source: string, text: string): string[] =>
  text ? [`**${plain(source)}**`, ...text.split('\n').map((line) => `> ${proseLine(line)}`.trimEnd()), ''] : [];

/** Nothing is cut while all of it fits. Otherwise the short sections stay whole, and the long ones share the rest. */
function fitToLimit(sections: TitledLines[], chars: number): TitledLines[] {
  const sizeOf = ([, lines]: TitledLines): number => lines.reduce((sum, line) => sum + line.length + 1, 0);
  const shares = new Map<TitledLines, number>();
  let left = chars;
  for (const section of sections.toSorted((a, b) => sizeOf(a) - sizeOf(b))) {
    const share = Math.min(sizeOf(section), Math.floor(left / (sections.length - shares.size)));
    shares.set(section, share);
    left -= share;
  }
  return sections.map((section) => [section[0], truncate(shares.get(section) ?? 0, section[1])]);
}

function truncate(chars: number, lines: string[]): string[] {
  let left = chars;
  const kept = lines.filter((line) => (left -= line.length + 1) >= 0);
  if (kept.length === lines.length) return kept;
  if (kept.length === 0) kept.push(oneLine(lines[0] ?? '', chars));
  return kept.length < lines.length ? [...kept, `- and ${lines.length - kept.length} more lines`] : kept;
}

const proseLine = (line: string): string => (line.startsWith('- ') ? `- ${plain(line.slice(2))}` : plain(line));
