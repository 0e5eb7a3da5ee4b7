import { acceptLessons, type Lesson, proposedLessons } from '../../lib/client/lessons.ts';
import { LESSONS_FILE } from '../../lib/config/names.ts';
import { plural } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';
import { paint } from '../output.ts';

export function lessons(context: CliContext, { accept }: { accept?: string[] }): void {
  if (accept) context.report(acceptLessons(context.journal, accept), describeAccepted);
  else context.report(proposedLessons(context.journal), describeProposals);
}

function describeProposals(proposed: Lesson[]): string {
  if (proposed.length === 0) return 'No lesson is proposed. Fleet proposes one when agents fail twice in the same way.';
  const entries = proposed.map(({ id, epic, text }) => `${paint.bold(id)} from ${epic}\n${text.replace(/^/gm, '  ')}`);
  return [...entries, `Accept one: fleet lessons --accept ${proposed[0]?.id}`].join('\n\n');
}

const describeAccepted = ({ length }: Lesson[]): string =>
  `Added ${plural(length, 'lesson')} to ${LESSONS_FILE}. Reword as you like, and commit the file.`;
