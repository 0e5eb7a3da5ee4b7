import type { Job, Step } from '../domain/job.ts';
import type { Root } from '../root/root.ts';
import { readJson, writeJson } from '../system/json-file.ts';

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

/** The turns and gates of this worker. One keeps running if its activity is retried, and its result is saved. */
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

  async once<T>(step: Step, run: (signal: AbortSignal) => Promise<T>): Promise<T> {
    const file = this.root.stepFile(step, 'json');
    const known = (this.running.get(file)?.result as Promise<T> | undefined) ?? this.saved<T>(step);
    if (known) return known;

    const stop = new AbortController();
    // An activity can arrive after the stop that was meant for it.
    if (this.isStopped(step)) stop.abort();
    const result = run(stop.signal).then(async (value) => {
      await writeJson(file, value);
      return value;
    });
    this.running.set(file, { step, stop, result });
    return result.finally(() => this.running.delete(file));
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
