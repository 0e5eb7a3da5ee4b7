import { createInterface } from 'node:readline/promises';
import { flagDetail, flagLine } from '../lib/client/text/flags.ts';
import { indent, paragraphs } from '../lib/client/text/paragraphs.ts';
import type { Flag } from '../lib/domain/attempt/flags.ts';
import { plural } from '../lib/text/format.ts';
import { inform, paint } from './output.ts';

/** Asks a yes-or-no question at the terminal. Ctrl-C and Ctrl-D are a no. */
export async function confirm(question: string, byDefault: boolean): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const reply = await terminal
    .question(`\n${paint.bold(question)} ${byDefault ? '[Y/n]' : '[y/N]'} `)
    .catch(() => 'no');
  terminal.close();
  return reply.trim() === '' ? byDefault : /^y(es)?$/i.test(reply.trim());
}

/** Prints an epic's flags and, unless `--accept-flags` was given, asks whether the user accepts them. */
export async function confirmFlags(epic: string, flags: Flag[], isAccepted: boolean): Promise<boolean> {
  const count = plural(flags.length, 'flag');
  const blocks = flags.map((flag) => [flagLine(flag), indent(flagDetail(flag), 4)].filter(Boolean));
  inform(`${paragraphs([`${epic} has ${count}:`], ...blocks)}\n`);
  return isAccepted || (process.stdin.isTTY && process.stderr.isTTY && confirm(`Accept ${count}?`, false));
}
