import { closeSync, mkdirSync, openSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { LIMITS } from '../config/limits.ts';
import { Masker } from '../secrets/masking.ts';
import { printable, tail } from '../text/format.ts';

const ENDING_CHARS = 3000;
const FAILURE_CHARS = 800;

/** TAP and Go report a failed test where it happens, and do not repeat it at the end. */
const FAILED_TEST = /^ *(?:not ok \d|--- FAIL: )/m;

/** A command's output on disk, with secrets masked. Past the cap only the tail is kept, so memory stays bounded. */
export class LogFile {
  private readonly file: number;
  private masker = new Masker([]);
  private headRoom = LIMITS.logBytes / 2;
  private readonly held: Buffer[] = [];
  private heldBytes = 0;
  private droppedBytes = 0;
  private last = '';
  private firstFailure = '';
  private writeError?: Error;

  constructor(path: string) {
    mkdirSync(dirname(path), { recursive: true });
    this.file = openSync(path, 'a', 0o600);
  }

  hide(secrets: string[]): void {
    this.keep(this.masker.end());
    this.masker = new Masker(secrets);
  }

  write(text: string): void {
    this.keep(this.masker.push(text));
  }

  /** The end of the output, fit for a prompt or a terminal, after the first failed test if that came earlier. */
  ending(): string {
    this.keep(this.masker.end());
    const ending = tail(printable(this.last).trim(), ENDING_CHARS);
    return this.firstFailure && !FAILED_TEST.test(ending) ? `${printable(this.firstFailure)}\n${ending}` : ending;
  }

  /** Throws the error of an earlier write, such as a full disk. Writes come from stream events, which cannot throw. */
  close(): void {
    this.keep(this.masker.end());
    if (this.droppedBytes > 0) this.append(Buffer.from(`\n[${this.droppedBytes} bytes of output left out here]\n`));
    for (const chunk of this.held) this.append(chunk);
    closeSync(this.file);
    if (this.writeError) throw this.writeError;
  }

  private keep(text: string): void {
    if (!text) return;
    if (this.firstFailure.length < FAILURE_CHARS) this.noteFailure(text);
    this.last = (this.last + text.slice(-2 * ENDING_CHARS)).slice(-2 * ENDING_CHARS);
    const chunk = Buffer.from(text);
    if (this.headRoom > 0) {
      this.headRoom -= chunk.length;
      return this.append(chunk);
    }
    this.held.push(chunk);
    this.heldBytes += chunk.length;
    while (this.heldBytes > LIMITS.logBytes / 2 && this.held.length > 1) {
      const dropped = this.held.shift()?.length ?? 0;
      this.heldBytes -= dropped;
      this.droppedBytes += dropped;
    }
  }

  private noteFailure(text: string): void {
    // The line that a chunk continues is searched again.
    const seen = (this.firstFailure || this.last.slice(this.last.lastIndexOf('\n') + 1)) + text;
    const start = seen.search(FAILED_TEST);
    if (start !== -1) this.firstFailure = seen.slice(start, start + FAILURE_CHARS);
  }

  private append(chunk: Buffer): void {
    try {
      writeSync(this.file, chunk);
    } catch (error) {
      this.writeError ??= error as Error;
    }
  }
}
