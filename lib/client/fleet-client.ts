import { randomUUID } from 'node:crypto';
import { ensureSupervisor, type SupervisorOptions } from '../../workers/supervisor/lifecycle.ts';
import { type Acceptance, type Command, isRefusal } from '../domain/commands.ts';
import { epicWorkflowId } from '../domain/ids.ts';
import { type EpicRecord, isClosed } from '../domain/records.ts';
import { DeferredError, FleetError } from '../errors.ts';
import type { Journal, OutboxEntry } from '../journal/journal.ts';
import { readJournalDelay } from '../root/journal-delay.ts';
import type { Root } from '../root/root.ts';
import { poll } from '../system/poll.ts';
import { findEpic, requireEpic } from './lookup.ts';
import { withLocalTimes } from './text/units.ts';
import { WorkflowConnection } from './workflow-connection.ts';

/** A journal that is this far behind without being locked has a fault, which `fleet status` shows. */
const JOURNAL_LAG_MS = 30_000;

/** Sends commands and queries to workflows. Each call returns only once `fleet status` would show its effect. */
export class FleetClient {
  private constructor(
    private readonly context: { root: Root; journal: Journal },
    readonly connection: WorkflowConnection,
  ) {}

  static async open(context: FleetClient['context'], options: SupervisorOptions): Promise<FleetClient> {
    const attached = await ensureSupervisor(context.root, options);
    return new FleetClient(context, new WorkflowConnection(context.root, attached, options));
  }

  /** The epic as it is now, even if a crash left the journal behind. */
  async epic(id: string): Promise<EpicRecord> {
    const status = await this.connection.status(id);
    if (status) await this.awaitJournal(status.instanceId, status.batch);
    const epic = requireEpic(this.context.journal, id);
    // A workflow that was terminated still answers, with the state that it had then.
    return epic.instanceId === status?.instanceId && !isClosed(epic.state)
      ? { ...epic, next: undefined, ...status }
      : epic;
  }

  /** Sends a command to an epic. A refusal is thrown. */
  async command(
    { id: epic, instanceId }: EpicRecord,
    command: Command,
    id: string = randomUUID(),
  ): Promise<Acceptance> {
    const workflow = epicWorkflowId(this.context.root.identity.id, epic);
    const accepted = await this.send({ workflow, envelope: { id, instanceId, command } });
    if (accepted) return accepted;
    const { state = 'gone' } = findEpic(this.context.journal, epic) ?? {};
    throw new FleetError(`${epic} is ${state}.`);
  }

  /** A refusal is thrown. Undefined if the workflow closed without having seen the command. */
  async send({ workflow, envelope }: OutboxEntry): Promise<Acceptance | undefined> {
    const verdict = await this.connection.send(workflow, envelope);
    if (!verdict) return undefined;
    await this.awaitJournal(envelope.instanceId, verdict.batch);
    if (!isRefusal(verdict)) return verdict;
    throw new (verdict.isDeferred ? DeferredError : FleetError)(withLocalTimes(verdict.refused), verdict.hint);
  }

  /** Waits for the journal to have a batch, unless another process has locked it. */
  async awaitJournal(instanceId: string, batch: number): Promise<void> {
    const { root, journal } = this.context;
    await poll(async () => {
      await this.connection.ensureAttached();
      return journal.lastBatch(instanceId) >= batch || readJournalDelay(root);
    }, JOURNAL_LAG_MS);
  }
}
