import { appendFileSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { FleetError } from '../../lib/errors.ts';
import { LESSONS_FILE } from '../../lib/config/names.ts';
import { oneLine, plural } from '../../lib/text/format.ts';
import { sha256 } from '../../lib/root/blobs.ts';
import { findCheckout } from '../../lib/root/root.ts';
import type { Journal } from '../../lib/journal/journal.ts';
import type { Context } from '../context.ts';
import { paint } from '../output.ts';

interface Lesson {
  id: string;
  epic: string;
  text: string;
}

export function lessons(context: Context, { accept }: { accept?: string[] }): void {
  const file = join(findCheckout(), LESSONS_FILE);
  const written = existsSync(file) ? readFileSync(file, 'utf8') : '';
  // The id stays in the file as a comment, so that a lesson can be reworded without being proposed again.
  const proposed = proposals(context.journal).filter(({ id }) => !written.includes(`lesson ${id}`));
  if (!accept) return context.report(proposed, describeProposals);

  const accepted = [...new Set(accept)].map((id) => proposed.find((lesson) => lesson.id === id) ?? notProposed(id));
  const entries = accepted.map(({ id, text }) => `- ${oneLine(text)} <!-- lesson ${id} -->\n`);
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, (/[^\n]$/.test(written) ? '\n' : '') + entries.join(''));
  context.report(
    accepted,
    () => `Added ${plural(accepted.length, 'lesson')} to ${LESSONS_FILE}. Reword as you like, and commit the file.`,
  );
}

function proposals(journal: Journal): Lesson[] {
  const all = journal
    .epics()
    .flatMap(({ id: epic, instanceId }) =>
      journal
        .events(instanceId)
        .flatMap((event) =>
          event.type === 'lesson_proposed' ? { id: sha256(event.signature).slice(0, 6), epic, text: event.text } : [],
        ),
    );
  return [...new Map(all.map((lesson) => [lesson.id, lesson])).values()];
}

function describeProposals(proposed: Lesson[]): string {
  if (proposed.length === 0) return 'No lesson is proposed. Fleet proposes one when agents fail twice in the same way.';
  const entries = proposed.map(({ id, epic, text }) => `${paint.bold(id)} from ${epic}\n${text.replace(/^/gm, '  ')}`);
  return [...entries, `Accept one: fleet lessons --accept ${proposed[0]?.id}`].join('\n\n');
}

function notProposed(id: string): never {
  throw new FleetError(`No lesson ${id} is proposed.`, 'See those that are: fleet lessons');
}
