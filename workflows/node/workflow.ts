// A free-standing agent with a charter. It takes a turn at its start and whenever a message wakes it.
import {
  CancellationScope,
  condition,
  continueAsNew,
  getExternalWorkflowHandle,
  isCancellation,
  uuid4,
  workflowInfo,
} from '@temporalio/workflow';
import type { Command, CommandResult } from '../../lib/domain/commands.ts';
import { commitMessage } from '../../lib/domain/attempt/commit-message.ts';
import type { FleetEvent } from '../../lib/domain/events.ts';
import { mailboxWorkflowId, nodeBranch, type Revision } from '../../lib/domain/ids.ts';
import type { Job, Thread } from '../../lib/domain/job.ts';
import { newAsk, newMessage, newToken, type Question } from '../../lib/domain/messages.ts';
import { agentProfile } from '../../lib/domain/policy.ts';
import { hasEnded, type NodeRecord, type NodeStateName } from '../../lib/domain/records.ts';
import { MAX_ASKS } from '../../lib/domain/task/transitions.ts';
import { addUsage, NO_USAGE } from '../../lib/domain/usage.ts';
import { commandSignal, type NodeStart } from '../contract.ts';
import { keepCheckpoints } from '../shared/checkpoint.ts';
import { BackgroundTasks } from '../shared/background-tasks.ts';
import { Conversation, type EndedTurn } from '../shared/conversation.ts';
import { CommandInbox, type InboxState, newInbox } from '../shared/command-inbox.ts';
import { supervisorActivities, faultOf, needsUser, signed } from '../shared/activities.ts';
import { labelState } from '../shared/search-attributes.ts';
import { Mailbox, type MailState, newMail } from '../shared/mailbox.ts';
import { Mirror, type MirrorState, newMirror } from '../shared/journal.ts';
import { redeliver, showOpenMail, type Takeover } from '../shared/takeover.ts';

export interface NodeState extends NodeStart {
  record: NodeRecord;
  thread: Thread;
  /** Its work so far, and how much of that is on its branch. */
  head?: Revision;
  published: string;
  /** A turn that has ended, until its edits are on the branch and its last words have been acted on. */
  finished?: EndedTurn;
  /** Whether it has a reason to take a turn. */
  due: boolean;
  /** Failed turns, and asks that nobody answered, in a row. */
  failures: number;
  unanswered: number;
  inbox: InboxState;
  mail: MailState;
  mirror: MirrorState;
}

export type SavedNode = NodeStart & Partial<NodeState>;

const MAX_FAILED_TURNS = 3;

export async function node(input: SavedNode | Takeover<SavedNode> | null): Promise<void> {
  const start = signed(input);
  const known = 'saved' in start ? start.saved : start;
  const self = new Node({ ...newNode(known), ...known });
  if ('saved' in start) self.takeOver(start);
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
  const parts = { inbox: newInbox(), mail: newMail(), mirror: newMirror() };
  return {
    ...start,
    ...parts,
    record,
    thread: { steps: 0 },
    published: start.commit,
    due: true,
    failures: 0,
    unanswered: 0,
  };
}

class Node {
  private readonly job: Job;
  private readonly background = new BackgroundTasks();
  private readonly mirror: Mirror;
  private readonly inbox: CommandInbox;
  private readonly mailbox: Mailbox;
  private readonly conversation: Conversation;

  constructor(private readonly state: NodeState) {
    const { id, instanceId, settings, commit, record } = state;
    this.job = { instanceId, settings, userCommit: commit, folder: 'turns' };
    this.mirror = new Mirror(instanceId, state.mirror);
    this.inbox = new CommandInbox(instanceId, state.inbox, this.mirror);
    this.mailbox = new Mailbox(state.mail, {
      put: (row) => this.mirror.put(row),
      record: (event) => this.record(event),
      whyClosed: () => (this.hasEnded ? `${id} is ${record.state}, so it takes no more messages.` : undefined),
      arrived: ({ from }) => this.wake(from),
    });
    this.conversation = new Conversation(
      {
        ...state,
        job: this.job,
        identity: { node: id },
        spent: (usage) => this.update({ spend: addUsage(record.spend, usage) }),
        waiting: (reason) => this.update({ reason }),
        fellBack: (fallback) => this.record({ type: 'agent_fallback', ...fallback }),
        post: {
          queued: () => this.mailbox.messages(id, 'queued'),
          delivered: (messages, tier) => this.mailbox.delivered(messages, tier),
        },
      },
      state.thread,
    );

    this.update({});
    keepCheckpoints(() => ({ ...state, mirror: this.mirror.checkpoint() }));
    CancellationScope.current().cancelRequested.catch(() =>
      this.background.add(() => supervisorActivities('Stop').stopJob(this.job)),
    );
    void CancellationScope.nonCancellable(() =>
      Promise.all([this.mirror.run(() => this.inbox.isEmpty), this.listen()]),
    );
  }

