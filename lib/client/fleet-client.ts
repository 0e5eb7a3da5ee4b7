import { randomUUID } from 'node:crypto';
import { type Acceptance, type Command, type Envelope, isRefusal } from '../domain/commands.ts';
import { FleetError } from '../errors.ts';
import { epicWorkflowId } from '../domain/ids.ts';
import { type EpicRecord, isClosed } from '../domain/records.ts';
import { readDeferred } from '../root/journal-delay.ts';
import { poll } from '../system/poll.ts';
import type { SupervisorFlags } from '../root/supervisor-info.ts';
import { ensureSupervisor } from '../../workers/supervisor/lifecycle.ts';
import type { WorkflowConnection } from './workflow-connection.ts';
import type { Context } from '../../cli/context.ts';
import { findEpic, requireEpic } from './lookup.ts';
import { inform } from '../../cli/output.ts';

/** A journal that is this far behind without being locked has a fault, which `fleet status` shows. */
const MIRROR_MS = 30_000;

/** Speaks to workflows for a command, and returns only once `fleet status` would show the effect. */
export class FleetClient {
  private constructor(
    private readonly context: Context,
    readonly link: WorkflowConnection,
  ) {}

  static async open(context: Context, flags: Partial<SupervisorFlags> | undefined): Promise<FleetClient> {
    const options = { flags, progress: inform };
    const [attached, { WorkflowConnection }] = await Promise.all([
      ensureSupervisor(context.root, options),
      import('./workflow-connection.ts'),
    ]);
    return new FleetClient(context, new WorkflowConnection(context.root, attached, options));
  }

  /** The epic as it is now, even if a crash left the journal behind. */
  async epic(id: string): Promise<EpicRecord> {
    const status = await this.link.status(id);
    if (status) await this.awaitJournal(status.instanceId, status.batch);
    const epic = requireEpic(this.context.journal, id);
    // A workflow that was terminated still answers, with the state that it had then.
    return epic.instanceId === status?.instanceId && !isClosed(epic.state)
      ? { ...epic, next: undefined, ...status }
      : epic;
  }

  /** Gives an epic a command. A refusal is thrown. */
  async command(
    { id: epic, instanceId }: EpicRecord,
    command: Command,
    id: string = randomUUID(),
  ): Promise<Acceptance> {
    const accepted = await this.send(epicWorkflowId(this.context.root.identity.id, epic), { id, instanceId, command });
    if (accepted) return accepted;
    const { state = 'gone' } = findEpic(this.context.journal, epic) ?? {};
    throw new FleetError(`${epic} is ${state}.`);
  }

  /** A refusal is thrown. Undefined if the workflow closed without having seen the command. */
  async send(workflowId: string, envelope: Envelope): Promise<Acceptance | undefined> {
    const verdict = await this.link.send(workflowId, envelope);
    if (!verdict) return undefined;
    await this.awaitJournal(envelope.instanceId, verdict.batch);
    if (isRefusal(verdict)) throw new FleetError(verdict.refused, verdict.hint);
    return verdict;
  }

  /** Waits for the journal to have a batch, unless another process has locked it. */
  async awaitJournal(instanceId: string, batch: number): Promise<void> {
    const { root, journal } = this.context;
    await poll(async () => {
      if (!this.link.isAttached) await this.link.reattach();
      return journal.lastBatch(instanceId) >= batch || readDeferred(root);
    }, MIRROR_MS);
  }
}

/** Starts an epic again, paused, if an operator has terminated its workflow. @returns Whether one had. */
export async function restartIfTerminated(context: Context, id: string): Promise<boolean> {
  const epic = context.isUsed && findEpic(context.journal, id);
  return !!epic && (await context.client()).link.restartIfTerminated(epic, context.journal);
}

/** For commands about an open epic. In a root that has never been used, no supervisor is started to look for it. */
export async function requireOpenEpic(context: Context, id: string): Promise<{ line: FleetClient; epic: EpicRecord }> {
  if (!context.isUsed) requireEpic(context.journal, id);
  const line = await context.client();
  const epic = await line.epic(id);
  if (isClosed(epic.state)) throw new FleetError(`${id} is ${epic.state}. ${epic.reason.split('\n')[0]}`);
  return { line, epic };
}
