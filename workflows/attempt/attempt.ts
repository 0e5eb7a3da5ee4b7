// The rounds of one attempt. They share a session and a set of edits, so a slip costs a short turn.
import type { ScopeResult } from '../../activities/scope.ts';
import { judgesFor } from '../../lib/domain/attempt/agent-choice.ts';
import { taskCommitMessage } from '../../lib/domain/attempt/commit-message.ts';
import { isDenied, type PermissionRequest } from '../../lib/domain/attempt/permission.ts';
import { mayRepair, type Progress, type Repair, repairRound, withRepair } from '../../lib/domain/attempt/progress.ts';
import { shortCommit, taskNode } from '../../lib/domain/ids.ts';
import type { Red } from '../../lib/domain/policy.ts';
import type { Claim } from '../../lib/domain/prompt-input.ts';
import { addUsage, NO_USAGE } from '../../lib/domain/usage.ts';
import type { AttemptInput, AttemptResult } from '../contract.ts';
import type { ChildRun } from '../shared/child-run.ts';
import { Conversation } from '../shared/conversation.ts';
import { checkEarlierTests, type Justification, justify } from '../shared/justify.ts';
import { AttemptGates, scopeRules } from './gates.ts';
import type { Slot } from './slot.ts';
import type { TaskMessages } from './task-messages.ts';
import type { Timeline } from './timeline.ts';

/** What a round ends with, unless the attempt has a round left for `repair`. */
interface RoundEnd {
  result: AttemptResult;
  repair?: Repair;
}

const NO_EDIT =
  'scope: the agent changed no file. If there is nothing to do, it must say so in a line FLEET-NO-CHANGE: <why>';

/** Results that the base may have caused. A green change needs no such care, since the barrier judges it again. */
const ABOUT_THE_BASE: AttemptResult['kind'][] = ['blocked', 'disputed', 'unchanged', 'permission'];

const red = (cause: Red): RoundEnd => ({ result: { kind: 'failed', red: cause }, repair: { kind: 'red', ...cause } });

export class Attempt {
  private readonly progress: Progress;
  private readonly conversation: Conversation;
  /** That of the last turn's edits, if the turn's own activity has checked it. */
  private scope?: ScopeResult;

  constructor(
    private readonly input: AttemptInput,
    private readonly childRun: ChildRun,
    private readonly mail: TaskMessages,
    private readonly timeline: Timeline,
    private readonly slot: Slot,
  ) {
    const { epic, attempt, promptInput, agent, progress } = input;
    this.progress = progress;
    this.conversation = new Conversation(
      {
        ...childRun.conversationOptions(agent),
        identity: { epic, task: promptInput.task.id, node: taskNode(epic, promptInput.task.id), attempt },
        waiting: (reason) => {
          timeline.enter(reason ? undefined : 'agent');
          childRun.report({ type: 'waiting', reason });
        },
        messageQueue: mail,
      },
      progress.thread,
    );
  }

  async run(): Promise<AttemptResult> {
    const { progress, childRun, slot } = this;
    for (;;) {
      const { result, repair } = (await this.edit()) ?? (await this.judge());
      const repairs = repair && mayRepair(progress, repair, this.input.policy.repairs);
      const isRed = progress.written && result.kind === 'failed';
      const awaitsBase = slot.isEarly && (isRed || ABOUT_THE_BASE.includes(result.kind));
      if ((awaitsBase || (repairs && !slot.isHeld)) && !(await slot.acquire())) return { kind: 'stale' };
      if (!repairs) return result;
      Object.assign(progress, withRepair(progress, repair));
      const gate = repair.kind === 'red' ? repair.gate : 'scope';
      childRun.report({ type: 'repair', round: progress.rounds?.length ?? 0, gate, reason: repair.reason });
    }
  }

  /** Turns go on until the agent has read all that was sent to it. Undefined means that the gates are next. */
  private async edit(): Promise<RoundEnd | undefined> {
    const { epic, promptInput, base, progress, policy } = this.input;
    while (!progress.written || this.mail.queued().length > 0) {
      progress.written = false;
      // A turn that a takeover asks for again may have ended before the spec was changed.
      const isOutdated = !!progress.thread.pending && progress.followUp?.kind === 'respecified';
      const turn = await this.timeline.during(
        'agent',
        this.conversation.turn({
          promptInput: { ...promptInput, earlier: [...this.mail.seen] },
          base,
          commitMessage: taskCommitMessage(epic, promptInput.task, policy.commits),
          followUp: progress.followUp,
          repair: repairRound(progress),
          rules: scopeRules(this.input),
        }),
      );
      if (turn.kind === 'failed') {
        const failure = red({ gate: 'agent', reason: [`agent: ${turn.reason}`, turn.unstored].join('\n').trim() });
        return turn.exhausted ? failure : { result: failure.result };
      }
      if (isOutdated) {
        progress.thread.briefed = false;
        continue;
      }
      const { marker, unstored } = turn;
      if (unstored) return red({ gate: 'scope', reason: unstored });
      if (marker?.kind === 'ask') return { result: { kind: 'asked', question: marker } };
      if (marker?.kind === 'blocked') return { result: { kind: 'blocked', why: marker.why } };
      if (marker?.kind === 'wrong_check') return { result: { kind: 'disputed', why: marker.why + this.lastRed } };
      progress.noChange = marker?.kind === 'no_change' ? marker.why : undefined;
      progress.followUp = undefined;
      progress.written = true;
      this.scope = turn.scope;
    }
    return undefined;
  }

