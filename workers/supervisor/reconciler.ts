// Watches what no workflow can: the outbox, the user's own merges, and workflows that are stuck or terminated.
import { setTimeout as sleep } from 'node:timers/promises';
import { Mutex } from 'async-mutex';
import type { Command } from '../../lib/domain/commands.ts';
import { mailboxWorkflowId, parseTaskNode } from '../../lib/domain/ids.ts';
import { newMessage } from '../../lib/domain/messages.ts';
import {
  type EpicRecord,
  type EpicStatus,
  hasEnded,
  isClosed,
  isWaitingOrClosed,
  type NodeRecord,
} from '../../lib/domain/records.ts';
import { TaskGraph } from '../../lib/domain/task/task-graph.ts';
import { requeued } from '../../lib/domain/task/transitions.ts';
import { messageOf } from '../../lib/errors.ts';
import type { Journal } from '../../lib/journal/journal.ts';
import type { Root } from '../../lib/root/root.ts';
import { readMode } from '../../lib/root/supervisor-info.ts';
import { requireNoFailedSync, syncHistory } from '../../lib/root/sync-history.ts';
import { KeepAwake } from '../../lib/system/keep-awake.ts';
import { unlessMissing } from '../temporal/not-found.ts';
import { type OpenWork, openWorkIn } from './open-work.ts';
import { outsideMerge } from './outside-merge.ts';
import type { SupervisorProcess } from './process.ts';
import { whyStuck } from './stuck.ts';
import type { Supervisor } from './takeover/take-over.ts';
import { restartEpic, stopWork, TERMINATED } from './terminated.ts';

interface ReconcilerContext extends Supervisor {
  root: Root;
  supervisorProcess: SupervisorProcess;
  journal: Journal;
}

const TICK_MS = 250;
const CHECK_MS = 3000;

export class Reconciler {
  /** Whether each outbox entry that a locked journal still lists was taken, so that it is not sent on every tick. */
  private readonly sent = new Map<string, boolean>();
  /** Epics and nodes whose last check failed. That is logged once. */
  private readonly failing = new Set<string>();
  /** Keeps an epic from being marked as failed while it is started again. */
  private readonly restarts = new Mutex();
  private readonly awake = new KeepAwake();

  constructor(private readonly context: ReconcilerContext) {}

  /** Returns once there has been nothing to do for the idle time. */
  async runUntilIdle(lastActive: () => number): Promise<void> {
    const { root, supervisorProcess, journal } = this.context;
    void this.repeat(CHECK_MS, () => this.checkOpenWork());
    void this.repeat(TICK_MS, () => this.sendOutbox());
    do await sleep(TICK_MS);
    while (
      Date.now() - lastActive() < supervisorProcess.info.idleExitMs ||
      readMode(root) === 'up' ||
      journal.hasPendingWork()
    );
  }

  /** An entry leaves the outbox only after its workflow has it, and a workflow ignores a second copy. */
  async sendOutbox(): Promise<void> {
    const { root, journal, client } = this.context;
    for (const { workflow, envelope } of journal.outbox()) {
      const { id, instanceId, command } = envelope;
      requireNoFailedSync();
      if (!this.sent.has(id)) {
        const signalled = client.workflow.getHandle(workflow).signal(command.type, envelope);
        const taken = await signalled.then(() => true, unlessMissing);
        this.sent.set(id, taken ?? (command.type === 'resume' && (await this.restart(workflow, instanceId))));
      }
      await syncHistory(root.path);
      const removed = journal.unlessLocked(() => {
        if (!this.sent.get(id)) this.markUndeliverable(instanceId, command);
        journal.removeFromOutbox(id);
      });
      if (removed) this.sent.delete(id);
    }
  }

  private markUndeliverable(instanceId: string, command: Command): void {
    const { journal } = this.context;
    const message = 'message' in command && journal.find('message', instanceId, command.message.id);
    const ask = 'ask' in command && journal.find('ask', instanceId, command.ask.token);
    if (message && message.state === 'queued')
      journal.put(instanceId, { kind: 'message', id: message.id, data: { ...message, state: 'undeliverable' } });
    if (ask && ask.state === 'open')
      journal.put(instanceId, { kind: 'ask', id: ask.token, data: { ...ask, state: 'withdrawn' } });
  }

