// The tool guard. The program asks the host before each call that changes something, so the record is out of the
// agent's reach, and a call whose record could not be written never runs.
import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { sha256 } from '../../root/blobs.ts';
import { tail } from '../../text/format.ts';
import type { TurnEnd } from '../driver.ts';
import { jsonOrText } from './event-parsing.ts';

export interface ToolCall {
  id: string;
  tool: string;
  input: Record<string, unknown>;
}

type GuardEntry = { effect: string; signature: string; call: string } | { effect: string; result: string };

interface Effect {
  call: string;
  /** Missing if the call was in flight. */
  result?: string;
}

const CALL_LENGTH = 500;
const RESULT_LENGTH = 4000;
/** A model that repeats a call seldom repeats these, and they do not change what it does. */
const INCIDENTAL = new Set(['description', 'timeout']);

/** The end of a turn whose program did not prove that it asks the guard. */
export const GUARD_MISSING: TurnEnd = {
  kind: 'broken',
  reason: "The agent's program did not load Fleet's tool guard.",
  hint: "Remove what turns off hooks or extensions from the agent's `args`, or update the program.",
};

export class ToolGuard {
  private readonly file: string;
  /** What this turn did before the crash, by signature. An entry is removed once its call has been refused. */
  private readonly earlier = new Map<string, Effect>();
  private readonly running = new Map<string, string>();

  constructor(
    private readonly records: string,
    private readonly interrupted: boolean,
    private readonly unguardedTools: string[] = [],
  ) {
    this.file = join(records, 'effects.jsonl');
    if (!interrupted) rmSync(this.file, { force: true });
    const effects = new Map<string, Effect>();
    for (const entry of readEntries(this.file)) {
      if ('result' in entry) Object.assign(effects.get(entry.effect) ?? {}, { result: entry.result });
      else {
        const effect = { call: entry.call };
        effects.set(entry.effect, effect);
        this.earlier.set(entry.signature, effect);
      }
    }
  }

  /** What to add to the prompt. */
  promptNote(): string {
    if (!this.interrupted) return '';
    const inFlight = [...this.earlier.values()].filter(({ result }) => result === undefined);
    return [
      '\n\nA crash interrupted this turn. The workspace is as you left it. Go on from there, and do not redo finished work.',
      ...inFlight.map(({ call }) => `This call was in flight, outcome unknown; check before you repeat it: ${call}`),
    ].join('\n');
  }

  /** Records a call that is about to run, or returns why it must not. */
  before({ id, tool, input }: ToolCall): string | undefined {
    if (this.unguardedTools.includes(tool)) return undefined;
    const significant = Object.keys(input)
      .filter((key) => !INCIDENTAL.has(key))
      .sort()
      .map((key) => [key, input[key]]);
    const signature = sha256(JSON.stringify([tool, significant]));
    const earlier = this.earlier.get(signature);
    if (earlier) {
      this.earlier.delete(signature);
      return refusal(earlier);
    }
    // Some models use one call id again and again.
    const effect = randomUUID();
    this.append({ effect, signature, call: `${tool} ${JSON.stringify(input)}`.slice(0, CALL_LENGTH) });
    this.running.set(id, effect);
    return undefined;
  }

  after(id: string, result: string): void {
    const effect = this.running.get(id);
    if (effect) this.append({ effect, result: tail(result, RESULT_LENGTH) });
    this.running.delete(id);
  }

  private append(entry: GuardEntry): void {
    mkdirSync(this.records, { recursive: true });
    // The line break comes first, so that an entry never joins one that a crash left half written.
    appendFileSync(this.file, `\n${JSON.stringify(entry)}`, { mode: 0o600, flush: true });
  }
}

function readEntries(file: string): GuardEntry[] {
  const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
  return lines.map(jsonOrText).filter((entry) => typeof entry === 'object') as GuardEntry[];
}

function refusal({ result }: Effect): string {
  const again = 'If it does need to run again, make the same call once more.';
  return result === undefined
    ? `Not run: this call was in flight when the turn was interrupted, outcome unknown. Check what it did. ${again}`
    : `Not run: this call had already finished before the turn was interrupted. ${again} Its result was:\n${result}`;
}
