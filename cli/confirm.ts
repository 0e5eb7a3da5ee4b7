import { createInterface } from 'node:readline/promises';
import { paint } from './output.ts';

/** Asks a yes-or-no question at the terminal. Ctrl-C and Ctrl-D are a no. */
export async function confirm(question: string, byDefault: boolean): Promise<boolean> {
  const terminal = createInterface({ input: process.stdin, output: process.stderr });
  const reply = await terminal
    .question(`\n${paint.bold(question)} ${byDefault ? '[Y/n]' : '[y/N]'} `)
    .catch(() => 'no');
  terminal.close();
  return reply.trim() === '' ? byDefault : /^y(es)?$/i.test(reply.trim());
}
