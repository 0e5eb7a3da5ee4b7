// A command's connection to the workflows, which goes through the supervisor.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { SupervisorCaller } from '../../workers/supervisor/control-socket.ts';
import { type Attached, ensureSupervisor, type SupervisorOptions } from '../../workers/supervisor/lifecycle.ts';
import type { WorkflowCalls } from '../../workers/supervisor/workflow-calls.ts';
import type { NodeStart } from '../../workflows/contract.ts';
import type { Envelope, Verdict } from '../domain/commands.ts';
import type { EpicStart } from '../domain/epic/state.ts';
import { epicWorkflowId } from '../domain/ids.ts';
import type { EpicRecord } from '../domain/records.ts';
import { FleetError, isFleetError, messageOf, UnconfirmedError } from '../errors.ts';
import type { Journal } from '../journal/journal.ts';
import type { Root } from '../root/root.ts';
import { readMode } from '../root/supervisor-info.ts';
import { poll } from '../system/poll.ts';

/** Longer than the supervisor waits for Temporal, whose error says more. */
const REPLY_MS = 10_000;
const MAX_TRIES = 5;
/** After a crash, a workflow refuses queries until the task that the crash cut short has been done again. */
const RETRY_FOR_MS = 60_000;
const PAUSE_MS = 250;

/** Every call here can be made twice, so one that a crash cuts short is simply made again, to a new supervisor. */
export class WorkflowConnection {
  private caller: SupervisorCaller;

  constructor(
    private readonly root: Root,
    public attached: Attached,
    private readonly options: SupervisorOptions = {},
  ) {
    this.caller = new SupervisorCaller(attached.socket);
  }

  /** Starts a supervisor again if this one has gone, unless a person has meanwhile asked for none. */
  async ensureAttached(): Promise<void> {
    if (!this.attached.socket.destroyed) return;
    if (readMode(this.root) === 'down')
      throw new UnconfirmedError('The supervisor was stopped. Its work goes on at the next start.', 'fleet up');
    this.attached = await ensureSupervisor(this.root, { ...this.options, again: true });
    this.caller = new SupervisorCaller(this.attached.socket);
  }

  async close(): Promise<void> {
    const { socket } = this.attached;
    if (!socket.closed) await once(socket.destroy(), 'close');
  }

  /** Starts the workflow of an epic or of a node. It does nothing if one of that name is open. */
  async start(input: EpicStart | NodeStart): Promise<void> {
    await this.call('start', input);
  }

  /** Sends a command and waits for its verdict. Undefined if the workflow closed without having seen it. */
  async send(workflowId: string, envelope: Envelope): Promise<Verdict | undefined> {
    let polls = 0;
    const found = await poll(async () => {
      // Sending it again now and then finds out whether the workflow is still there to answer.
      const open = polls++ % 100 !== 0 || (await this.call('signal', workflowId, envelope));
      return (await this.call('verdict', workflowId, envelope.id)) ?? (!open && 'closed');
    });
    return typeof found === 'object' ? found : undefined;
  }

  /**
   * If an epic's workflow was terminated, has the supervisor start it again from its last state, paused.
   * @returns Whether it was.
   */
  async restartIfTerminated({ id, instanceId }: EpicRecord, journal: Journal): Promise<boolean> {
    const workflow = epicWorkflowId(this.root.identity.id, id);
    if (!(await this.call('isTerminated', workflow))) return false;

    const envelope = { id: randomUUID(), instanceId, command: { type: 'resume' as const } };
    journal.addToOutbox({ workflow, envelope });
    await poll(async () => {
      await this.ensureAttached();
      return !journal.outbox().some((entry) => entry.envelope.id === envelope.id);
    });
    if (await this.call('isTerminated', workflow))
      throw new FleetError(journal.find('epic', instanceId, id)?.reason ?? `${id} is gone.`);
    return true;
  }

  status(epic: string): ReturnType<WorkflowCalls['status']> {
    return this.call('status', epicWorkflowId(this.root.identity.id, epic));
  }

  private async call<N extends keyof WorkflowCalls>(
    name: N,
    ...args: Parameters<WorkflowCalls[N]>
  ): Promise<Awaited<ReturnType<WorkflowCalls[N]>>> {
    const since = Date.now();
    for (let tries = 1; ; tries++, await sleep(PAUSE_MS)) {
      try {
        await this.ensureAttached();
        return (await this.caller.call(name, args, REPLY_MS)) as Awaited<ReturnType<WorkflowCalls[N]>>;
      } catch (error) {
        if (isFleetError(error)) throw error;
        if (tries < MAX_TRIES || Date.now() - since < RETRY_FOR_MS) continue;
        throw new UnconfirmedError(
          `Temporal did not answer: ${messageOf(error)}`,
          'The command may have taken effect. See that, and whether a workflow is stuck: fleet status',
        );
      }
    }
  }
}
