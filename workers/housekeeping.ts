// What no workflow can see for itself: the outbox, the user's own merges, and its own breakdown.
import { setTimeout as sleep } from 'node:timers/promises';
import { type Client, WorkflowNotFoundError } from '@temporalio/client';
import type { Logger } from '@temporalio/worker';
import type { Host } from '../activities/host/host.ts';
import type { Command } from '../lib/core/commands.ts';
import { epicWorkflowId, mailboxWorkflowId, parseTaskNode } from '../lib/core/ids.ts';
import { newMessage } from '../lib/core/mail.ts';
import { type EpicRecord, hasEnded, isClosed, type NodeRecord } from '../lib/core/records.ts';
import { readMode } from '../lib/host/presence.ts';
import type { Root } from '../lib/host/root.ts';
import type { Journal } from '../lib/journal/journal.ts';
import { COMMAND } from './contract.ts';
import type { Office } from './office.ts';
import { outsideMerge } from './outside-merge.ts';

interface Household {
  root: Root;
  office: Office;
  journal: Journal;
  client: Client;
  host: Host;
  log: Logger;
}

const TICK_MS = 250;
const ROUND_MS = 3000;
/** A workflow task that has been tried this often is failing, and not merely interrupted. */
const STUCK_AFTER_TRIES = 3;

export class Housekeeper {
  /** Whether each letter that a locked journal still lists was taken, so that it is not sent on every tick. */
  private readonly sent = new Map<string, boolean>();

  constructor(private readonly household: Household) {}

  /** Returns once there has been nothing to do for the idle time. */
  async runUntilIdle(lastActive: () => number): Promise<void> {
    const { root, office, journal } = this.household;
    void this.repeat(ROUND_MS, () => this.makeRound());
    void this.repeat(TICK_MS, () => this.emptyOutbox());
    do await sleep(TICK_MS);
    while (
      Date.now() - lastActive() < office.presence.idleExitMs ||
      readMode(root) === 'up' ||
      journal.hasPendingWork()
    );
  }

  /** A letter leaves the outbox only after its workflow has it, and a workflow ignores a second copy. */
  async emptyOutbox(): Promise<void> {
    const { journal, client } = this.household;
    for (const { workflow, envelope } of journal.outbox()) {
      const { id, project, command } = envelope;
      if (!this.sent.has(id)) {
        const signalled = client.workflow.getHandle(workflow).signal(COMMAND, envelope);
        this.sent.set(id, (await signalled.then(() => true, unlessMissing)) ?? false);
      }
      const removed = journal.unlessLocked(() => {
        if (!this.sent.get(id)) this.bounce(project, command);
        journal.removeFromOutbox(id);
      });
      if (removed) this.sent.delete(id);
    }
  }

  private bounce(project: string, command: Command): void {
    const { journal } = this.household;
    const message = 'message' in command && journal.find('message', project, command.message.id);
    const ask = 'ask' in command && journal.find('ask', project, command.ask.token);
    if (message && message.state === 'queued')
      journal.put(project, { kind: 'message', id: message.id, data: { ...message, state: 'undeliverable' } });
    if (ask && ask.state === 'open')
      journal.put(project, { kind: 'ask', id: ask.token, data: { ...ask, state: 'withdrawn' } });
  }

  private async makeRound(): Promise<void> {
    const { root, journal, client, office } = this.household;
    const { id } = root.identity;
    const stuck: Record<string, string> = {};
    const epics = journal.epics().filter(({ state }) => !isClosed(state));
    const nodes = journal.list('node').filter(({ state }) => !hasEnded(state));

    for (const record of [...epics, ...nodes]) {
      const workflowId = 'goal' in record ? epicWorkflowId(id, record.id) : mailboxWorkflowId(id, record.id);
      const handle = client.workflow.getHandle(workflowId);
      const found = await handle.describe().catch(unlessMissing);
      if (!found || found.status.name === 'TERMINATED') await this.writeOff(record);
      else if ((found.raw.pendingWorkflowTask?.attempt ?? 0) >= STUCK_AFTER_TRIES)
        stuck[record.id] = await this.whyStuck(workflowId);
      else if ('goal' in record) {
        const merged = await outsideMerge(root, record);
        if (merged) await handle.signal(COMMAND, merged);
      }
    }
    if (JSON.stringify(stuck) !== JSON.stringify(office.presence.stuck)) office.update({ stuck });
  }

  private async whyStuck(workflowId: string): Promise<string> {
    const { client } = this.household;
    const request = { namespace: client.options.namespace, execution: { workflowId }, maximumPageSize: 50 };
    const { history } = await client.workflowService.getWorkflowExecutionHistoryReverse(request);
    const failure = history?.events?.map((event) => event.workflowTaskFailedEventAttributes?.failure).find(Boolean);
    return failure?.message ?? 'its workflow task keeps timing out';
  }

  /** A workflow that was terminated had no chance to say so, or to stop its agents. */
  private async writeOff(record: EpicRecord | NodeRecord): Promise<void> {
    const { journal, host } = this.household;
    const { id, project } = record;
    const ended = {
      state: 'failed' as const,
      reason: 'Its workflow was terminated, or is gone from the Temporal server.',
    };
    await host.steps.stop({ project, folder: '' });
    journal.unlessLocked(() => {
      const [epic, node] = [journal.find('epic', project, id), journal.find('node', project, id)];
      if (epic && !isClosed(epic.state))
        journal.put(project, { kind: 'epic', id, data: { ...epic, ...ended, next: undefined, busy: false } });
      if (node && !hasEnded(node.state)) {
        journal.put(project, { kind: 'node', id, data: { ...node, ...ended } });
        this.tellParent({ ...node, ...ended });
      }
      for (const message of journal.list('message', project)) this.bounce(project, { type: 'inject', message });
      for (const ask of journal.list('ask', project)) this.bounce(project, { type: 'ask', ask });
    });
  }

  private tellParent({ id, parent, state, reason }: NodeRecord): void {
    if (!parent) return;
    const { root, journal } = this.household;
    const epic = parseTaskNode(parent)?.epic;
    const project = journal.epics().find((each) => each.id === epic)?.project ?? parent;
    const message = newMessage(`${id}-ended`, parent, `Your child ${id} is ${state}. ${reason}`, id, Date.now());
    const envelope = { id: message.id, project, command: { type: 'inject' as const, message } };
    journal.post({ workflow: mailboxWorkflowId(root.identity.id, parent), envelope });
  }

  private async repeat(everyMs: number, chore: () => Promise<void>): Promise<never> {
    for (;;) {
      await sleep(everyMs);
      await chore().catch((error: unknown) => {
        this.household.log.warn('Housekeeping failed, and will be tried again', { error });
      });
    }
  }
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof WorkflowNotFoundError) return undefined;
  throw error;
}
