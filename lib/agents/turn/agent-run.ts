import { mkdirSync } from 'node:fs';
import ms from 'ms';
import type { AgentConfig } from '../../config/config.ts';
import { isReview, mayWrite, stepOf } from '../../domain/prompt-input.ts';
import { withServices } from '../../gates/services.ts';
import { grantsOf, refusedHostsNote } from '../../sandbox/grants.ts';
import type { SandboxSpec, Sandboxed } from '../../sandbox/sandbox.ts';
import { mask } from '../../secrets/masking.ts';
import type { StepContext } from '../../steps/worker-context.ts';
import { AwakeTimer } from '../../system/awake-timer.ts';
import { requireDiskSpace } from '../../system/disk.ts';
import { LogFile } from '../../system/log-file.ts';
import type { Environment } from '../../system/process.ts';
import type { Mounts } from '../../workspace/pooled-workspace.ts';
import type { ProgramLaunch, Turn, TurnEnd, TurnEvent } from '../driver.ts';
import { driverOf } from '../drivers.ts';
import { parseMarker } from './end-marker.ts';
import type { Effort, TurnOutcome, TurnRequest } from './request.ts';
import type { Steering } from './steering.ts';

export interface RunPlan extends Pick<Turn, 'prompt' | 'wholePrompt' | 'session' | 'interrupted'> {
  agent: AgentConfig;
  mounts: Mounts;
  /** What the turn has used of its limits before this run. */
  used: Effort;
  steering: Steering;
  /** Saves what must survive a crash. */
  saveProgress(progress: { session?: string; delivered?: string; effort?: Effort }): void;
  /** Called with the secrets that a program is about to get. */
  recordSecrets(secrets: string[]): Promise<void>;
}

export function overBudget({ resources, config, step }: StepContext): TurnOutcome | undefined {
  const fault = resources.ledger.overBudget(config.limits, step);
  return fault && { kind: 'broken', ...fault };
}

/** One run of an agent's program, held to Fleet's limits. */
export class AgentRun {
  readonly secrets: string[];
  private readonly log: LogFile;
  private readonly spec: SandboxSpec & { state: string };
  private readonly programs: Sandboxed[] = [];
  private readonly idle: AwakeTimer;
  private readonly total: AwakeTimer;
  private steps = 0;
  /** Why Fleet ended it. This overrides whatever the driver reports when its program is killed. */
  private abortedWith?: TurnOutcome;

  constructor(
    private readonly context: StepContext,
    private readonly request: TurnRequest,
    private readonly plan: RunPlan,
  ) {
    const { hosts, secrets, ...grants } = grantsOf(context, plan.agent);
    const { root } = context.worker;
    const { agent_idle, agent_timeout } = context.config.limits;
    this.secrets = secrets;
    this.spec = {
      ...plan.mounts,
      ...grants,
      // A reviewer may build and experiment, since its copy is thrown away.
      writable: mayWrite(request.promptInput) || isReview(request.promptInput),
      state: this.sessionFile('state'),
      env: { ...grants.env, ...fleetVariables(request) },
      network: { hosts },
    };
    this.log = new LogFile(root.stepFile(context.step, 'log'));
    this.log.hide(secrets);
    this.total = new AwakeTimer(agent_timeout - plan.used.ms, () =>
      this.fail(`ran for longer than limits.agent_timeout (${ms(agent_timeout)})`),
    );
    this.idle = new AwakeTimer(agent_idle, () =>
      this.fail(`was silent for longer than limits.agent_idle (${ms(agent_idle)})`),
    );
  }

  get effort(): Effort {
    return { steps: this.steps, ms: this.total.elapsedMs };
  }

