// Turns with one agent. Every role goes through here, so all get the same patience with outages and usage limits.
import { CancellationScope, CancelledFailure, condition, sleep } from '@temporalio/workflow';
import type { Ending, TurnRequest, TurnResult } from '../../activities/turns/request.ts';
import { type Brief, stepOf } from '../../lib/core/brief.ts';
import type { BlobId } from '../../lib/core/ids.ts';
import type { Job, Step, Thread } from '../../lib/core/job.ts';
import type { Message, Tier } from '../../lib/core/mail.ts';
import { agentProfile, type Policy } from '../../lib/core/policy.ts';
import type { Reading } from '../../lib/core/reviews.ts';
import type { Usage } from '../../lib/core/usage.ts';
import { faultOf, halt, MAX_FAULTS, onHost } from './effects.ts';

export interface Setting {
  job: Job;
  /** The host's queue. Without one, turns run at home. */
  queue?: string;
  policy: Policy;
  agent: string;
  model?: string;
  identity: TurnRequest['identity'];
  spent(usage: Usage): void;
  /** Hears why no turn can run for a while, and an empty reason when that is over. */
  waiting?(reason: string): void;
  post?: Post;
}

export interface Post {
  queued(): Message[];
  delivered(messages: string[], tier: Tier): void;
}

export type Assignment = Pick<TurnRequest, 'brief' | 'base' | 'commitMessage' | 'correction'>;

export type Turn = Extract<Ending, { kind: 'finished' | 'failed' }> & Pick<TurnResult, 'unstored'>;

const MAX_CORRECTIONS = 2;

export class Conversation {
  /** Whether a turn is under way that a new message would be steered into. */
  steerable = false;

  constructor(
    private readonly setting: Setting,
    readonly thread: Thread = { steps: 0 },
  ) {}

  nextStep(name: string): Step {
    return { ...this.setting.job, name: `${++this.thread.steps}-${name}` };
  }

  /** Takes a turn to the agent's own end. Throws a fault if that needs a person. */
  async turn(assignment: Assignment): Promise<Turn> {
    const { setting, thread } = this;
    for (let faults = 0; ;) {
      const messages = setting.post?.queued() ?? [];
      const { end, unstored, ...result } = await this.run(assignment, messages);
      const ended = end.kind === 'finished' || end.kind === 'failed';
      thread.session = result.session ?? thread.session;
      // Half a turn's edits make sense only to a session that remembers making them.
      if (ended || result.session) thread.edits = result.edits ?? thread.edits;

      if (end.kind === 'finished') {
        thread.briefed = true;
        this.deliver(messages, 'B');
      }
      if (ended) return { ...end, unstored };
      if (end.kind === 'stopped' || CancellationScope.current().consideredCancelled)
        throw new CancelledFailure('stopped');
      if (end.kind === 'broken') throw halt(end);
      if (end.kind === 'limited' && end.resetsAt > Date.now()) {
        const until = new Date(end.resetsAt).toISOString();
        await this.wait(end.resetsAt - Date.now(), `${setting.agent} has reached its usage limit, until ${until}`);
        continue;
      }
      const cause = end.kind === 'fault' ? end.reason : 'Its usage limit did not reset when it should have.';
      if (++faults === MAX_FAULTS) throw halt({ reason: `${setting.agent} had ${faults} faults in a row. ${cause}` });
      await this.wait(setting.policy.faultDelayMs * 2 ** (faults - 1), `${setting.agent} had a passing fault`);
    }
  }

  /** Gets a structured answer from a turn that can only read. An invalid one goes back with what is wrong with it. */
  async consult<T>(brief: Brief, base: string, read: (message: BlobId) => Promise<Reading<T>>): Promise<Reading<T>> {
    let correction: Assignment['correction'];
    for (let corrections = 0; ; corrections++) {
      const turn = await this.turn({ brief, base, correction });
      if (turn.kind === 'failed') return { ok: false, error: turn.reason };
      const reading = await read(turn.message);
      if (reading.ok) return reading;
      if (corrections === MAX_CORRECTIONS) return { ok: false, error: `It gave no valid answer. ${reading.error}` };
      correction = { error: reading.error, answer: turn.message };
    }
  }

  /** Only the host ends a turn, when it is told to stop the job. So this always learns what the turn cost. */
  private async run(assignment: Assignment, messages: Message[]): Promise<TurnResult> {
    const { queue, agent, model, identity, policy, post } = this.setting;
    const { session, briefed, edits } = this.thread;
    const kind = stepOf(assignment.brief);
    const step = this.nextStep(kind);
    const request = { ...assignment, step, agent, model, identity, session, briefed, edits: edits?.commit, messages };
    const summary = `${identity.task ?? identity.node ?? identity.epic}: ${kind} by ${agent}`;

    const result = await CancellationScope.nonCancellable(async () => {
      const turn = onHost(queue, summary).turn(request);
      if (post && agentProfile(policy, agent).steers) await this.steerInto(turn, step, post, messages);
      return turn;
    });
    this.setting.spent(result.usage);
    if (result.steered.length > 0) post?.delivered(result.steered, 'A');
    return result;
  }

  private async steerInto(turn: Promise<unknown>, step: Step, post: Post, given: Message[]): Promise<void> {
    const offered = new Set(given.map(({ id }) => id));
    const fresh = (): Message | undefined => post.queued().find(({ id }) => !offered.has(id));
    const end = (): boolean => (this.steerable = false);
    this.steerable = true;
    turn.then(end, end);
    for (;;) {
      await condition(() => !this.steerable || fresh() !== undefined);
      const message = fresh();
      if (!this.steerable || !message) return;
      offered.add(message.id);
      // If this fails, the message stays queued for the next turn.
      onHost(this.setting.queue, `${message.node}: steer`)
        .steer(step, message)
        .then((seen) => seen && this.deliver([message], 'A'), faultOf);
    }
  }

  private deliver(messages: Message[], tier: Tier): void {
    const ids = messages.map(({ id }) => id);
    if (ids.length > 0) this.setting.post?.delivered(ids, tier);
  }

  private async wait(ms: number, reason: string): Promise<void> {
    this.setting.waiting?.(reason);
    await sleep(ms, { summary: reason });
    this.setting.waiting?.('');
  }
}
