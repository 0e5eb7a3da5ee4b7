import type { Config } from '../../config/config.ts';
import { closingNothing } from '../../text/closing-keywords.ts';
import { oneLine, printable, tail } from '../../text/format.ts';

const CONVENTIONAL = /^(?:build|chore|ci|docs|feat|fix|perf|refactor|revert|style|test)(?:\([^()]+\))?!?: \S/i;
/** Lines that git or a forge would take for a trailer, or for the end of the message. */
const STRUCTURAL = /^(?=Fleet-\w+\s*:|[\w-]+-by\s*:|---|diff -|Index: |#.*>8)/gim;
const SUMMARY_CHARS = 6000;

/** The subject is always one line, so no title can add a trailer of its own. */
export function commitMessage(subject: string, trailers: Record<string, string>, body?: string): string {
  const footer = Object.entries(trailers).map(([key, value]) => `${key}: ${value}`);
  return `${[oneLine(subject, 200), body, footer.join('\n')].filter(Boolean).join('\n\n')}\n`;
}

type Rules = Config['commits'];

/** By default the subject has a prefix, unless the title is a Conventional Commit, which tools would then misread. */
export function taskCommitMessage(epic: string, task: { id: string; title: string }, rules: Rules): string {
  const { subject: template = CONVENTIONAL.test(task.title) ? '{title}' : 'auto: {title}' } = rules;
  const values: Record<string, string> = { epic, task: task.id, title: task.title };
  const subject = template.replace(/\{(epic|task|title)\}/g, (_, name: string) => values[name] ?? '');
  return commitMessage(subject, { 'Fleet-Epic': epic, 'Fleet-Task': task.id, ...signoffOf(rules) });
}

export function signoffOf({ author, signoff }: Rules): Record<string, string> {
  return signoff && author ? { 'Signed-off-by': author } : {};
}

/** Puts what an agent said between a message's subject and its trailers. */
export function withBody(message: string, summary: string | undefined): string {
  return summary ? message.replace('\n', () => `\n\n${closingNothing(summary).replace(STRUCTURAL, '  ')}\n`) : message;
}

/** What `withBody` put into a task's commit message. */
export function bodyOf(message: string): string {
  return message.trim().split('\n\n').slice(1, -1).join('\n\n');
}

/** A repair's last message is about the repair, so it adds to what the agent said before. */
export function extendSummary(earlier: string | undefined, lastMessage: string): string | undefined {
  const said = tail(printable(lastMessage).trim(), SUMMARY_CHARS / 2).trim();
  if (!earlier || earlier.includes(said)) return earlier ?? (said || undefined);
  return `${earlier.slice(0, SUMMARY_CHARS - said.length)}\n\n${said}`;
}
