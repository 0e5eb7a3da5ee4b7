import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LESSONS_FILE } from '../config/names.ts';
import { FleetError } from '../errors.ts';
import type { Journal } from '../journal/journal.ts';
import { sha256 } from '../root/blobs.ts';
import { findCheckout } from '../root/root.ts';
import { oneLine } from '../text/format.ts';

export interface Lesson {
  id: string;
  epic: string;
  text: string;
}

const lessonsFile = (): string => join(findCheckout(), LESSONS_FILE);
const textOf = (file: string): string => (existsSync(file) ? readFileSync(file, 'utf8') : '');

/** The lessons that Fleet proposes, and that the user has not accepted yet. */
export function proposedLessons(journal: Journal): Lesson[] {
  const written = textOf(lessonsFile());
  return proposals(journal).filter(({ id }) => !written.includes(`lesson ${id}`));
}

export function acceptLessons(journal: Journal, ids: string[]): Lesson[] {
  const proposed = proposedLessons(journal);
  const accepted = [...new Set(ids)].map((id) => proposed.find((lesson) => lesson.id === id) ?? notProposed(id));
  // The id stays in the file as a comment, so that a lesson can be reworded without being proposed again.
  const entries = accepted.map(({ id, text }) => `- ${oneLine(text)} <!-- lesson ${id} -->\n`);
  const file = lessonsFile();
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, (/[^\n]$/.test(textOf(file)) ? '\n' : '') + entries.join(''));
  return accepted;
}

function proposals(journal: Journal): Lesson[] {
  const all = journal
    .epics()
    .flatMap(({ id: epic, instanceId }) =>
      journal
        .eventsOfType(instanceId, 'lesson_proposed')
        .map(({ signature, text }) => ({ id: sha256(signature).slice(0, 6), epic, text })),
    );
  return [...new Map(all.map((lesson) => [lesson.id, lesson])).values()];
}

function notProposed(id: string): never {
  throw new FleetError(`No lesson ${id} is proposed.`, 'See those that are: fleet lessons');
}
