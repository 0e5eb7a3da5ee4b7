import type { Command } from 'commander';
import { candidatesFor, SCRIPTS, type Shell } from '../completions.ts';
import type { CliContext } from '../context.ts';
import { print } from '../output.ts';

export function completions(_: CliContext, shell: Shell): void {
  print(SCRIPTS[shell]);
}

/** What the scripts call at each Tab, with the words before the cursor and the one under it. */
export async function complete(_: CliContext, words: string[], _options: object, command: Command): Promise<void> {
  print((await candidatesFor(command.parent ?? command, words)).join('\n'));
}