  /** The output that the agent was last shown, as evidence for whoever judges its claim. */
  private get lastRed(): string {
    const { followUp } = this.progress;
    return followUp?.kind === 'red' || followUp?.kind === 'bisect' ? `\n${followUp.reason}` : '';
  }

  private async judge(): Promise<RoundEnd> {
    const { base, promptInput } = this.input;
    const gates = new AttemptGates(this.input, this.childRun.queue, this.conversation, this.timeline);
    this.slot.release();
    const first = this.scope ?? (await gates.checkScope());
    if (first.files.length === 0) return this.judgeNoChange(gates);
    if (first.red) return red(first.red);
    if (first.permission) return this.needsPermission(first.permission, true);
    const failure = await gates.fixAndCheck(first.manifests);
    // A fixer can undo the whole of a change, widen it, or rewrite an edit that was allowed.
    const scope = gates.isFixed ? await gates.checkScope() : first;
    if (failure) return red(failure);
    if (scope.files.length === 0) return this.judgeNoChange(gates);
    if (scope.permission) return this.needsPermission(scope.permission, true);

    const tests = await checkEarlierTests(scope, {
      base,
      allowed: promptInput.task.allowed,
      run: (tree) => gates.runEarlierTests(tree),
      justify: (claim) => this.justify(claim, gates.revision.commit),
    });
    if (tests.red) return red(tests.red);
    if (tests.permission) return this.needsPermission(tests.permission, false);
    const change = { base, revision: gates.revision, files: scope.files };
    const flags = tests.flags.map((flag) => ({ ...flag, task: promptInput.task.id }));
    return { result: { kind: 'passed', change, gates: gates.passed, flags } };
  }

  private async judgeNoChange(gates: AttemptGates): Promise<RoundEnd> {
    const why = this.progress.noChange;
    if (!why) return red({ gate: 'scope', reason: NO_EDIT });
    const failure = await gates.check();
    if (failure) return red(failure);
    const answer = await this.justify({ kind: 'no_change', why }, this.input.base);
    if (!answer || answer.kind === 'yes') return { result: { kind: 'unchanged', why } };
    return red({ gate: 'scope', reason: `scope: no reviewer agreed that there is nothing to do. ${answer.reason}` });
  }

  /** A person is not asked twice for what they have refused. */
  private needsPermission(request: PermissionRequest, offersRepair: boolean): RoundEnd {
    const { reason } = request;
    if (isDenied(request, this.input.promptInput.task.denials))
      return red({ gate: 'scope', reason: `scope: a person has denied this\n${reason}` });
    return {
      result: { kind: 'permission', request },
      repair: offersRepair ? { kind: 'permission', reason } : undefined,
    };
  }

  /** Reviewers run on the supervisor, also for an attempt on a runner. */
  private async justify(claim: Claim, commit: string): Promise<Justification | undefined> {
    const { childRun, conversation } = this;
    const { policy, agent, epic, promptInput } = this.input;
    const { goal, framing, checks, task } = promptInput;
    const author = conversation.thread.agent ?? agent;
    const others = judgesFor(policy, author);
    // Where the author is the only reviewer, a session of its own can still see that work is missing.
    const judges = others.length === 0 && claim.kind === 'no_change' ? policy.reviewers : others;
    if (judges.length === 0) return undefined;
    if (claim.kind === 'tests') await childRun.downloadCommit(commit);
    const { name } = conversation.nextStep(`justify-${shortCommit(commit)}`);
    const converse = (judge: string): Conversation =>
      new Conversation({
        ...childRun.conversationOptions(judge, `${name}/${judge}`),
        author,
        queue: undefined,
        identity: { epic, task: task.id },
        spent: (usage) => (childRun.reviewSpend = addUsage(childRun.reviewSpend ?? NO_USAGE, usage)),
      });
    const question = { kind: 'justify' as const, goal, framing, checks, task, claim };
    return this.timeline.during('scope', justify(judges, converse, question, commit));
  }
}
