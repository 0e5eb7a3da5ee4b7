import { shortHash } from '../text/short-hash.ts';

export const TASK_ID = /^[A-Za-z0-9][\w.-]{0,63}$/;

const FILLER = new Set(['a', 'an', 'the', 'and', 'of', 'to', 'for', 'in', 'on', 'with', 'please']);

/** Whether the name can be part of a git branch, a folder's name and a command-line argument. */
export function isEpicName(name: string): boolean {
  return TASK_ID.test(name) && !/\.\.|\.$|\.lock$/i.test(name);
}

/** A name of up to 32 characters from the first words of a goal: "Retry the failed uploads." gives `retry-failed-uploads`. */
export function epicNameFor(goal: string): string {
  const opening = goal.trimStart().slice(0, 200).normalize('NFKD').toLowerCase();
  const words = opening.replace(/[\p{M}'’]/gu, '').match(/[a-z0-9]+/g) ?? [];
  const slug = words.filter((word) => !FILLER.has(word)).join('-');
  const wholeWords = /^.{1,32}(?=-|$)/.exec(slug)?.[0];
  return wholeWords ?? (slug.slice(0, 32) || `epic-${shortHash(goal).slice(-6)}`);
}

/** Where a checkout keeps the lessons that a person has accepted. */
export const LESSONS_FILE = '.fleet/lessons.md';
