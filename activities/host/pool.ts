import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../../lib/core/config.ts';
import { FleetError } from '../../lib/core/errors.ts';
import type { Step } from '../../lib/core/job.ts';
import { isMarkedClosed } from '../../lib/host/closed.ts';
import { removeTree } from '../../lib/host/remove-tree.ts';
import type { Repository } from '../../lib/host/repo/repository.ts';
import type { Root } from '../../lib/host/root.ts';
import { PooledWorkspace } from './bench.ts';

/**
 * A project's workspaces. A job gets back the one that it used last if nobody has needed it since, and otherwise
 * checks its commit out again. So nothing has to be released, and nothing leaks when a job never comes back.
 */
export class WorkspacePool {
  /** Least recently used first. */
  readonly benches: PooledWorkspace[];
  private readonly busy = new Set<PooledWorkspace>();

  constructor(
    private readonly root: Root,
    private readonly repository: Repository,
    private readonly folder: string,
  ) {
    mkdirSync(folder, { recursive: true });
    this.benches = readdirSync(folder).map((name) => new PooledWorkspace(repository, join(folder, name)));
  }

  /** There is one for each slot and one for the barrier. More are made only when all of those are in use. */
  async use<T>({ step, config }: { step: Step; config: Config }, run: (bench: PooledWorkspace) => Promise<T>): Promise<T> {
    this.requireOpen(step);
    const bench = this.pick(step, config.waves.concurrency + 1);
    this.busy.add(bench);
    bench.lendTo(step.folder);
    try {
      return await run(bench);
    } finally {
      this.busy.delete(bench);
      this.benches.push(...this.benches.splice(this.benches.indexOf(bench), 1));
    }
  }

  /** Lends a workspace that nothing has used before, and deletes it afterwards. */
  async useFresh<T>(step: Step, run: (bench: PooledWorkspace) => Promise<T>): Promise<T> {
    this.requireOpen(step);
    const bench = this.grow();
    this.busy.add(bench);
    try {
      return await run(bench);
    } finally {
      await this.remove(bench);
    }
  }

  /** The turn that was cut short in a workspace, whose edits exist nowhere else. */
  unfinishedTurn(bench: PooledWorkspace): Step | undefined {
    const step = bench.mark?.step;
    return step && !existsSync(this.root.stepFile(step, 'json')) ? step : undefined;
  }

  /** Deletes the workspaces that hold nothing and that nobody is using. */
  async shrink(): Promise<void> {
    const idle = this.idle();
    for (const bench of idle) this.busy.add(bench);
    for (const bench of idle) await this.remove(bench);
  }

  private requireOpen({ project }: Step): void {
    if (isMarkedClosed(this.root, project))
      throw new FleetError('This work has been closed before, so nothing more of it runs.');
  }

  private async remove(bench: PooledWorkspace): Promise<void> {
    await removeTree(bench.folder);
    this.benches.splice(this.benches.indexOf(bench), 1);
    this.busy.delete(bench);
  }

  private idle(): PooledWorkspace[] {
    return this.benches.filter((bench) => !this.busy.has(bench) && !this.unfinishedTurn(bench));
  }

  private pick(step: Step, size: number): PooledWorkspace {
    const left = this.benches.find(({ mark }) => mark?.step.folder === step.folder && mark.step.name === step.name);
    if (left) return left;
    const idle = this.idle();
    const own = idle.find((bench) => bench.holder === step.folder);
    const spare = this.benches.length >= size ? idle[0] : undefined;
    return own ?? spare ?? this.grow();
  }

  private grow(): PooledWorkspace {
    let number = 1;
    while (this.benches.some(({ folder }) => folder === join(this.folder, `w${number}`))) number++;
    const bench = new PooledWorkspace(this.repository, join(this.folder, `w${number}`));
    this.benches.push(bench);
    return bench;
  }
}
