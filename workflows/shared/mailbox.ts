// Messages and asks, for tasks and spawned nodes alike.
import { CancellationScope, condition } from '@temporalio/workflow';
import type { CommandResult, MailCommand } from '../../lib/domain/commands.ts';
import type { Answerer, FleetEvent } from '../../lib/domain/events.ts';
import { type Ask, type Message, newMessage, type Tier } from '../../lib/domain/messages.ts';
import type { Row } from '../../lib/domain/records.ts';
import { oneLine } from '../../lib/text/format.ts';
import type { MessageQueue } from './conversation.ts';

export interface MailState {
  messages: Message[];
  asks: Ask[];
}

export const newMail = (): MailState => ({ messages: [], asks: [] });

/** Mail travels in the arguments of turns and of the next run, and one past Temporal's 2 MiB leaves a workflow stuck. */
const MAX_HELD_BYTES = 512 * 1024;
/** Settled asks are kept only to tell a late answer why it is refused. */
const REMEMBERED_ASKS = 200;

export interface MailOwner {
  put(row: Row): void;
  record(event: FleetEvent): void;
  /** Why a node takes no more messages, if it does not. */
  whyClosed(node: string): string | undefined;
  /** Is called for each message that is queued. @returns Whether a running turn may still take it. */
  arrived(message: Message): boolean;
}

export class Mailbox {
  constructor(
    private readonly state: MailState,
    private readonly owner: MailOwner,
  ) {
    // If the run before was terminated, the journal shows these as undeliverable and withdrawn.
    for (const message of state.messages) if (message.state === 'queued') this.update(message, {});
    for (const ask of this.openAsks()) {
      owner.put({ kind: 'ask', id: ask.token, data: ask });
      void this.raceDeadline(ask);
    }
  }

  messages(node: string, state: Message['state']): Message[] {
    return this.state.messages.filter((message) => message.node === node && message.state === state);
  }

  /** A node's messages, as its conversation takes them. */
  queueOf(node: string): MessageQueue {
    return { queued: () => this.messages(node, 'queued'), delivered: (ids, tier) => this.delivered(ids, tier) };
  }

  openAsks(node?: string): Ask[] {
    return this.state.asks.filter((ask) => ask.state === 'open' && (node === undefined || ask.node === node));
  }

  /** The ask that a node's own agent is waiting on. */
  blockingAsk(node: string): Ask | undefined {
    return this.openAsks(node).find(({ blocking }) => blocking);
  }

  handleCommand(command: MailCommand): CommandResult {
    if (command.type === 'ask') return this.open(command.ask, this.whyFull(command.ask));
    if (command.type === 'answer') return this.answer(command.token, command.message);
    return this.enqueue(command.message, this.whyFull(command.message));
  }

  open(ask: Ask, full?: string): CommandResult {
    const closed = this.owner.whyClosed(ask.node) ?? full;
    if (closed) {
      this.owner.put({ kind: 'ask', id: ask.token, data: { ...ask, state: 'withdrawn' } });
      return { refused: closed };
    }
    const { node, token, question } = ask;
    this.state.asks.push(ask);
    this.owner.put({ kind: 'ask', id: token, data: ask });
    this.owner.record({ type: 'ask_opened', node, token, question, default: ask.default });
    void this.raceDeadline(ask);
    return {};
  }

  delivered(ids: string[], tier: Tier): void {
    for (const message of this.state.messages.filter(({ id, state }) => state === 'queued' && ids.includes(id))) {
      this.update(message, { state: 'delivered', tier: tier === 'A' ? tier : message.tier });
      this.owner.record({ type: 'message_delivered', node: message.node, message: message.id, tier: message.tier });
    }
  }

  /** Lets go of what no prompt will show again. The journal keeps it. */
  forgetDelivered(node: string): void {
    const { state } = this;
    state.messages = state.messages.filter((message) => message.node !== node || message.state === 'queued');
  }

  withdrawAsks(node?: string): void {
    for (const ask of this.openAsks(node)) this.settle(ask, 'withdrawn');
  }

