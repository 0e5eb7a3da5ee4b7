import { oneLine } from './text.ts';

/** The subject is always one line, so no title can add a trailer of its own. */
export function commitMessage(subject: string, trailers: Record<string, string>, body?: string): string {
  const footer = Object.entries(trailers).map(([key, value]) => `${key}: ${value}`);
  return `${[oneLine(subject, 200), body, footer.join('\n')].filter(Boolean).join('\n\n')}\n`;
}

export function taskCommitMessage(epic: string, task: { id: string; title: string }, prefix = 'auto: '): string {
  return commitMessage(prefix + task.title, { 'Fleet-Epic': epic, 'Fleet-Task': task.id });
}
