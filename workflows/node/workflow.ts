// A free-standing agent with a charter. It takes a turn at its start and whenever a message wakes it.
import { CancellationScope, condition, getExternalWorkflowHandle, isCancellation, uuid4 } from '@temporalio/workflow';
import { commitMessage } from '../../lib/domain/attempt/commit-message.ts';
import { type Command, type CommandResult, isMailCommand } from '../../lib/domain/commands.ts';
import type { FleetEvent, NodeStateName } from '../../lib/domain/events.ts';
import { mailboxWorkflowId, nodeBranch, type Revision } from '../../lib/domain/ids.ts';
import type { Thread } from '../../lib/domain/job.ts';
import { type Message, newAsk, newMessage, newToken, type Question } from '../../lib/domain/messages.ts';
import { agentProfile } from '../../lib/domain/policy.ts';
import { hasEnded, type NodeRecord } from '../../lib/domain/records.ts';
import { MAX_ASKS } from '../../lib/domain/task/transitions.ts';
import { addUsage, NO_USAGE } from '../../lib/domain/usage.ts';
import { commandSignal, type NodeStart } from '../contract.ts';
import { activities, faultOf, needsUser } from '../shared/activities.ts';
import { Conversation, type EndedTurn } from '../shared/conversation.ts';
import { Instance, type InstanceState, newInstanceState, readInput, type Takeover } from '../shared/instance.ts';
import { labelState } from '../shared/search-attributes.ts';

export interface NodeState extends NodeStart, InstanceState {
  record: NodeRecord;
  thread: Thread;
  /** Its work so far, and how much of that is on its branch. */
  head?: Revision;
  published: string;
  /** A turn that has ended, until its edits are on the branch and its last message has been acted on. */
  finished?: EndedTurn;
  /** Whether it has a reason to take a turn. */
  due: boolean;
  /** Failed turns, and asks that nobody answered, in a row. */
  failures: number;
  unanswered: number;
}

export type SavedNode = NodeStart & Partial<NodeState>;

const MAX_FAILED_TURNS = 3;

export async function node(payload: SavedNode | Takeover<SavedNode> | null): Promise<void> {
  const { saved, ...takeover } = readInput(payload);
  const self = new Node({ ...newNode(saved), ...saved }, takeover);
  try {
    while (!self.hasEnded) {
      await self.waitUntilDue();
      await self.work();
    }
  } catch (error) {
    if (!isCancellation(error)) throw error;
    self.become('failed', 'Its workflow was cancelled.');
  }
  await CancellationScope.nonCancellable(() => self.close());
}

function newNode(start: NodeStart): NodeState {
  const { id, instanceId, agent, parent, policy } = start;
  const record: NodeRecord = {
    id,
    instanceId,
    agent,
    parent: parent?.id ?? null,
    state: 'queued',
    reason: '',
    steers: agentProfile(policy, agent).steers,
    turns: 0,
    spend: NO_USAGE,
    at: new Date().toISOString(),
  };
  return {
    ...start,
    ...newInstanceState(),
    record,
    thread: { steps: 0 },
    published: start.commit,
    due: true,
    failures: 0,
    unanswered: 0,
  };
}

class Node extends Instance<NodeState> {
  private readonly turns = this.job('turns');
  private readonly conversation: Conversation;

  constructor(
    private readonly state: NodeState,
    takeover: Omit<Takeover<NodeState>, 'saved'>,
  ) {
    super(state, takeover);
    const { id, record } = state;
    this.conversation = new Conversation(
      {
        ...state,
        job: this.turns,
        identity: { node: id },
        spent: (usage) => this.update({ spend: addUsage(record.spend, usage) }),
        waiting: (reason) => this.update({ reason }),
        fellBack: (fallback) => this.record({ type: 'agent_fallback', ...fallback }),
        messageQueue: this.mailbox.queueOf(id),
      },
      state.thread,
    );

    this.update({});
    CancellationScope.current().cancelRequested.catch(() =>
      this.background.add(() => activities('Stop').stopJob(this.turns)),
    );
    void CancellationScope.nonCancellable(() => this.handleCommands());
  }

  get hasEnded(): boolean {
    return hasEnded(this.state.record.state);
  }

  async waitUntilDue(): Promise<void> {
    await condition(() => this.state.due || this.isLong);
    if (this.isLong) await this.continueAsNew(() => this.inbox.isEmpty);
  }

  async work(): Promise<void> {
    try {
      this.become('queued');
      const { finished } = this.state;
      const turn = finished ?? (await this.takeTurn());
      this.state.finished = turn;
      await this.publish();
      this.state.finished = undefined;
      this.conclude(turn);
    } catch (error) {
      const { reason, hint } = faultOf(error);
      this.stop('waiting_on_human', [reason, hint, this.howToWake()].filter(Boolean).join('\n'));
    }
    if (!this.state.due)
      await this.background.add(() => activities('Free the workspace').cleanUpWorkspaces(this.turns, this.hasEnded));
  }

  async close(): Promise<void> {
    this.mailbox.close();
    await this.notifyParent();
    await condition(() => this.background.done && this.inbox.isEmpty);
  }

