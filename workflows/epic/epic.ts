import { condition, continueAsNew, workflowInfo } from '@temporalio/workflow';
import { TaskGraph } from '../../lib/domain/task/task-graph.ts';
import type { CommandResult } from '../../lib/domain/commands.ts';
import type { FleetEvent } from '../../lib/domain/events.ts';
import { parseTaskNode, taskNode } from '../../lib/domain/ids.ts';
import type { Job } from '../../lib/domain/job.ts';
import type { Message } from '../../lib/domain/messages.ts';
import { agentProfile } from '../../lib/domain/policy.ts';
import { isWaitingOrClosed, type Role } from '../../lib/domain/records.ts';
import { isSettled, type Task } from '../../lib/domain/task/task.ts';
import { agentFor } from '../../lib/domain/attempt/agent-choice.ts';
import { addUsage, NO_USAGE, type Usage } from '../../lib/domain/usage.ts';
import { BackgroundTasks } from '../shared/background-tasks.ts';
import { Conversation } from '../shared/conversation.ts';
import { CommandInbox } from '../shared/command-inbox.ts';
import { supervisorActivities, faultOf } from '../shared/activities.ts';
import { Mailbox } from '../shared/mailbox.ts';
import { Mirror } from '../shared/journal.ts';
import { ChildWorkflows } from './child-workflows.ts';
import { attemptsOf, budgetOf, type QueuedChange, type EpicState, isLanding, type Pause } from './state.ts';

/** How far past its limit a history may grow during one long step before no more work is started. */
const HISTORY_SLACK = 4000;

/** One run of an epic: its state, the parts that guard it, and the ways to wait. The steps are in the other files. */
export class Epic {
  readonly graph: TaskGraph;
  readonly background = new BackgroundTasks();
  readonly mirror: Mirror;
  readonly inbox: CommandInbox;
  readonly mailbox: Mailbox;
  readonly childWorkflows: ChildWorkflows;
  /** Something has changed that the coordinator has not seen. */
  stirred = true;
  /** The changes that the barrier has in hand. */
  atBarrier: QueuedChange[] = [];
  /** What the epic's own agents wait for, such as a usage limit. */
  waitingFor = '';
  /** The main flow waits in the middle of a step, and can serve no request. */
  stuck = false;
  private rollingOver = false;

  constructor(readonly state: EpicState) {
    this.mirror = new Mirror(state.instanceId, state.mirror);
    this.inbox = new CommandInbox(state.instanceId, state.inbox, this.mirror);
    this.graph = new TaskGraph(state.tasks, (task) => this.taskChanged(task));
    this.childWorkflows = new ChildWorkflows(state, this.background);
    this.mailbox = new Mailbox(state.mail, {
      put: (row) => this.mirror.put(row),
      record: (event) => this.record(event),
      whyClosed: (node) => this.whyClosed(node),
      arrived: (message) => this.forward(message),
    });
    // Each run's history is then enough to rebuild the board from.
    for (const data of state.tasks) this.mirror.put({ kind: 'task', id: data.id, data });
  }

  get mayStartWork(): boolean {
    const { phase, pause, ending, policy } = this.state;
    const crowded = this.rollingOver || workflowInfo().historyLength > policy.historyEvents + HISTORY_SLACK;
    return phase === 'building' && !pause && !ending && !crowded;
  }

  /** Whether it is time to continue as new. */
  get isLong(): boolean {
    return workflowInfo().historyLength > this.state.policy.historyEvents;
  }

  /** Every task is done or dropped, and nothing that could add one is pending. */
  get isBuilt(): boolean {
    const { children, queue, unreviewed, replans } = this.state;
    return children.length + queue.length + unreviewed.length + replans.length === 0 && this.graph.finished;
  }

  /** The tasks that have an attempt running, or a change in the queue. */
  get underWay(): Task[] {
    return [...attemptsOf(this.state), ...this.state.queue].map(({ task }) => this.graph.get(task));
  }

  /** Claimable tasks, best first, without those that the architect or a person's commit is about to change. */
  *claimable(): Generator<Task> {
    const { replans, requests, children } = this.state;
    const landing = requests.flatMap(({ command }) => (command.type === 'task_land' ? command.task : []));
    const held = [...replans, ...landing, ...children.flatMap((child) => ('task' in child ? child.task : []))];
    for (const task of this.graph.claimable()) if (!held.includes(task.id)) yield task;
  }

  job(folder: string): Job {
    const { id, instanceId, settings, base } = this.state;
    const tokens = budgetOf(this.state);
    return { instanceId, settings, userCommit: base.commit, folder, budget: tokens ? { epic: id, tokens } : undefined };
  }

