// The description of a pull request, in GitHub's Markdown.
import { shortCommit } from '../../lib/core/ids.ts';
import { oneLine } from '../../lib/core/text.ts';
import type { EpicView, TaskView } from '../status/epic-view.ts';
import type { Summary } from '../summary.ts';
import { framingSections } from './epic.ts';
import { paragraphs } from './layout.ts';
import { hasSpent, spending } from './units.ts';

const [START, END] = ['<!-- fleet pr rewrites from here -->', '<!-- fleet pr rewrites up to here -->'];

/** GitHub takes 65,536 characters. With these, Fleet's part leaves room for a person's. */
const ROOM = { framing: 4000, tasks: 20_000, list: 8000 };

export function describePullRequest(epic: EpicView, { caveats }: Summary): string {
  const { id, state, head, framing, votes, spend, spendByRole } = epic;
  const section = (title: string, lines: string[]): string[] => (lines.length > 0 ? [`## ${title}`, '', ...lines] : []);
  const tasks = epic.tasks.filter(({ feature }) => !feature);
  const roles = Object.entries(spendByRole).filter(([, usage]) => hasSpent(usage));
  const verdicts = votes.map(
    ({ reviewer, approve, reason }) =>
      `- ${plain(reviewer)} says **${approve ? 'yes' : 'no'}**: ${plain(reason, 2000)}`,
  );
  return paragraphs(
    [
      `Fleet's agents wrote this branch for the epic \`${id}\`. Its head, ${shortCommit(head)}, passed the gates.`,
      ...(state === 'awaiting_merge' ? [] : [`**It is not finished:** the epic is \`${state}\`.`]),
    ],
    ...(framing ? framingSections(framing) : []).map(({ title, text }) =>
      section(title, within(ROOM.framing, text.split('\n').map(proseLine))),
    ),
    section('Tasks', within(ROOM.tasks, tasks.map(taskLine))),
    section('Sign-offs', within(ROOM.list, verdicts)),
    section(
      'Caveats',
      within(
        ROOM.list,
        caveats.map((caveat) => `- ${plain(caveat)}`),
      ),
    ),
    section('Spend', [
      `- In all: ${spending(spend)}`,
      ...roles.map(([role, usage]) => `- ${role}: ${spending(usage)}`),
    ]),
  );
}

/** A description with Fleet's part put in or replaced. What people wrote around it stays. */
export function withFleetsPart(description: string, part: string): string {
  const [from, to] = [description.indexOf(START), description.lastIndexOf(END)];
  const marked = [START, part, END].join('\n\n');
  if (from === -1 || to < from) return [description.trimEnd(), marked].filter(Boolean).join('\n\n');
  return description.slice(0, from) + marked + description.slice(to + END.length);
}

function taskLine({ id, title, state, commit, attempts }: TaskView): string {
  const facts = [`\`${id}\``, commit ? shortCommit(commit) : state, ...(attempts > 1 ? [`${attempts} attempts`] : [])];
  return `- [${state === 'done' ? 'x' : ' '}] ${plain(title, 200)} (${facts.join(', ')})`;
}

function within(chars: number, lines: string[]): string[] {
  let left = chars;
  const kept = lines.filter((line) => (left -= line.length + 1) >= 0);
  return kept.length < lines.length ? [...kept, `- and ${lines.length - kept.length} more lines`] : kept;
}

const proseLine = (line: string): string => (line.startsWith('- ') ? `- ${plain(line.slice(2))}` : plain(line));

/**
 * A model's words as text. They can make no markup, load no image, mention nobody and close no issue. GitHub looks for
 * mentions after it has read the escapes, so those are broken with a space of no width.
 */
function plain(text: string, max = 1900): string {
  return oneLine(text, max)
    .replace(/[\\`*_~[\]<>&|$]|^[#=-]/g, '\\$&')
    .replace(/[@#](?=\w)|\bGH-(?=\d)|\/(?:issues|pull)\/(?=\d)/gi, '$&\u200b');
}
