import { existsSync } from 'node:fs';
import type { Imported } from '../config/importers/read-any-plan.ts';
import type { Flag } from '../domain/attempt/flags.ts';
import type { EpicRecord } from '../domain/records.ts';
import { FleetError } from '../errors.ts';
import { Journal } from '../journal/journal.ts';
import { findRoot, type Root } from '../root/root.ts';
import { readSupervisorInfo, type SupervisorFlags } from '../root/supervisor-info.ts';
import type { FleetClient } from './fleet-client.ts';

/** The client library never prints or prompts. It reaches the user only through these. */
export interface ClientCallbacks {
  progress: (text: string) => void;
  /** Shows an epic's flags, and returns whether the user accepts them. Without it, no flag is ever accepted. */
  confirmFlags?: (epic: string, flags: Flag[]) => Promise<boolean>;
  /** Called when another tool's file has been read as a plan. */
  planImported?: (imported: Imported, auto: boolean | undefined) => void;
  /** Called when the library starts to follow an epic. */
  watchEpic?: (epic: EpicRecord) => Promise<EpicWatcher>;
}

export interface EpicWatcher {
  /** Called at every poll. It gets a new object whenever the journal has changed. */
  update(epic: EpicRecord): void;
  close(): void;
}

/** What one command or request runs in. Each part is opened on first use, so a caller pays only for what it uses. */
export class ClientContext {
  private foundRoot?: Root;
  private openJournal?: Journal;
  private connecting?: Promise<FleetClient>;

  /** @param requestId Names a request that may come again. Its message is then sent only once. */
  constructor(
    readonly rootPath: string | undefined,
    readonly callbacks: ClientCallbacks,
    readonly requestId?: string,
  ) {}

  get root(): Root {
    return (this.foundRoot ??= findRoot(this.rootPath));
  }

  /** Whether a supervisor has ever run here. */
  get isUsed(): boolean {
    return readSupervisorInfo(this.root) !== undefined;
  }

  get journal(): Journal {
    if (this.openJournal) return this.openJournal;
    if (Journal.exists(this.root.journal)) return (this.openJournal = Journal.open(this.root.journal));
    if (!existsSync(this.root.file('projects'))) return Journal.read(this.root.journal);
    throw new FleetError(
      'The journal is missing. No work is lost, since it only mirrors what Temporal holds.',
      'Make a new one: fleet journal rebuild',
    );
  }

  /** Connects to the workflows. If no supervisor is up, it starts one with these flags. */
  client(flags?: Partial<SupervisorFlags>): Promise<FleetClient> {
    return (this.connecting ??= import('./fleet-client.ts').then(({ FleetClient }) =>
      FleetClient.open(this, { flags, progress: this.callbacks.progress }),
    ));
  }

  async close(): Promise<void> {
    const client = await this.connecting?.catch(() => undefined);
    await client?.connection.close();
    this.openJournal?.close();
  }
}
