// One attempt at a task: the agent edits, then the gates judge its commit, in order, up to the first red.
import { setHandler } from '@temporalio/workflow';
import type { FixResult, GateResult } from '../activities/gates/gates.ts';
import type { HostActivities } from '../activities/index.ts';
import { taskCommitMessage } from '../lib/core/commit-message.ts';
import type { Span } from '../lib/core/events.ts';
import { type Revision, taskNode } from '../lib/core/ids.ts';
import type { Message } from '../lib/core/mail.ts';
import type { GateName, Red, Stage } from '../lib/core/policy.ts';
import type { Progress } from '../lib/domain/progress.ts';
import { type AttemptOrder, type AttemptResult, type Ended, mailSignal } from './contract.ts';
import { Conversation, type Post } from './shared/conversation.ts';
import { onHost, signed } from './shared/effects.ts';
import { Errand } from './shared/errand.ts';
import { stayOnRunner } from './shared/stay.ts';

export async function attempt(input: AttemptOrder | null): Promise<Ended> {
  const order = signed(input);
  const errand = new Errand(order);
  const spans: Span[] = [];
  const mail = new TaskMail(order, errand);

  async function work(progress: Progress, disk?: string): Promise<AttemptResult> {
    // A session stays on the disk where it began. Elsewhere the agent starts anew, with its edits and its messages.
    if (progress.thread.disk !== disk) Object.assign(progress.thread, { disk, session: undefined, briefed: false });
    const steps = new AttemptSteps({ ...order, progress }, errand, mail, spans);
    return (await steps.edit()) ?? (await steps.judge());
  }

  const { progress, policy } = order;
  return errand.run(() => (policy.runners ? stayOnRunner(order, errand, work) : work(progress)), { progress, spans });
}

/** This attempt's view of its task's messages. The epic owns them, and hears of each delivery. */
class TaskMail implements Post {
  readonly seen: Message[];
  private waiting: Message[];

  constructor(
    order: AttemptOrder,
    private readonly errand: Errand,
  ) {
    this.seen = [...order.brief.earlier];
    this.waiting = [...order.messages];
    setHandler(mailSignal, (message) => void (message && this.waiting.push(message)));
  }

  queued(): Message[] {
    return [...this.waiting];
  }

  delivered(...[ids, tier]: Parameters<Post['delivered']>): void {
    const delivered = this.waiting.filter(({ id }) => ids.includes(id));
    if (delivered.length === 0) return;
    this.seen.push(...delivered);
    this.waiting = this.waiting.filter((message) => !delivered.includes(message));
    this.errand.tell({ type: 'delivered', messages: ids, tier });
  }
}

class AttemptSteps {
  private readonly task: AttemptOrder['brief']['task'];
  private readonly conversation: Conversation;
  private readonly message: string;
  /** The gates that the present commit has passed. */
  private passed: GateName[] = [];
  /** The span that has begun. */
  private current?: Omit<Span, 'to'>;

  constructor(
    private readonly order: AttemptOrder,
    private readonly errand: Errand,
    private readonly mail: TaskMail,
    private readonly spans: Span[],
  ) {
    const { epic, attempt, brief, agent, progress } = order;
    this.task = brief.task;
    this.message = taskCommitMessage(epic, brief.task);
    this.conversation = new Conversation(
      {
        ...errand.setting(agent),
        identity: { epic, task: brief.task.id, node: taskNode(epic, brief.task.id), attempt },
        waiting: (reason) => {
          this.turnTo(reason ? undefined : 'agent');
          errand.tell({ type: 'waiting', reason });
        },
        post: mail,
      },
      progress.thread,
    );
  }

  /** Turns go on until the agent has heard all that was sent to it. Undefined means that the gates are next. */
  async edit(): Promise<AttemptResult | undefined> {
    const { brief, base, progress } = this.order;
    while (!progress.written || this.mail.queued().length > 0) {
      progress.written = false;
      const assignment = { brief: { ...brief, earlier: [...this.mail.seen] }, base, commitMessage: this.message };
      const turn = await this.timed('agent', this.conversation.turn(assignment));
      if (turn.kind === 'failed') return failed({ gate: 'agent', reason: `agent: ${turn.reason}` });
      if (turn.unstored) return failed({ gate: 'scope', reason: turn.unstored });
      if (turn.marker?.kind === 'ask') return { kind: 'asked', question: turn.marker };
      if (turn.marker?.kind === 'blocked') return { kind: 'blocked', why: turn.marker.why };
      progress.written = true;
    }
    return undefined;
  }

  async judge(): Promise<AttemptResult> {
    const { job, epic, base, policy, tests } = this.order;
    const request = { job, epic, task: this.task, base, commit: this.revision.commit };
    const scope = await this.timed('scope', this.host('scope').scope(request));
    const [setup, checks] = [scope.manifests, tests];
    const { has } = policy;

    const red =
      scope.red ??
      (setup && has.relock ? await this.fix('relock') : undefined) ??
      (setup && has.setup ? await this.setup() : undefined) ??
      (await this.gate('build')) ??
      (checks && has.lint_fix ? ((await this.fix('lint_fix')) ?? (await this.gate('build'))) : undefined) ??
      (checks ? await this.gate('lint') : undefined) ??
      (checks ? await this.gate(has.test_quick ? 'test_quick' : 'test') : undefined);
    if (red) return failed(red);

    // A fixer can undo the whole of a change.
    const final =
      this.revision.commit === request.commit
        ? scope
        : await this.host('scope').scope({ ...request, commit: this.revision.commit });
    if (final.red) return failed(final.red);
    return { kind: 'passed', change: { base, revision: this.revision, files: final.files }, gates: this.passed };
  }

  private get revision(): Revision {
    const { edits } = this.conversation.thread;
    if (!edits) throw new Error('a finished turn left no commit');
    return edits;
  }

  private async gate(name: GateName): Promise<Red | undefined> {
    if (!this.order.policy.has[name] || this.passed.includes(name)) return undefined;
    const stage = name === 'test_quick' ? 'test' : name;
    const { red } = await this.timed(stage, this.host(name).gate(name, this.request(name)));
    if (!red) this.passed.push(name);
    return red;
  }

  private async setup(): Promise<Red | undefined> {
    return (await this.timed<GateResult>('setup', this.host('setup').setup(this.request('setup')))).red;
  }

  private async fix(name: 'relock' | 'lint_fix'): Promise<Red | undefined> {
    const [host, request] = [this.host(name), { ...this.request(name), message: this.message }];
    const { red, fixed }: FixResult = await (name === 'relock'
      ? this.timed('setup', host.relock(request))
      : this.timed('lint', host.lintFix(request)));
    if (fixed) {
      this.conversation.thread.edits = fixed;
      this.passed = [];
    }
    return red;
  }

  private request(name: string): Parameters<HostActivities['setup']>[0] {
    return { step: this.conversation.nextStep(name), commit: this.revision.commit, since: this.order.base };
  }

  private host(step: string): HostActivities {
    return onHost(this.errand.queue, `${this.task.id}: ${step}`);
  }

  private async timed<T>(stage: Stage, step: Promise<T>): Promise<T> {
    this.turnTo(stage);
    return step.finally(() => this.turnTo(undefined));
  }

  private turnTo(stage: Stage | undefined): void {
    if (this.current) this.spans.push({ ...this.current, to: Date.now() });
    this.current = stage && { stage, from: Date.now() };
  }
}

const failed = (red: Red): AttemptResult => ({ kind: 'failed', red });
