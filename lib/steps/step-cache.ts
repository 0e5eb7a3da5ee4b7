import type { Job, Step } from '../domain/job.ts';
import type { Root } from '../root/root.ts';
import { readJson, writeJson } from '../system/json-file.ts';
import { requireOwnFolder } from '../system/letter-case.ts';

type JobPath = Pick<Job, 'instanceId' | 'folder'>;

interface RunningStep {
  step: Step;
  stop: AbortController;
  result: Promise<unknown>;
}

/** Whether a step belongs to a job, or to one beneath it. The empty folder stands for the whole epic or node. */
export function isWithin(step: JobPath, { instanceId, folder }: JobPath): boolean {
  return step.instanceId === instanceId && (folder === '' || `${step.folder}/`.startsWith(`${folder}/`));
}

/** The turns and gates of this worker. One keeps running if its activity is retried. */
export class StepCache {
  private readonly running = new Map<string, RunningStep>();
  private stopped: JobPath[] = [];

  constructor(private readonly root: Root) {}

  saved<T>(step: Step): T | undefined {
    return readJson<T>(this.root.stepFile(step, 'json'));
  }

  isStopped(step: JobPath): boolean {
    return this.stopped.some((job) => isWithin(step, job));
  }

  /** Runs a step so that `stop` can end it. A call that comes meanwhile joins it. */
  async run<T>(step: Step, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const key = this.root.stepFile(step, 'json');
    const known = this.running.get(key);
    if (known) return known.result as Promise<T>;

    const stop = new AbortController();
    // An activity can arrive after the stop that was meant for it.
    if (this.isStopped(step)) stop.abort();
    const result = work(stop.signal);
    this.running.set(key, { step, stop, result });
    return result.finally(() => this.running.delete(key));
  }

  /** Also saves the result, for a step that must not be repeated because Temporal never heard of its end. */
  async once<T>(step: Step, work: (signal: AbortSignal) => Promise<T>): Promise<T> {
    requireOwnFolder(this.root.job({ ...step, folder: '' }), step.folder);
    return (
      this.saved<T>(step) ??
      this.run(step, async (signal) => {
        const result = await work(signal);
        await writeJson(this.root.stepFile(step, 'json'), result);
        return result;
      })
    );
  }

  /** Lets a job run again that was stopped here, because it has come back from another runner. */
  allow(job: JobPath): void {
    this.stopped = this.stopped.filter(
      ({ instanceId, folder }) => instanceId !== job.instanceId || folder !== job.folder,
    );
  }

  /** Ends a job permanently, and returns once nothing of it runs. */
  async stop(job: JobPath): Promise<void> {
    this.stopped.push(job);
    const steps = [...this.running.values()].filter(({ step }) => isWithin(step, job));
    for (const { stop } of steps) stop.abort();
    await Promise.allSettled(steps.map(({ result }) => result));
  }
}