  /** Ends one node's mail, or everyone's. Nothing that was queued is dropped in silence. */
  close(node?: string): void {
    const theirs = this.state.messages.filter((message) => node === undefined || message.node === node);
    for (const message of theirs) if (message.state === 'queued') this.markUndeliverable(message);
    if (theirs.length > 0) this.state.messages = this.state.messages.filter((message) => !theirs.includes(message));
    this.withdrawAsks(node);
  }

  markUndeliverable(message: Message): void {
    this.update(message, { state: 'undeliverable' });
    this.owner.record({ type: 'message_undeliverable', node: message.node, message: message.id });
  }

  /** An answer is not held to this, since it may be what lets the agent take its mail. */
  private whyFull(more: Message | Ask): string | undefined {
    const held = new TextEncoder().encode(JSON.stringify([this.state.messages, this.openAsks(), more]));
    if (held.length <= MAX_HELD_BYTES) return undefined;
    return `With this, the mail held for ${more.node} would pass ${MAX_HELD_BYTES >> 10} KiB. Send it once the agent has taken what is there.`;
  }

  private enqueue(message: Message, full?: string): CommandResult {
    const closed = this.owner.whyClosed(message.node) ?? full;
    if (closed) {
      this.markUndeliverable(message);
      return { refused: closed };
    }
    this.state.messages.push(message);
    this.update(message, {});
    return { steering: this.owner.arrived(message) };
  }

  private answer(token: string, message: Message): CommandResult {
    const ask = this.state.asks.find((candidate) => candidate.token === token);
    if (ask?.node !== message.node) return { refused: `${message.node} has no ask with the token ${token}.` };
    // After an outage, this answer and the timer that was due before it can arrive together.
    if (ask.state === 'open' && msLeft(ask) <= 0) this.takeDefault(ask);
    if (ask.state === 'open') return this.resolve(ask, message.from === 'agent' ? 'agent' : 'person', message);
    const why = {
      answered: 'has been answered already',
      defaulted: `took its default at ${ask.deadlineAt}`,
      withdrawn: 'was withdrawn',
    };
    return {
      refused: `The ask ${token} ${why[ask.state]}.`,
      hint: `You can still send an ordinary message: fleet inject ${ask.node} TEXT`,
    };
  }

  private async raceDeadline(ask: Ask): Promise<void> {
    if (ask.deadlineAt === null) return;
    const summary = `Deadline for ${ask.node}: ${oneLine(ask.question, 100)}`;
    const isSettled = (): boolean => ask.state !== 'open';
    await CancellationScope.nonCancellable(() => condition(isSettled, Math.max(1, msLeft(ask)), { summary }));
    if (!isSettled()) this.takeDefault(ask);
  }

  private takeDefault(ask: Ask): void {
    this.resolve(
      ask,
      'default',
      newMessage(`${ask.token}-default`, ask.node, ask.default ?? '', 'default', Date.now()),
    );
  }

  private resolve(ask: Ask, by: Answerer, message: Message): CommandResult {
    const { node, token, question } = ask;
    this.settle(ask, by === 'default' ? 'defaulted' : 'answered');
    this.owner.record({ type: 'ask_answered', node, token, question, answer: message.text, by });
    return this.enqueue({ ...message, answers: question });
  }

  private settle(ask: Ask, state: Ask['state']): void {
    ask.state = state;
    this.owner.put({ kind: 'ask', id: ask.token, data: ask });
    const settled = this.state.asks.filter((other) => other !== ask && other.state !== 'open');
    const stub = { ...ask, question: '', default: null };
    this.state.asks = [...this.openAsks(), ...[...settled, stub].slice(-REMEMBERED_ASKS)];
  }

  private update(message: Message, change: Partial<Message>): void {
    this.owner.put({ kind: 'message', id: message.id, data: Object.assign(message, change) });
  }
}

const msLeft = ({ deadlineAt }: Ask): number => (deadlineAt === null ? Infinity : Date.parse(deadlineAt) - Date.now());
