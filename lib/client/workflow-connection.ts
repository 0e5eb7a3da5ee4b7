// A command's connection to the workflows. It is loaded late, since Temporal's client is slow to import.
import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type Client,
  type Connection,
  WorkflowExecutionAlreadyStartedError,
  type WorkflowHandle,
  WorkflowNotFoundError,
} from '@temporalio/client';
import { type Attached, ensureSupervisor, type SupervisorOptions } from '../../workers/supervisor/lifecycle.ts';
import { clientFor } from '../../workers/temporal/connection.ts';
import { RUN_MEMO, STATUS, VERDICT } from '../../workers/temporal/contract.ts';
import type { NodeStart } from '../../workflows/contract.ts';
import type { Envelope, Verdict } from '../domain/commands.ts';
import type { EpicStart } from '../domain/epic/state.ts';
import { epicWorkflowId, homeQueue, labels, mailboxWorkflowId } from '../domain/ids.ts';
import type { EpicRecord, EpicStatus } from '../domain/records.ts';
import { FleetError, messageOf, UnconfirmedError } from '../errors.ts';
import type { Journal } from '../journal/journal.ts';
import type { Root } from '../root/root.ts';
import { readMode } from '../root/supervisor-info.ts';
import { poll } from '../system/poll.ts';

const CALL_MS = 8000;
const MAX_TRIES = 5;
/** After a crash, a workflow refuses queries until the task that the crash cut short has been done again. */
const RETRY_FOR_MS = 60_000;
const PAUSE_MS = 250;

/** Every call here can be made twice, so one that a crash cuts short is simply made again, to a new supervisor. */
export class WorkflowConnection {
  private client: Client;
  private readonly ownRuns = new Set<string>();

  constructor(
    private readonly root: Root,
    public attached: Attached,
    private readonly options: SupervisorOptions = {},
  ) {
    this.client = clientFor(root, attached.supervisor.temporal);
  }

  /** Starts a supervisor again if this one has gone, unless a person has meanwhile asked for none. */
  async ensureAttached(): Promise<void> {
    if (!this.attached.socket.destroyed) return;
    if (readMode(this.root) === 'down')
      throw new UnconfirmedError('The supervisor was stopped. Its work goes on at the next start.', 'fleet up');
    await this.close();
    this.attached = await ensureSupervisor(this.root, { ...this.options, again: true });
    this.client = clientFor(this.root, this.attached.supervisor.temporal);
  }

  async close(): Promise<void> {
    this.attached.socket.destroy();
    await this.client.connection.close();
  }

  /** Starts the workflow of an epic or of a node. It does nothing if one of that name is open. */
  async start(input: EpicStart | NodeStart): Promise<void> {
    const { root, id } = input;
    const isEpic = 'headline' in input;
    const options = {
      workflowId: isEpic ? epicWorkflowId(root, id) : mailboxWorkflowId(root, id),
      taskQueue: homeQueue(root),
      args: [input],
      memo: { ...RUN_MEMO },
      staticSummary: isEpic ? input.headline : id,
      typedSearchAttributes: labels({ FleetRoot: root, FleetEpic: isEpic ? id : undefined }),
    };
    await this.call((client) => client.workflow.start(isEpic ? 'epic' : 'node', options));
  }

  /** Sends a command and waits for its verdict. Undefined if the workflow closed without having seen it. */
  async send(workflowId: string, envelope: Envelope): Promise<Verdict | undefined> {
    const signal = (client: Client): Promise<boolean> =>
      client.workflow
        .getHandle(workflowId)
        .signal(envelope.command.type, envelope)
        .then(() => true);
    let polls = 0;
    const found = await poll(async () => {
      // Sending it again now and then finds out whether the workflow is still there to answer.
      const open = polls++ % 100 !== 0 || (await this.call(signal));
      return (await this.query(workflowId, (handle) => handle.query(VERDICT, envelope.id))) ?? (!open && 'closed');
    });
    return typeof found === 'object' ? found : undefined;
  }

  /**
   * If an epic's workflow was terminated, has the supervisor start it again from its last state, paused.
   * @returns Whether it was.
   */
  async restartIfTerminated({ id, instanceId }: EpicRecord, journal: Journal): Promise<boolean> {
    const workflow = epicWorkflowId(this.root.identity.id, id);
    const isTerminated = async (): Promise<boolean> =>
      (await this.call((client) => client.workflow.getHandle(workflow).describe()))?.status.name === 'TERMINATED';
    if (!(await isTerminated())) return false;

    const envelope = { id: randomUUID(), instanceId, command: { type: 'resume' as const } };
    journal.addToOutbox({ workflow, envelope });
    await poll(async () => {
      await this.ensureAttached();
      return !journal.outbox().some((entry) => entry.envelope.id === envelope.id);
    });
    if (await isTerminated()) throw new FleetError(journal.find('epic', instanceId, id)?.reason ?? `${id} is gone.`);
    return true;
  }

  status(epic: string): Promise<(EpicStatus & { instanceId: string; batch: number }) | undefined> {
    return this.query(epicWorkflowId(this.root.identity.id, epic), (handle) => handle.query(STATUS));
  }

  /** A query replays history, and this build cannot replay a run that another has closed. */
  private query<T>(workflowId: string, ask: (handle: WorkflowHandle) => Promise<T>): Promise<T | undefined> {
    return this.call(async (client) => {
      const handle = client.workflow.getHandle(workflowId);
      if (!this.ownRuns.has(workflowId)) {
        const { status, memo } = await handle.describe();
        if (memo?.build === RUN_MEMO.build) this.ownRuns.add(workflowId);
        else if (status.name !== 'RUNNING') return undefined;
      }
      return ask(handle);
    });
  }

  /** Undefined if there is no such workflow, if it has closed, or if it was to be started and is open. */
  private async call<T>(request: (client: Client) => Promise<T>): Promise<T | undefined> {
    const since = Date.now();
    for (let tries = 1; ; tries++, await sleep(PAUSE_MS)) {
      try {
        await this.ensureAttached();
        return await (this.client.connection as Connection).withDeadline(Date.now() + CALL_MS, () =>
          request(this.client),
        );
      } catch (error) {
        if (error instanceof WorkflowNotFoundError || error instanceof WorkflowExecutionAlreadyStartedError)
          return undefined;
        if (error instanceof FleetError) throw error;
        if (tries < MAX_TRIES || Date.now() - since < RETRY_FOR_MS) continue;
        throw new UnconfirmedError(
          `Temporal did not answer: ${messageOf((error as Error).cause ?? error)}`,
          'The command may have taken effect. See that, and whether a workflow is stuck: fleet status',
        );
      }
    }
  }
}
