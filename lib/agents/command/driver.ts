import { finished } from 'node:stream/promises';
import type { Driver, Turn, TurnEnd } from '../driver.ts';
import { Tail } from '../program/tail.ts';

const MESSAGE_LENGTH = 1024 * 1024;
const REASON_LENGTH = 2000;
const EX_TEMPFAIL = 75;
/** A run that took longer may have been paid for, and no budget counts it. So it is retried only as often as a crash. */
const OUTAGE_MS = 60_000;
const NOT_FOUND = 'fleet: no such program in the sandbox';

/** A shell command that succeeds if `$1` is a program. Only the sandbox can say whether it is there. */
export const IS_PROGRAM = 'case $1 in */*) [ -f "$1" ] && [ -x "$1" ] ;; *) command -v "$1" >/dev/null ;; esac';
// Exit code 127 alone is not enough to tell, since a script also ends with it when one of its own commands is missing.
const CHECKED = `${IS_PROGRAM} && exec "$@"
echo '${NOT_FOUND}' >&2; exit 127`;

/** Any program: the prompt on stdin, the last message on stdout, the outcome in the exit code. */
export const command: Driver = { resumes: false, steers: false, guarded: false, run };

async function run(turn: Turn): Promise<TurnEnd> {
  const words = [...(turn.agent.command ?? []), ...turn.agent.args];
  const program = await turn.launch({ command: ['/bin/sh', '-c', CHECKED, 'sh', ...words] });
  const started = Date.now();
  const message = new Tail(MESSAGE_LENGTH);
  const output = new Tail(REASON_LENGTH);
  const streams = [program.stdout, program.stderr];
  for (const stream of streams) {
    stream.setEncoding('utf8').on('data', (text: string) => {
      if (stream === program.stdout) message.add(text);
      output.add(text);
      turn.report({ type: 'log', text });
    });
  }
  program.stdin.end(turn.prompt);
  const [code] = await Promise.all([program.exit, ...streams.map((stream) => finished(stream))]);

  if (code === 0) return { kind: 'finished', message: message.text };
  if (code === 127 && output.text.trim() === NOT_FOUND) {
    return {
      kind: 'broken',
      reason: `The agent's program ${words[0]} is missing from the sandbox, or is not executable.`,
      hint: 'Check `command` in fleet.yaml. To show the folder that holds the program, add: sandbox: { read: [/its/folder] }',
    };
  }
  const reason = `The agent exited with code ${code}.\n${output.text}`.trim();
  if (code !== EX_TEMPFAIL) return { kind: 'failed', reason };
  return Date.now() - started < OUTAGE_MS ? { kind: 'fault', reason, outage: true } : { kind: 'fault', reason };
}
