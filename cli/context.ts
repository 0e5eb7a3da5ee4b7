import { existsSync } from 'node:fs';
import { FleetError } from '../lib/errors.ts';
import { readSupervisorInfo, type SupervisorFlags } from '../lib/root/supervisor-info.ts';
import { findRoot, type Root } from '../lib/root/root.ts';
import { Journal } from '../lib/journal/journal.ts';
import type { FleetClient } from '../lib/client/fleet-client.ts';
import { sanitize, print, printJson } from './output.ts';

export interface GlobalOptions {
  root?: string;
  json?: boolean;
}

/** What one command runs in. Each part is opened when it is first needed, so a command pays only for what it uses. */
export class Context {
  readonly json: boolean;
  private found?: Root;
  private opened?: Journal;
  private connected?: Promise<FleetClient>;

  constructor(private readonly options: GlobalOptions) {
    this.json = options.json ?? false;
  }

  get root(): Root {
    return (this.found ??= findRoot(this.options.root));
  }

  /** Whether a supervisor has ever run here. */
  get isUsed(): boolean {
    return readSupervisorInfo(this.root) !== undefined;
  }

  get journal(): Journal {
    if (this.opened) return this.opened;
    if (Journal.exists(this.root.journal)) return (this.opened = Journal.open(this.root.journal));
    if (!existsSync(this.root.file('projects'))) return Journal.read(this.root.journal);
    throw new FleetError(
      'The journal is missing. No work is lost, since it only mirrors what Temporal holds.',
      'Make a new one: fleet journal rebuild',
    );
  }

  /** The line to the workflows. It starts a supervisor, with these flags, if none is up. */
  client(flags?: Partial<SupervisorFlags>): Promise<FleetClient> {
    return (this.connected ??= import('../lib/client/fleet-client.ts').then(({ FleetClient }) =>
      FleetClient.open(this, flags),
    ));
  }

  /** Prints a command's result, as JSON or for a person. */
  report<T>(result: T, render: (result: T) => string): void {
    if (this.json) printJson(result);
    else print(render(sanitize(result)));
  }

  async close(): Promise<void> {
    await this.connected?.then(
      (line) => line.link.close(),
      () => undefined,
    );
    this.opened?.close();
  }
}