  async run(): Promise<TurnOutcome> {
    const { context, plan, spec } = this;
    const stop = (): void => this.abort({ kind: 'stopped' });
    const unwatch = context.resources.ledger.watch(() => this.abort(overBudget(context)));
    context.signal.addEventListener('abort', stop);
    if (context.signal.aborted) stop();
    try {
      const records = this.sessionFile('records');
      for (const folder of [spec.state, records]) mkdirSync(folder, { recursive: true });
      const { workspace, state } = context.sandbox.inside(spec);
      const end = await driverOf(plan.agent).run({
        ...plan,
        userEnv: context.userEnv(),
        checkout: context.checkout,
        workspace,
        state,
        records,
        launch: (program) => this.launch(program),
        report: (event) => this.handleEvent(event),
        onMessage: (send) => plan.steering.open(send),
      });
      // An answer that came with the call that used up the budget is paid for, so it is kept.
      const isPaidFor = end.kind === 'finished' && this.abortedWith?.kind === 'broken';
      return await this.outcomeOf(isPaidFor ? end : (this.abortedWith ?? end));
    } finally {
      for (const timer of [this.total, this.idle]) timer.stop();
      unwatch();
      context.signal.removeEventListener('abort', stop);
      for (const program of this.programs) program.kill();
      await Promise.all(this.programs.map(({ exit }) => exit));
      this.log.close();
    }
  }

  private sessionFile(name: string): string {
    const { worker, step } = this.context;
    return worker.root.job({ ...step, folder: this.request.sessionFolder ?? step.folder }, name);
  }

  private async launch({ command, env, hosts = [], read = [], secrets = [] }: ProgramLaunch): Promise<Sandboxed> {
    const { spec } = this;
    this.secrets.push(...secrets);
    this.log.hide(this.secrets);
    await this.plan.recordSecrets(this.secrets);
    const served = await withServices(this.context.config, command, 'agent');
    const program = await this.context.sandbox.start(served.command, {
      ...spec,
      // A variable that the user passes on may hold the address of their own server.
      env: { ...spec.env, ...served.env, ...env },
      read: [...spec.read, ...read],
      network: { hosts: [...spec.network.hosts, ...hosts] },
    });
    this.programs.push(program);
    if (this.abortedWith) program.kill();
    return program;
  }

  private handleEvent(event: TurnEvent): void {
    const { agent_steps } = this.context.config.limits;
    this.idle.restart();
    if (event.type === 'log') this.log.write(event.text);
    else if (event.type === 'session') this.plan.saveProgress({ session: event.id });
    else if (event.type === 'delivered') this.plan.saveProgress({ delivered: event.message });
    else if (event.type === 'spend') this.context.resources.ledger.add(this.context.step, event.usage);
    else if (event.type === 'step') {
      this.context.resources.ledger.add(this.context.step, event.usage);
      this.steps++;
      this.plan.saveProgress({ effort: this.effort });
      if (this.steps + this.plan.used.steps > agent_steps)
        this.fail(`made more model calls than limits.agent_steps (${agent_steps})`);
    }
  }

  private fail(what: string): void {
    this.abort({ kind: 'failed', reason: `the agent ${what}`, exhausted: true });
  }

  private abort(why: TurnOutcome | undefined): void {
    if (!why || this.abortedWith) return;
    this.abortedWith = why;
    for (const program of this.programs) program.kill();
  }

  /** Nothing that the agent said leaves here unmasked. */
  private async outcomeOf(end: TurnEnd | TurnOutcome): Promise<TurnOutcome> {
    // An agent may not notice that a full disk truncated a file that it wrote.
    if (end.kind === 'finished' || end.kind === 'failed') requireDiskSpace(this.context.worker.root.path);
    if (end.kind === 'finished') {
      const message = mask(end.message, this.secrets);
      return {
        kind: 'finished',
        message: await this.context.worker.root.blobs.put(message),
        marker: parseMarker(message),
      };
    }
    if (!('reason' in end)) return end;
    const refused = refusedHostsNote([...new Set(this.programs.flatMap((program) => program.traffic().refused))]);
    const reason = mask([end.reason, refused].filter(Boolean).join('\n'), this.secrets);
    this.log.write(`\n[${reason.split('\n')[0]}]\n`);
    return { ...end, reason };
  }
}

function fleetVariables({ promptInput, identity }: TurnRequest): Environment {
  const given = Object.entries({ step: stepOf(promptInput), ...identity }).filter(([, value]) => value !== undefined);
  return Object.fromEntries(given.map(([name, value]) => [`FLEET_${name.toUpperCase()}`, String(value)]));
}
