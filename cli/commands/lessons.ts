import { acceptLessons, proposedLessons } from '../../lib/client/lessons.ts';
import type { CliContext } from '../context.ts';
import { describeAccepted, describeProposals } from '../render/lessons.ts';

export function lessons(context: CliContext, { accept }: { accept?: string[] }): void {
  if (accept) context.report(acceptLessons(context.journal, accept), describeAccepted);
  else context.report(proposedLessons(context.journal), describeProposals);
}
