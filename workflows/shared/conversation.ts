// Turns with one agent. Every role goes through here, so all get the same patience with outages and usage limits.
import { CancellationScope, CancelledFailure, condition, sleep } from '@temporalio/workflow';
import type { CheckedTurn } from '../../activities/agent.ts';
import type { ScopeRules } from '../../activities/scope.ts';
import type { Effort, TurnOutcome, TurnRequest } from '../../lib/agents/turn/request.ts';
import { withFallbacks, withReviewFallbacks } from '../../lib/domain/attempt/agent-choice.ts';
import type { Parsed } from '../../lib/domain/epic/reviews.ts';
import type { BlobId } from '../../lib/domain/ids.ts';
import type { Job, Step, Thread } from '../../lib/domain/job.ts';
import type { Message, Question, Tier } from '../../lib/domain/messages.ts';
import { agentProfile, type Policy } from '../../lib/domain/policy.ts';
import { isReview, type PromptInput, stepOf } from '../../lib/domain/prompt-input.ts';
import type { Usage } from '../../lib/domain/usage.ts';
import type { Fallback } from '../contract.ts';
import { activitiesOn, faultOf, needsUser } from './activities.ts';
import { Backoff, type Unavailable } from './backoff.ts';

export interface ConversationOptions {
  job: Job;
  /** A runner's queue. Without one, turns run on the supervisor. */
  queue?: string;
  policy: Policy;
  agent: string;
  model?: string;
  /** The agent whose work this one judges, and which therefore never stands in for it. */
  author?: string;
  identity: TurnRequest['identity'];
  spent(usage: Usage): void;
  /** Is called with why no turn can run for a while, and with an empty reason when that is over. */
  waiting?(reason: string): void;
  fellBack?(fallback: Fallback): void;
  messageQueue?: MessageQueue;
}

export interface MessageQueue {
  queued(): Message[];
  delivered(messages: string[], tier: Tier): void;
}

export interface TurnInput extends Pick<
  TurnRequest,
  'promptInput' | 'base' | 'commitMessage' | 'correction' | 'followUp'
> {
  /** Which repair round it is. */
  repair?: number;
  rules?: ScopeRules;
}

export type EndedTurn = Extract<TurnOutcome, { kind: 'finished' | 'failed' }> & Pick<CheckedTurn, 'unstored' | 'scope'>;

const MAX_CORRECTIONS = 2;

export class Conversation {
  /** Whether a turn is under way that a new message would be steered into. */
  steerable = false;

  constructor(
    private readonly options: ConversationOptions,
    readonly thread: Thread = { steps: 0 },
  ) {}

  nextStep(name: string): Step {
    return { ...this.options.job, name: `${++this.thread.steps}-${name}` };
  }

  /** Takes a turn to the agent's own end, or its fallback's. Throws a fault if that needs a person. */
  async turn(input: TurnInput): Promise<EndedTurn> {
    const { agent, author, policy } = this.options;
    const candidates = (isReview(input.promptInput) ? withReviewFallbacks : withFallbacks)(policy, agent);
    const fallbacks = candidates.filter((name) => name !== agent && name !== author);
    const used = { steps: 0, ms: 0 };
    const backoff = new Backoff(agent, policy.faultDelayMs);
    for (;;) {
      const end = await this.resume(this.thread.pending?.agent ?? agent, input, used);
      if (end.kind === 'finished' || end.kind === 'failed') return end;
      if (end.kind === 'broken') throw needsUser(end);
      const { ms, reason } = backoff.after(end);

      let wait = ms;
      for (const fallback of end.kind === 'limited' || end.outage ? fallbacks : []) {
        const instead = await this.resume(fallback, input, used);
        if (instead.kind === 'finished' || instead.kind === 'failed') {
          this.options.fellBack?.({ agent, fallback, reason });
          return instead;
        }
        wait = Math.min(wait, backoff.untilRetryOf(instead));
      }
      await this.wait(wait, reason);
    }
  }

  /** Gets a structured answer from a turn whose edits are not kept. An invalid one goes back with what is wrong with it. */
  async consult<T>(
    promptInput: PromptInput,
    base: string,
    read: (message: BlobId) => Promise<Parsed<T>>,
  ): Promise<Parsed<T> & { question?: Question }> {
    let correction: TurnInput['correction'];
    for (let corrections = 0; ; corrections++) {
      const turn = await this.turn({ promptInput, base, correction });
      if (turn.kind === 'failed') return { ok: false, error: turn.reason };
      const reading = await read(turn.message);
      if (reading.ok) return reading;
      const mayAsk = promptInput.kind === 'frame' && promptInput.mayAsk;
      if (mayAsk && turn.marker?.kind === 'ask') return { ...reading, question: turn.marker };
      if (corrections === MAX_CORRECTIONS) return { ok: false, error: `It gave no valid answer. ${reading.error}` };
      correction = { error: reading.error, answer: turn.message };
    }
  }

