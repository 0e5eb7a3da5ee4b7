import { condition, workflowInfo } from '@temporalio/workflow';
import { agentFor } from '../../lib/domain/attempt/agent-choice.ts';
import {
  attemptsOf,
  budgetOf,
  type EpicState,
  isLanding,
  NO_STEP,
  type StateView,
} from '../../lib/domain/epic/state.ts';
import { agentWaits, paused, serialTaken, spent, type Update } from '../../lib/domain/epic/transitions.ts';
import type { FleetEvent } from '../../lib/domain/events.ts';
import { architectNode, parseTaskNode, type Revision, taskNode } from '../../lib/domain/ids.ts';
import type { Job } from '../../lib/domain/job.ts';
import type { Message } from '../../lib/domain/messages.ts';
import { agentProfile } from '../../lib/domain/policy.ts';
import { isWaitingOrClosed, type Role } from '../../lib/domain/records.ts';
import { UNCHANGED } from '../../lib/domain/state/json-patch.ts';
import { TaskGraph } from '../../lib/domain/task/task-graph.ts';
import { isSettled, type Task } from '../../lib/domain/task/task.ts';
import { mustGoAlone, requeued } from '../../lib/domain/task/transitions.ts';
import { Memo } from '../../lib/memo.ts';
import type { Report } from '../contract.ts';
import { faultOf } from '../shared/activities.ts';
import { Conversation, type ConversationOptions } from '../shared/conversation.ts';
import { Instance, type InstanceState } from '../shared/instance.ts';
import { ChildWorkflows } from './child-workflows.ts';

/** How far past its limit a history may grow during one long step before no more work is started. */
const HISTORY_SLACK = 4000;
const REMEMBERED_COPIES = 200;

export interface EpicRunState extends EpicState, InstanceState {
  /** From child workflows, until the coordinator has handled them. */
  reports: Report[];
}

/** What a part of the epic is given: the keys of the state that it may read, and the members that it may use. */
export type EpicPart<Keys extends keyof EpicState, Members extends keyof Epic> = {
  readonly state: StateView<'id' | 'policy' | 'base' | 'head' | Keys>;
} & Pick<Epic, 'graph' | 'apply' | 'record' | 'job' | 'newJob' | 'conversation' | Members>;

/** One run of an epic, and the only owner of its state. The steps are in the other files. */
export class Epic extends Instance<EpicRunState> {
  readonly state: StateView = this.data;
  /** The tasks that have changed since the last checkpoint. */
  private readonly changed = new Set(this.data.tasks);
  /** The tasks that have been demoted so often that they go alone. */
  readonly unlucky = new Set(this.data.tasks.filter(mustGoAlone));
  readonly graph = new TaskGraph(this.data.tasks, (task) => this.taskChanged(task), this.data.expectedTimes);
  readonly children = new ChildWorkflows(this, this.data.reports);
  /** Queued changes as they were rebased, so that the barrier lands the very commits that other tasks started on. */
  readonly copies = new Memo<{ revision: Revision; conflicts: string[] }>(REMEMBERED_COPIES);
  /** Counts the changes to the state, and how many of them the coordinator has acted on. */
  private revision = 1;
  private coordinated = 0;
  private isContinuing = false;

  /** Whether the coordinator has acted on all that has happened. */
  get isSteady(): boolean {
    return this.coordinated === this.revision && this.inbox.isEmpty && this.data.reports.length === 0;
  }

  get mayStartWork(): boolean {
    const { phase, pause, amendment, ending, policy } = this.state;
    const isFull = this.isContinuing || workflowInfo().historyLength > policy.historyEvents + HISTORY_SLACK;
    return phase === 'building' && !pause && !amendment && !ending && !isFull;
  }

  /** Every task is done or dropped, and nothing that could add one is pending. */
  get isBuilt(): boolean {
    const { children, queue, unreviewed, replans, amendment } = this.state;
    const pending = children.length + queue.length + unreviewed.length + replans.length;
    return pending === 0 && !amendment && this.graph.finished;
  }

  /** The tasks that have an attempt running, or a change in the queue. */
  get underWay(): Task[] {
    return [...attemptsOf(this.state), ...this.state.queue].map(({ task }) => this.graph.get(task));
  }

  /** Claimable tasks, best first, without those that the architect or a person's commit is about to change. */
  *claimable(assumed?: string[]): Generator<Task> {
    const { replans, requests, children } = this.state;
    const landing = requests.flatMap(({ command }) => (command.type === 'task_land' ? command.task : []));
    const held = [...replans, ...landing, ...children.flatMap((child) => ('task' in child ? child.task : []))];
    for (const task of this.graph.claimable(assumed)) if (!held.includes(task.id)) yield task;
  }

  /** The one way to change the state. It wakes the coordinator. */
  apply<Args extends unknown[]>(transition: (state: StateView, ...args: Args) => Update, ...args: Args): void {
    Object.assign(this.data, transition(this.data, ...args));
    this.revision++;
  }

