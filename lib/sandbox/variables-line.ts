// Gives a program its variables as the first line of stdin, so that no command line holds them and nothing that runs
// outside the sandbox obeys them.
import type { Environment } from '../system/process.ts';
import { shellWord } from '../text/shell-quote.ts';

const SCRIPT = `IFS= read -r variables && n='\n' && eval "$variables" && exec "$@"`;

/** The words to put before the command. */
export const WITH_VARIABLES = ['/usr/bin/env', '-i', '/bin/sh', '-c', SCRIPT, 'fleet'];

export const holdsNul = (env: Environment): boolean => Object.entries(env).some((entry) => entry.join().includes('\0'));

/** One line, in which `$n` stands for a line break. Names that a shell cannot use are dropped, as under bwrap. */
export function exportLine(env: Environment): string {
  const quoted = (value: string): string => shellWord(value).replaceAll('\n', `'"$n"'`);
  const variables = Object.entries(env).filter(([name]) => /^[A-Za-z_]\w*$/.test(name));
  return `export ${variables.map(([name, value]) => `${name}=${quoted(value)}`).join(' ')}\n`;
}
