// No flagged change leaves an epic until a person has accepted it.
import { FleetError } from '../lib/errors.ts';
import { plural } from '../lib/text/format.ts';
import type { Flag } from '../lib/domain/attempt/flags.ts';
import { confirm } from './confirm.ts';
import { inform } from './output.ts';
import { flagDetail, flagLine } from './render/flags.ts';
import { indent, paragraphs } from './render/layout.ts';

/**
 * Prints the flags, and returns only if the person accepts them.
 * @param command The command line that is running, without `--accept-flags`.
 */
export async function acceptFlags(epic: string, flags: Flag[], command: string, isAccepted = false): Promise<void> {
  if (flags.length === 0) return;
  const count = plural(flags.length, 'flag');
  const blocks = flags.map((flag) => [flagLine(flag), indent(flagDetail(flag), 4)].filter(Boolean));
  inform(`${paragraphs([`${epic} has ${count}:`], ...blocks)}\n`);
  if (isAccepted) return;
  if (process.stdin.isTTY && process.stderr.isTTY && (await confirm(`Accept ${count}?`, false))) return;
  throw new FleetError(
    `${epic} has ${count} that you have not accepted, so nothing has moved.`,
    `Read a task's change with fleet diff ${epic} TASK. To accept: ${command} --accept-flags`,
  );
}