  become(state: NodeStateName, reason = ''): void {
    const { record } = this.state;
    if (record.state === state && record.reason === reason) return;
    this.update({ state, reason });
    this.record({ type: 'node_state', node: record.id, state, reason });
    labelState(state);
  }

  private async takeTurn(): Promise<EndedTurn> {
    const head = (this.state.head ??= await activities('Copy the base').fetchCommit(this.turns, this.state.commit));
    await activities('Wait for a slot').acquireSlot(this.turns);
    this.become('running');
    const { id, charter, record, thread } = this.state;
    const message = commitMessage(`${id}: turn ${record.turns + 1}`, { 'Fleet-Node': id });
    const turn = await this.conversation.turn({
      promptInput: { kind: 'node', charter },
      base: head.commit,
      commitMessage: message,
    });
    if (thread.edits && thread.edits.tree !== head.tree) this.state.head = thread.edits;
    thread.edits = undefined;
    this.update({ turns: record.turns + 1 });
    this.mailbox.forgetDelivered(id);
    return turn;
  }

  private async publish(): Promise<void> {
    const { id, head, published } = this.state;
    if (!head || head.commit === published) return;
    const branch = nodeBranch(id);
    if (await activities(`Save to ${branch}`).publishBranch(this.turns, branch, published, head.commit)) {
      throw needsUser({
        reason: `${branch} has commits that are not the node's, so its edits were not saved there.`,
        hint: `Move yours out of the way: git branch -m ${branch} mine`,
      });
    }
    this.state.published = head.commit;
  }

  private conclude(turn: EndedTurn): void {
    const { state } = this;
    state.failures = turn.kind === 'failed' ? state.failures + 1 : 0;
    if (turn.kind === 'failed') {
      if (state.failures >= MAX_FAILED_TURNS) this.stop('failed', turn.reason);
    } else if (turn.unstored) this.stop('waiting_on_human', `${turn.unstored}\n${this.howToWake()}`);
    else if (turn.marker?.kind === 'done') this.stop('done');
    else if (turn.marker?.kind === 'ask') this.ask(turn.marker);
    else if (this.mailbox.messages(state.id, 'queued').length > 0) this.become('queued');
    else if (turn.marker?.kind === 'blocked') this.stop('waiting_on_human', `${turn.marker.why}\n${this.howToWake()}`);
    else this.stop('idle');
  }

  /** An agent that asks on every turn must not be woken by its own defaults without end. */
  private ask(question: Question): void {
    const asked = ++this.state.unanswered < MAX_ASKS ? question : { ...question, default: undefined };
    this.mailbox.open(newAsk(newToken(uuid4()), this.state.id, asked, true, Date.now()));
    this.stop('waiting_on_human', question.question);
  }

  private stop(state: NodeStateName, reason?: string): void {
    this.state.due = false;
    this.become(state, reason);
  }

  protected get userCommit(): string {
    return this.data.commit;
  }

  protected noticeFor({ type }: FleetEvent): object | undefined {
    return type === 'ask_opened' ? {} : undefined;
  }

  protected whyClosed(): string | undefined {
    const { id, record } = this.state;
    return this.hasEnded ? `${id} is ${record.state}, so it takes no more messages.` : undefined;
  }

  protected messageArrived({ from }: Message): boolean {
    const { state } = this;
    if (from === 'person') state.unanswered = 0;
    if (!state.due && !this.mailbox.blockingAsk(state.id)) {
      state.due = true;
      this.become('queued');
    }
    return this.conversation.steerable;
  }

  private howToWake(): string {
    return `A message wakes it: fleet inject ${this.state.id} TEXT`;
  }

  private async handleCommands(): Promise<never> {
    for (;;) {
      await condition(() => !this.inbox.isEmpty);
      for (const { id, command } of this.inbox.take()) this.inbox.answer(id, this.handleCommand(command));
    }
  }

  private handleCommand(command: Command): CommandResult {
    return isMailCommand(command)
      ? this.mailbox.handleCommand(command)
      : { refused: `${this.state.id} is a node, not an epic.` };
  }

  private async notifyParent(): Promise<void> {
    const { root, id, parent, record, published, commit } = this.state;
    if (!parent) return;
    const edits = published === commit ? 'It changed no file.' : `Its edits are on the branch ${nodeBranch(id)}.`;
    const text = [`Your child ${id} is ${record.state}.`, edits, record.reason].filter(Boolean).join(' ');
    const message = newMessage(`${id}-ended`, parent.id, text, id, Date.now());
    const envelope = { id: message.id, instanceId: parent.instanceId, command: { type: 'inject' as const, message } };
    const handle = getExternalWorkflowHandle(mailboxWorkflowId(root, parent.id));
    if (!(await this.background.add(() => handle.signal(commandSignal('inject'), envelope))))
      this.mailbox.markUndeliverable(message);
  }

  private update(change: Partial<NodeRecord>): void {
    this.journal.put({ kind: 'node', id: this.state.id, data: Object.assign(this.state.record, change) });
  }
}