  /** Runs an agent once, from where the thread stands, and moves the thread on. */
  private async resume(agent: string, input: TurnInput, used: Effort): Promise<EndedTurn | Unavailable> {
    const { options, thread } = this;
    // A turn that a takeover asks for again may have ended already, without reading what was sent since.
    const messages = (options.messageQueue?.queued() ?? []).filter(
      ({ id }) => thread.pending?.messages.includes(id) ?? true,
    );
    thread.pending = { step: thread.steps + 1, messages: messages.map(({ id }) => id), agent };
    const ownsSession = agent === (thread.agent ?? options.agent);
    const session = ownsSession ? { session: thread.session, briefed: thread.briefed } : {};
    const { end, unstored, scope, effort, ...result } = await this.run(agent, {
      ...input,
      ...session,
      used,
      messages,
    }).finally(() => (thread.pending = undefined));

    const ended = end.kind === 'finished' || end.kind === 'failed';
    const worked = !!effort && effort.steps > 0;
    if (ownsSession || ended || worked) {
      Object.assign(thread, { agent, session: result.session ?? session.session, briefed: session.briefed });
      // Half a turn's edits make sense only to a session that remembers making them.
      if (ended || result.session) thread.edits = result.edits ?? thread.edits;
    }
    if (worked) Object.assign(used, { steps: used.steps + effort.steps, ms: used.ms + effort.ms });
    if (end.kind === 'finished') {
      Object.assign(thread, { briefed: true, summary: result.summary });
      this.deliver(messages, 'B');
    }
    if (ended) return { ...end, unstored, scope };
    if (end.kind === 'stopped' || CancellationScope.current().consideredCancelled)
      throw new CancelledFailure('stopped');
    return end;
  }

  /** Only the worker ends a turn, when it is told to stop the job. So this always learns what the turn cost. */
  private async run(
    agent: string,
    { repair, rules, ...given }: TurnInput & Pick<TurnRequest, 'session' | 'briefed' | 'used' | 'messages'>,
  ): Promise<CheckedTurn> {
    const { queue, identity, policy, messageQueue } = this.options;
    const { edits, sessionFolder } = this.thread;
    const kind = stepOf(given.promptInput);
    const step = this.nextStep(kind);
    const request: TurnRequest = {
      ...{ ...given, step, agent, sessionFolder, edits: edits?.commit, summary: this.thread.summary },
      model: agent === this.options.agent ? this.options.model : undefined,
      identity: { ...identity, repair },
    };
    const { messages } = request;
    const summary = `${identity.task ?? identity.node ?? identity.epic}: ${repair ? `repair ${repair}` : kind} by ${agent}`;

    const result = await CancellationScope.nonCancellable(async () => {
      const turn = activitiesOn(queue, summary).runAgentTurn(request, rules);
      if (messageQueue && agentProfile(policy, agent).steers) await this.steerInto(turn, step, messageQueue, messages);
      return turn;
    });
    this.options.spent(result.usage);
    if (result.steered.length > 0) messageQueue?.delivered(result.steered, 'A');
    return result;
  }

  private async steerInto(
    turn: Promise<unknown>,
    step: Step,
    messageQueue: MessageQueue,
    given: Message[],
  ): Promise<void> {
    const offered = new Set(given.map(({ id }) => id));
    const fresh = (): Message | undefined => messageQueue.queued().find(({ id }) => !offered.has(id));
    const end = (): boolean => (this.steerable = false);
    this.steerable = true;
    turn.then(end, end);
    for (;;) {
      await condition(() => !this.steerable || fresh() !== undefined);
      const message = fresh();
      if (!this.steerable || !message) return;
      offered.add(message.id);
      // If this fails, the message stays queued for the next turn.
      activitiesOn(this.options.queue, `${message.node}: steer`)
        .steerAgent(step, message)
        .then((seen) => seen && this.deliver([message], 'A'), faultOf);
    }
  }

  private deliver(messages: Message[], tier: Tier): void {
    const ids = messages.map(({ id }) => id);
    if (ids.length > 0) this.options.messageQueue?.delivered(ids, tier);
  }

  private async wait(ms: number, reason: string): Promise<void> {
    this.options.waiting?.(reason);
    await sleep(ms, { summary: reason });
    this.options.waiting?.('');
  }
}
