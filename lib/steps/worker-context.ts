import type { Job, Step } from '../domain/job.ts';
import type { Settings } from '../domain/policy.ts';
import type { CommandContext } from '../gates/run-command.ts';
import { Memo } from '../memo.ts';
import { Ledger } from '../root/ledger.ts';
import type { Root } from '../root/root.ts';
import { openSandbox } from '../sandbox/open.ts';
import { UserEnvironment } from '../sandbox/pinned-environment.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { ensureTool } from '../tools/ensure.ts';
import { Checkout } from '../vcs/checkout.ts';
import { Repository } from '../vcs/repository.ts';
import { WorkspacePool } from '../workspace/pool.ts';
import { Dependencies } from '../workspace/setup/dependencies.ts';
import { Manifests } from '../workspace/setup/manifests.ts';
import { StepCache } from './step-cache.ts';

type Instance = Pick<Job, 'instanceId' | 'settings'>;

/** What one epic or node has on this worker. */
export interface EpicResources {
  repository: Repository;
  checkout: Checkout;
  pool: WorkspacePool;
  dependencies: Dependencies;
  manifests: Manifests;
  ledger: Ledger;
}

export type JobContext = EpicResources & {
  worker: WorkerContext;
  job: Job;
  config: Settings['config'];
  git: Repository['git'];
};

/** All that one running step needs. */
export interface StepContext extends CommandContext {
  worker: WorkerContext;
  resources: EpicResources;
}

/** The machine that turns and gates run on, and what this process remembers about it. */
export class WorkerContext {
  readonly steps: StepCache;
  readonly environment: UserEnvironment;
  private readonly epics = new Memo<EpicResources>();
  private sandboxes = new Memo<Sandbox>();

  constructor(
    readonly root: Root,
    userEnv: NodeJS.ProcessEnv,
    /** On a runner, the folder that stands in for the user's checkout. */
    private readonly checkout?: string,
    /** For a scratch root, the real one that it lies in. */
    private readonly outermost = root,
  ) {
    this.steps = new StepCache(root);
    this.environment = new UserEnvironment(userEnv);
  }

  /** Adds the environment of a later command, so that a key exported since the start is found. */
  learn(env: NodeJS.ProcessEnv): void {
    this.environment.learn(env);
    this.sandboxes = new Memo();
  }

  settings(job: Instance): Settings {
    const settings = this.root.settings(job.settings);
    // A runner has its own toolchains and variables.
    return this.checkout ? { ...settings, checkout: this.checkout, environment: undefined } : settings;
  }

  /** The pinned environment without its secrets, so that it can be had even where one of those is missing. */
  toolchainsOf({ environment, config }: Settings): NodeJS.ProcessEnv {
    return this.environment.pinnedTo(environment && { ...environment, digests: {} }, config);
  }

  /** Begins what the first steps of new work wait for. A fault is left for those to meet. */
  prepare(instance: Instance): void {
    const sandbox = async (): Promise<Sandbox> => this.sandboxFor(this.settings(instance));
    void Promise.allSettled([this.resources(instance), sandbox()]);
  }

  async resources(job: Instance, checkout = this.checkout ?? this.settings(job).checkout): Promise<EpicResources> {
    const resources = await this.epics.get(job.instanceId, async () => {
      const jj = await ensureTool('jj', { env: this.environment.latest });
      const path = (...parts: string[]): string => this.root.instance(job.instanceId, ...parts);
      const repository = await Repository.open(path(), new Checkout(checkout), jj);
      const pool = new WorkspacePool(this.root, repository, path('workspaces'));
      const manifests = new Manifests(repository.git);
      const dependencies = new Dependencies(path('dependencies'), pool, manifests, repository.git);
      const ledger = new Ledger(path('spend.jsonl'));
      return { repository, checkout: repository.checkout, pool, dependencies, manifests, ledger };
    });
    resources.checkout.path = checkout;
    return resources;
  }

  async jobContext(job: Job): Promise<JobContext> {
    const { checkout, config } = this.settings(job);
    const resources = await this.resources(job, checkout);
    return { ...resources, worker: this, job, config, git: resources.repository.git };
  }

  forget(instanceId: string): void {
    this.epics.forget(instanceId);
  }

  /** Runs a step. A call that comes meanwhile joins it. */
  run<T>(step: Step, work: (context: StepContext) => Promise<T>): Promise<T> {
    return this.steps.run(step, async (signal) => work(await this.context(step, signal)));
  }

  /** The same, and a call that comes later gets its saved result. */
  once<T>(step: Step, work: (context: StepContext) => Promise<T>): Promise<T> {
    return this.steps.once(step, async (signal) => work(await this.context(step, signal)));
  }

  async context(step: Step, signal: AbortSignal): Promise<StepContext> {
    const settings = this.settings(step);
    const userEnv = (): NodeJS.ProcessEnv => this.environment.pinnedTo(settings.environment, settings.config);
    const sandbox = await this.sandboxFor(settings);
    const resources = await this.resources(step, settings.checkout);
    return { ...settings, worker: this, resources, step, sandbox, userEnv, signal };
  }

  private async sandboxFor(settings: Settings): Promise<Sandbox> {
    const { config, checkout, environment } = settings;
    const { kind, image, engine } = config.sandbox;
    const userEnv = this.toolchainsOf(settings);
    return this.sandboxes.get(JSON.stringify([kind, engine, image, checkout, environment]), () =>
      openSandbox(kind, { image, engine, userEnv, hidden: [checkout, this.outermost.path] }),
    );
  }
}
