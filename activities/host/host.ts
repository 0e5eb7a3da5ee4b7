import type { Job, Step } from '../../lib/core/job.ts';
import type { Settings } from '../../lib/core/policy.ts';
import type { Root } from '../../lib/host/root.ts';
import { openSandbox } from '../../lib/host/sandbox/open.ts';
import type { Sandbox } from '../../lib/host/sandbox/sandbox.ts';
import { Memo } from '../../lib/core/memo.ts';
import { Site } from './site.ts';
import { Steps } from './steps.ts';

/** All that one running step needs. */
export interface Work extends Settings {
  host: Host;
  site: Site;
  step: Step;
  sandbox: Sandbox;
  /** Fires only when the job is stopped. A lost heartbeat or a retried activity does not fire it. */
  signal: AbortSignal;
}

/** The machine that turns and gates run on, and what this process remembers about it. */
export class Host {
  readonly steps: Steps;
  private readonly sites = new Memo<Site>();
  private sandboxes = new Memo<Sandbox>();

  constructor(
    readonly root: Root,
    /** Where the user's keys and toolchains are found. It is held in memory alone. */
    public userEnv: NodeJS.ProcessEnv,
    /** On a runner, the folder that stands in for the user's checkout. */
    private readonly checkout?: string,
  ) {
    this.steps = new Steps(root);
  }

  /** Takes in the environment of a later command, so that a key exported since the start is found. */
  learn(env: NodeJS.ProcessEnv): void {
    this.userEnv = { ...this.userEnv, ...env };
    this.sandboxes = new Memo();
  }

  settings(job: Job): Settings {
    const settings = this.root.settings(job.settings);
    return { ...settings, checkout: this.checkout ?? settings.checkout };
  }

  async site(job: Job): Promise<Site> {
    const checkout = this.checkout ?? this.settings(job).checkout;
    const site = await this.sites.get(job.project, () => Site.open(this.root, job.project, checkout, this.userEnv));
    site.checkout.follow(checkout);
    return site;
  }

  forget(project: string): void {
    this.sites.forget(project);
  }

  /** Runs a step to its end at most once. A second call joins the first, or gets its saved result. */
  once<T>(step: Step, run: (work: Work) => Promise<T>): Promise<T> {
    return this.steps.once(step, async (signal) => run(await this.work(step, signal)));
  }

  async work(step: Step, signal: AbortSignal): Promise<Work> {
    const settings = this.settings(step);
    const { kind, image, engine } = settings.config.sandbox;
    const sandbox = await this.sandboxes.get(`${kind} ${engine} ${image} ${settings.checkout}`, () =>
      openSandbox(kind, { image, engine, userEnv: this.userEnv, hidden: [settings.checkout, this.root.path] }),
    );
    return { ...settings, host: this, site: await this.site(step), step, sandbox, signal };
  }
}