  /** A job in a folder that has not been used before. */
  newJob(kind: string): Job {
    return this.job(`${kind}/${++this.state.serial}`);
  }

  nodeOf(task: Pick<Task, 'id'>): string {
    return taskNode(this.state.id, task.id);
  }

  conversation(role: Role, agent: string, job: Job, author?: string): Conversation {
    return new Conversation({
      job,
      agent,
      author,
      policy: this.state.policy,
      identity: { epic: this.state.id },
      spent: (usage) => this.spend(role, usage),
      fellBack: (fallback) => this.record({ type: 'agent_fallback', ...fallback }),
      waiting: (reason) => {
        this.waitingFor = reason;
        this.stirred = true;
      },
    });
  }

  set(change: Partial<EpicState>): void {
    Object.assign(this.state, change);
    this.stirred = true;
  }

  spend(role: Role, usage: Usage): void {
    const { spend } = this.state;
    this.set({ spend: { ...spend, [role]: addUsage(spend[role] ?? NO_USAGE, usage) } });
  }

  record(event: FleetEvent): void {
    const { id, policy, announced } = this.state;
    const recorded = this.mirror.record(event);
    this.stirred = true;
    const asks = event.type === 'ask_opened' || event.type === 'permission_needed';
    const callsForPerson = asks || (event.type === 'epic_state' && isWaitingOrClosed(event.state));
    if (!callsForPerson || !policy.has.notify) return;
    const step = { ...this.job('notices'), name: String(recorded.seq) };
    const allow = event.type === 'permission_needed' ? `fleet allow ${id} ${event.task}` : undefined;
    const notice = { ...recorded, epic: id, next: event.type === 'epic_state' ? announced?.next : allow };
    void this.background.add(() => supervisorActivities('Notify').sendNotification(step, notice));
  }

  answer(command: string, outcome: CommandResult): void {
    this.inbox.answer(command, outcome);
    this.stirred = true;
  }

  /** Takes a task's change out of the queue, and out of the barrier's hands. */
  dequeue(task: string): void {
    this.atBarrier = this.atBarrier.filter((other) => other.task !== task);
    this.set({ queue: this.state.queue.filter((other) => other.task !== task) });
  }

  /** The first fault is the one that a person needs to see. */
  pause(pause: Pause): void {
    if (this.state.pause?.by !== 'fleet') this.set({ pause });
  }

  /** Waits between two steps. Only here does the epic continue as new, since here its state says everything. */
  async until(isReady: () => boolean): Promise<void> {
    this.stirred = true;
    await condition(() => !this.stirred && !this.state.ending && (this.isLong || isReady()));
    if (!this.isLong) return;
    this.rollingOver = true;
    await condition(() => this.background.done && !this.stirred);
    this.mirror.seal();
    await continueAsNew(this.state);
  }

  /** Runs a step. If it meets a fault, the epic pauses. @returns Whether it ran to its end. */
  async guard(step: () => Promise<void>): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (error) {
      if (this.state.ending) throw error;
      this.pause({ ...faultOf(error), by: 'fleet' });
      return false;
    }
  }

  /** Runs a step, from its start after each resume, until it has run to its end. */
  async persist(step: () => Promise<void>): Promise<void> {
    do await this.until(() => !this.state.pause);
    while (!(await this.guard(step)));
  }

  private taskChanged(task: Task): void {
    this.mirror.put({ kind: 'task', id: task.id, data: task });
    if (isSettled(task)) this.mailbox.close(this.nodeOf(task));
    this.stirred = true;
  }

  private whyClosed(node: string): string | undefined {
    const task = this.graph.find(parseTaskNode(node)?.task ?? '');
    if (this.state.ending) return `${this.state.id} is ${this.state.ending.state}, so ${node} takes no more messages.`;
    if (!task || this.graph.isFeature(task)) return `No agent works on ${node}.`;
    if (isLanding(this.state, task.id)) return `${node} is landing at this moment, so it takes no more messages.`;
    return isSettled(task) ? `${node} is ${task.state}, so it takes no more messages.` : undefined;
  }

  private forward(message: Message): boolean {
    const { policy } = this.state;
    const task = this.graph.get(parseTaskNode(message.node)?.task ?? '');
    const child = this.childWorkflows.attemptAt(task.id);
    if (child) this.childWorkflows.forward(child, message);
    else if (task.state === 'in_progress' && task.suspended && !this.mailbox.blockingAsk(message.node)) {
      this.graph.update(task, { state: 'ready', reason: '', permission: undefined });
    }
    this.stirred = true;
    return !!child && agentProfile(policy, agentFor(policy, task)).steers;
  }
}