  get hasEnded(): boolean {
    return hasEnded(this.state.record.state);
  }

  takeOver(takeover: Takeover<SavedNode>): void {
    showOpenMail(this.state.mail, this.mirror);
    redeliver(takeover, this.inbox);
  }

  async waitUntilDue(): Promise<void> {
    const { state } = this;
    const isLong = (): boolean => workflowInfo().historyLength > state.policy.historyEvents;
    await condition(() => state.due || isLong());
    if (!isLong()) return;
    await condition(() => this.background.done);
    this.mirror.seal();
    await continueAsNew<typeof node>(state);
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
      this.rest('waiting_on_human', [reason, hint, this.howToWake()].filter(Boolean).join('\n'));
    }
    if (!this.state.due)
      await this.background.add(() =>
        supervisorActivities('Free the workspace').cleanUpWorkspaces(this.job, this.hasEnded),
      );
  }

  async close(): Promise<void> {
    this.mailbox.close();
    await this.tellParent();
    await condition(() => this.background.done && this.inbox.isEmpty && this.mirror.caughtUp);
  }

  become(state: NodeStateName, reason = ''): void {
    const { record } = this.state;
    if (record.state === state && record.reason === reason) return;
    this.update({ state, reason });
    this.record({ type: 'node_state', node: record.id, state, reason });
    labelState(state);
  }

  private async takeTurn(): Promise<EndedTurn> {
    const head = (this.state.head ??= await supervisorActivities('Copy the base').fetchCommit(
      this.job,
      this.state.commit,
    ));
    await supervisorActivities('Wait for a place').acquireSlot(this.job);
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
    if (await supervisorActivities(`Save to ${branch}`).publishBranch(this.job, branch, published, head.commit)) {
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
      if (state.failures >= MAX_FAILED_TURNS) this.rest('failed', turn.reason);
    } else if (turn.unstored) this.rest('waiting_on_human', `${turn.unstored}\n${this.howToWake()}`);
    else if (turn.marker?.kind === 'done') this.rest('done');
    else if (turn.marker?.kind === 'ask') this.ask(turn.marker);
    else if (this.mailbox.messages(state.id, 'queued').length > 0) this.become('queued');
    else if (turn.marker?.kind === 'blocked') this.rest('waiting_on_human', `${turn.marker.why}\n${this.howToWake()}`);
    else this.rest('idle');
  }

  /** An agent that asks on every turn must not feed on its own defaults for good. */
  private ask(question: Question): void {
    const asked = ++this.state.unanswered < MAX_ASKS ? question : { ...question, default: undefined };
    this.mailbox.open(newAsk(newToken(uuid4()), this.state.id, asked, true, Date.now()));
    this.rest('waiting_on_human', question.question);
  }

  private rest(state: NodeStateName, reason?: string): void {
    this.state.due = false;
    this.become(state, reason);
  }

  private wake(from: string): boolean {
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

  private async listen(): Promise<never> {
    for (;;) {
      await condition(() => !this.inbox.isEmpty);
      for (const { id, command } of this.inbox.take()) this.inbox.answer(id, this.obey(command));
    }
  }

  private obey(command: Command): CommandResult {
    const isMail = command.type === 'inject' || command.type === 'answer' || command.type === 'ask';
    return isMail ? this.mailbox.handleCommand(command) : { refused: `${this.state.id} is a node, not an epic.` };
  }

  private async tellParent(): Promise<void> {
    const { root, id, parent, record, published, commit } = this.state;
    if (!parent) return;
    const edits = published === commit ? 'It changed no file.' : `Its edits are on the branch ${nodeBranch(id)}.`;
    const text = [`Your child ${id} is ${record.state}.`, edits, record.reason].filter(Boolean).join(' ');
    const message = newMessage(`${id}-ended`, parent.id, text, id, Date.now());
    const envelope = { id: message.id, instanceId: parent.instanceId, command: { type: 'inject' as const, message } };
    const handle = getExternalWorkflowHandle(mailboxWorkflowId(root, parent.id));
    if (!(await this.background.add(() => handle.signal(commandSignal, envelope)))) this.mailbox.bounce(message);
  }

  private update(change: Partial<NodeRecord>): void {
    this.mirror.put({ kind: 'node', id: this.state.id, data: Object.assign(this.state.record, change) });
  }

  private record(event: FleetEvent): void {
    const notice = this.mirror.record(event);
    if (event.type !== 'ask_opened' || !this.state.policy.has.notify) return;
    const step = { ...this.job, folder: 'notices', name: String(notice.seq) };
    void this.background.add(() => supervisorActivities('Notify').sendNotification(step, notice));
  }
}
