import { bisectEpic, openFixUp } from '../../lib/client/bisect.ts';
import { requireOpenEpic } from '../../lib/client/epic-commands.ts';
import { requireEpic } from '../../lib/client/lookup.ts';
import { evidenceTable } from '../../lib/client/text/evidence.ts';
import { paragraphs } from '../../lib/client/text/paragraphs.ts';
import { verifyEpic } from '../../lib/client/verify.ts';
import { shortCommit } from '../../lib/domain/ids.ts';
import type { CliContext } from '../context.ts';

export async function verify(context: CliContext, id: string): Promise<void> {
  const verification = await verifyEpic(context, requireEpic(context.journal, id));
  context.report(verification, ({ commit, green, rows }) =>
    paragraphs(...rows.map(({ failure }) => (failure ? [failure] : [])), evidenceTable(rows), [
      `${id} is ${green ? 'green' : 'red'} at ${shortCommit(commit)}.`,
    ]),
  );
  if (!verification.green) process.exitCode = 1;
}

export async function bisect(
  context: CliContext,
  id: string,
  { check, fix }: { check: string; fix?: boolean },
): Promise<void> {
  const epic = fix ? await requireOpenEpic(context, id) : requireEpic(context.journal, id);
  const culprit = await bisectEpic(context, epic, check);
  const fixUp = fix ? await openFixUp(context, epic, check, culprit) : undefined;
  context.report({ ...culprit, fixUp }, ({ task, commit, subject, output }) =>
    paragraphs(
      [output],
      [
        `${task ? `The task ${task}` : 'A commit that is no task'} turned it red: ${shortCommit(commit)} ${subject}`,
        fixUp
          ? `${fixUp} is open to fix that. Follow it: fleet wait ${id}`
          : 'To open a task that fixes it, add --fix.',
      ],
    ),
  );
}