  override record(event: FleetEvent): void {
    super.record(event);
    this.revision++;
  }

  /** Runs `act` whenever anything has changed, other than by `act` itself. */
  async onEveryChange(act: () => void): Promise<never> {
    for (;;) {
      await condition(() => !this.isSteady);
      act();
      this.coordinated = this.revision;
    }
  }

  override job(folder: string): Job {
    const tokens = budgetOf(this.state);
    return { ...super.job(folder), budget: tokens ? { epic: this.state.id, tokens } : undefined };
  }

  /** A job in a folder that has not been used before. */
  newJob(kind: string): Job {
    this.apply(serialTaken);
    return this.job(`${kind}/${this.state.serial}`);
  }

  nodeOf(task: Pick<Task, 'id'>): string {
    return taskNode(this.state.id, task.id);
  }

  conversation(
    role: Role,
    agent: string,
    job: Job,
    more: Pick<ConversationOptions, 'author' | 'messageQueue'> = {},
  ): Conversation {
    return new Conversation({
      ...{ ...more, job, agent, policy: this.state.policy, identity: { epic: this.state.id } },
      spent: (usage) => this.apply(spent, role, usage),
      fellBack: (fallback) => this.record({ type: 'agent_fallback', ...fallback }),
      waiting: (reason) => this.apply(agentWaits, reason),
    });
  }

  /** Waits between two steps. Only here does the epic continue as new, since here its state says everything. */
  async until(isReady: () => boolean): Promise<void> {
    await condition(() => this.isSteady && !this.state.ending && (this.isLong || isReady()));
    if (!this.isLong) return;
    this.isContinuing = true;
    await this.continueAsNew(() => this.isSteady);
  }

  /** Runs a step. If it meets a fault, the epic pauses. @returns Whether it ran to its end. */
  async pauseOnFault(step: () => Promise<void>): Promise<boolean> {
    try {
      await step();
      return true;
    } catch (error) {
      if (this.state.ending) throw error;
      this.apply(paused, { ...faultOf(error), by: 'fleet' });
      return false;
    }
  }

  /** Runs a step, from its start after each resume, until it has run to its end. */
  async runToEnd(step: () => Promise<void>): Promise<void> {
    do await this.until(() => !this.state.pause);
    while (!(await this.pauseOnFault(step)));
  }

  protected get userCommit(): string {
    return this.state.base.commit;
  }

  /** What was green proves nothing to another build, whose gates may ask for more. */
  protected override checkpoint(): object {
    const tasks = this.data.tasks.map((task) => (this.changed.has(task) ? task : UNCHANGED));
    this.changed.clear();
    return { ...this.data, ...NO_STEP, tasks, green: undefined, coldGreen: undefined };
  }

  protected noticeFor(event: FleetEvent): { epic: string; next?: string } | undefined {
    const { id: epic, announced } = this.state;
    if (event.type === 'permission_needed') return { epic, next: `fleet allow ${epic} ${event.task}` };
    if (event.type === 'epic_state' && isWaitingOrClosed(event.state)) return { epic, next: announced?.next };
    if ('next' in event) return { epic, next: event.next };
    return event.type === 'ask_opened' || event.type === 'pull_request_opened' ? { epic } : undefined;
  }

  protected whyClosed(node: string): string | undefined {
    const task = this.graph.find(parseTaskNode(node)?.task ?? '');
    if (this.state.ending) return `${this.state.id} is ${this.state.ending.state}, so ${node} takes no more messages.`;
    if (this.state.phase === 'framing' && node === architectNode(this.state.id)) return undefined;
    if (!task || this.graph.isFeature(task)) return `No agent works on ${node}.`;
    if (isLanding(this.state, task.id)) return `${node} is landing at this moment, so it takes no more messages.`;
    return isSettled(task) ? `${node} is ${task.state}, so it takes no more messages.` : undefined;
  }

  protected messageArrived(message: Message): boolean {
    const { policy } = this.state;
    const task = this.graph.find(parseTaskNode(message.node)?.task ?? '');
    if (!task) return false;
    const child = this.children.attemptAt(task.id);
    if (child) this.children.forward(child, message);
    else if (task.state === 'in_progress' && task.suspended && !this.mailbox.blockingAsk(message.node))
      this.graph.update(task, requeued(task.suspended));
    return !!child && agentProfile(policy, agentFor(policy, task)).steers;
  }

  private taskChanged(task: Task): void {
    this.journal.put({ kind: 'task', id: task.id, data: task });
    this.changed.add(task);
    if (mustGoAlone(task)) this.unlucky.add(task);
    else this.unlucky.delete(task);
    if (isSettled(task)) this.mailbox.close(this.nodeOf(task));
    this.revision++;
  }
}