  private async checkOpenWork(): Promise<void> {
    const { root, journal, supervisorProcess, log } = this.context;
    // A pull request can wait for days, and loses nothing while the machine sleeps.
    this.awake.set(
      journal.epics().some(({ busy, following, state }) => busy && !(following && isWaitingOrClosed(state))),
    );
    const stuck: Record<string, string> = {};
    for (const work of openWorkIn(journal, root.identity.id)) {
      const { id, instanceId } = work.record;
      try {
        const why = await this.restarts.runExclusive(() => this.check(work));
        if (why) stuck[id] = why;
        this.failing.delete(instanceId);
      } catch (error) {
        // Its repository may be gone, which must not keep the others from being checked.
        if (!this.failing.has(instanceId))
          log.warn('A periodic check failed, and will be tried again', { workflowId: work.workflowId, error });
        this.failing.add(instanceId);
      }
    }
    if (JSON.stringify(stuck) !== JSON.stringify(supervisorProcess.info.stuck)) supervisorProcess.update({ stuck });
  }

  /** @returns Why it is stuck, if it is. */
  private async check({ workflowId, record }: OpenWork): Promise<string | undefined> {
    const { root, client } = this.context;
    const handle = client.workflow.getHandle(workflowId);
    const found = await handle.describe().catch(unlessMissing);
    const stuck = found && (await whyStuck(client, found));
    if (!found || found.status.name === 'TERMINATED') await this.markFailed(record, !!found);
    else if (stuck) return stuck;
    else if ('goal' in record) {
      const merged = await outsideMerge(root, record);
      if (merged) await handle.signal(merged.command.type, merged);
    }
    return undefined;
  }

  /** @returns Whether the epic's workflow had been terminated, and now runs again. */
  private async restart(workflowId: string, instanceId: string): Promise<boolean> {
    const { journal } = this.context;
    const epic = journal.epics().find((each) => each.instanceId === instanceId);
    if (!epic) return false;
    try {
      return await this.restarts.runExclusive(() => restartEpic(this.context, workflowId, epic));
    } catch (error) {
      const reason = `Its workflow was terminated, and it cannot go on: ${messageOf(error)}`;
      journal.unlessLocked(() => this.fail(epic, { reason }));
      return false;
    }
  }

  /** A workflow that was terminated had no chance to say so, or to stop its agents. */
  private async markFailed(record: EpicRecord | NodeRecord, hasHistory: boolean): Promise<void> {
    const { root, journal } = this.context;
    const { id, instanceId } = record;
    const reason = hasHistory ? TERMINATED : 'Its workflow is gone from the Temporal server.';
    await syncHistory(root.path);
    await stopWork(this.context, record);
    journal.unlessLocked(() => {
      const [epic, node] = [journal.find('epic', instanceId, id), journal.find('node', instanceId, id)];
      if (epic && !isClosed(epic.state))
        this.fail(epic, { reason, next: hasHistory ? `fleet resume ${id}` : undefined });
      if (node && !hasEnded(node.state)) {
        const failed = { ...node, state: 'failed' as const, reason };
        journal.put(instanceId, { kind: 'node', id, data: failed });
        this.notifyParent(failed);
      }
      for (const message of journal.list('message', instanceId))
        this.markUndeliverable(instanceId, { type: 'inject', message });
      for (const ask of journal.list('ask', instanceId)) this.markUndeliverable(instanceId, { type: 'ask', ask });
    });
  }

  private fail(epic: EpicRecord, { reason, next }: Omit<EpicStatus, 'state'>): void {
    const { journal } = this.context;
    const { id, instanceId } = epic;
    journal.put(instanceId, { kind: 'epic', id, data: { ...epic, state: 'failed', reason, next, busy: false } });
    const graph = new TaskGraph(journal.list('task', instanceId), (data) =>
      journal.put(instanceId, { kind: 'task', id: data.id, data }),
    );
    for (const task of graph.tasks.filter((each) => each.state === 'in_progress' && !graph.isFeature(each)))
      graph.update(task, requeued(task.suspended, "The epic's workflow has ended."));
  }

  private notifyParent({ id, parent, state, reason }: NodeRecord): void {
    if (!parent) return;
    const { root, journal } = this.context;
    const epic = parseTaskNode(parent)?.epic;
    const instanceId = journal.epics().find((each) => each.id === epic)?.instanceId ?? parent;
    const message = newMessage(`${id}-ended`, parent, `Your child ${id} is ${state}. ${reason}`, id, Date.now());
    const envelope = { id: message.id, instanceId, command: { type: 'inject' as const, message } };
    journal.addToOutbox({ workflow: mailboxWorkflowId(root.identity.id, parent), envelope });
  }

  private async repeat(everyMs: number, effect: () => Promise<void>): Promise<never> {
    for (;;) {
      await sleep(everyMs);
      await effect().catch((error: unknown) => {
        this.context.log.warn('A periodic check failed, and will be tried again', { error });
      });
    }
  }
}
