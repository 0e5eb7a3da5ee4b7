import { type Running, start } from './process.ts';

/** Keeps a Mac from sleeping because it is idle. The display may sleep, and closing the lid still suspends it. */
const CAFFEINATE = process.platform === 'darwin' ? ['/usr/bin/caffeinate', '-i'] : undefined;

/** Runs the program that keeps the machine awake while that is wanted. It ends with this process. */
export class KeepAwake {
  private running?: Running;

  constructor(private readonly command = CAFFEINATE) {}

  set(isWanted: boolean): void {
    if (!isWanted) this.running?.kill();
    if (!isWanted || this.running || !this.command) return;
    this.running = start(this.command, { cwd: '/', env: {} });
    for (const output of [this.running.stdout, this.running.stderr]) output.resume();
    void this.running.exit.then(() => (this.running = undefined));
  }
}
