import type { AttemptActivities } from '../../activities/index.ts';
import type { ScopeResult, ScopeRules } from '../../activities/scope.ts';
import { taskCommitMessage, withBody } from '../../lib/domain/attempt/commit-message.ts';
import { isKnownFlake } from '../../lib/domain/attempt/flakes.ts';
import { withAllowance } from '../../lib/domain/attempt/permission.ts';
import type { Revision } from '../../lib/domain/ids.ts';
import type { GateName, Red } from '../../lib/domain/policy.ts';
import type { FixRequest, FixResult, GateRequest, GateResult } from '../../lib/gates/gate.ts';
import type { AttemptInput } from '../contract.ts';
import { activitiesOn } from '../shared/activities.ts';
import type { Conversation } from '../shared/conversation.ts';
import type { Timeline } from './timeline.ts';

export function scopeRules({ promptInput, progress }: AttemptInput): ScopeRules {
  const { may_touch, maxFiles, allowed } = promptInput.task;
  const limits = { may_touch, maxFiles, allowed: withAllowance(allowed, { edits: progress.fixedEdits }) };
  return { limits, conflicts: progress.conflicts };
}

/** The gates of one round, on what the agent has written. They run in order, up to the first red. */
export class AttemptGates {
  /** The gates that the present commit has passed. */
  passed: GateName[] = [];
  /** Whether a fixer has replaced the agent's commit. */
  isFixed = false;

  constructor(
    private readonly input: AttemptInput,
    private readonly queue: string | undefined,
    private readonly conversation: Conversation,
    private readonly timeline: Timeline,
  ) {}

  get revision(): Revision {
    const { edits } = this.conversation.thread;
    if (!edits) throw new Error('a finished turn left no commit');
    return edits;
  }

  async checkScope(): Promise<ScopeResult> {
    const { job, base, progress } = this.input;
    const { isFixed } = this;
    const request = { ...scopeRules(this.input), base, commit: this.revision.commit, isFixed };
    const scope = await this.timeline.during('scope', this.activities('scope').checkScope(job, request));
    if (isFixed) progress.fixedEdits = scope.protectedEdits;
    return scope;
  }

  /** @param installs Whether the change affects what `setup` installs. */
  async fixAndCheck(installs: boolean): Promise<Red | undefined> {
    return (installs ? await this.install() : undefined) ?? this.check(true);
  }

  async check(fixes = false): Promise<Red | undefined> {
    const { tests, policy } = this.input;
    const red = await this.gate('build');
    if (red || !tests) return red ?? this.runOwnCheck();
    const lint = fixes && policy.has.lint_fix ? this.fixLint(false) : this.gate('lint');
    return (await lint) ?? (await this.gate(policy.has.test_quick ? 'test_quick' : 'test')) ?? this.runOwnCheck();
  }

  async runEarlierTests(tree: string): Promise<Red | undefined> {
    const result = this.activities('earlier tests').runEarlierTests(this.request('earlier_tests'), tree);
    return (await this.timeline.during('test', result)).red;
  }

  private async runOwnCheck(): Promise<Red | undefined> {
    const script = this.input.promptInput.task.check;
    if (!script) return undefined;
    const results = this.activities('check').runChecks(this.request('check'), [{ name: 'check', script }]);
    const [{ failure } = {}] = await this.timeline.during('check', results);
    return failure ? { gate: 'check', reason: failure } : undefined;
  }

  private async install(): Promise<Red | undefined> {
    const { has } = this.input.policy;
    const { red } = has.relock
      ? await this.fix('setup', this.activities('relock').updateLockfiles(this.fixRequest('relock')))
      : {};
    if (red || !has.setup) return red;
    return (await this.timeline.during('setup', this.activities('setup').runSetup(this.request('setup')))).red;
  }

  /** A fixer's edits to other files are kept only where lint is red without them, as after an upgrade of the fixer. */
  private async fixLint(everywhere: boolean): Promise<Red | undefined> {
    const { red, partial } = await this.fix(
      'lint',
      this.activities('lint_fix').runLintFix(this.fixRequest('lint_fix'), everywhere),
    );
    const failure = red ?? (await this.gate('build'));
    if (failure) return failure;
    const lint = await this.gate('lint');
    return lint && partial && !everywhere ? this.fixLint(true) : lint;
  }

  private async fix(stage: 'setup' | 'lint', fixer: Promise<FixResult>): Promise<FixResult> {
    const result = await this.timeline.during(stage, fixer);
    if (result.fixed) {
      this.conversation.thread.edits = result.fixed;
      this.passed = [];
      this.isFixed = true;
    }
    return result;
  }

  private async gate(name: GateName): Promise<Red | undefined> {
    if (!this.input.policy.has[name] || this.passed.includes(name)) return undefined;
    const run = (): Promise<GateResult> =>
      this.timeline.during(
        name === 'test_quick' ? 'test' : name,
        this.activities(name).runGate(name, this.request(name)),
      );
    const first = await run();
    // No agent is paid for a failure that is known to go away by itself.
    const { red } = first.red && isKnownFlake(this.input.flaky, first.red) ? await run() : first;
    if (!red) this.passed.push(name);
    return red;
  }

  private request(name: string): GateRequest {
    return { step: this.conversation.nextStep(name), commit: this.revision.commit, since: this.input.base };
  }

  private fixRequest(name: string): FixRequest {
    const { epic, promptInput, policy } = this.input;
    const message = taskCommitMessage(epic, promptInput.task, policy.commits);
    return { ...this.request(name), message: withBody(message, this.conversation.thread.summary) };
  }

  private activities(step: string): AttemptActivities {
    return activitiesOn(this.queue, `${this.input.promptInput.task.id}: ${step}`);
  }
}
