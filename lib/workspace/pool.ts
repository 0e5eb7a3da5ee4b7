import { existsSync, mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '../config/config.ts';
import type { Step } from '../domain/job.ts';
import { FleetError } from '../errors.ts';
import { isMarkedClosed } from '../root/closed-marker.ts';
import type { Root } from '../root/root.ts';
import { removeTree } from '../system/remove-tree.ts';
import type { Repository } from '../vcs/repository.ts';
import { PooledWorkspace } from './pooled-workspace.ts';

/**
 * The workspaces of one epic or node. A job gets back the one that it used last if nobody has needed it since, and otherwise
 * checks its commit out again. So nothing has to be released, and nothing leaks when a job never comes back.
 */
export class WorkspacePool {
  /** Least recently used first. */
  readonly workspaces: PooledWorkspace[];
  private readonly busy = new Set<PooledWorkspace>();

  constructor(
    private readonly root: Root,
    private readonly repository: Repository,
    private readonly folder: string,
  ) {
    mkdirSync(folder, { recursive: true });
    this.workspaces = readdirSync(folder).map((name) => new PooledWorkspace(repository, join(folder, name)));
  }

  /** There is one for each slot or open attempt, and one for the barrier. More are made only when all of those are in use. */
  async use<T>(
    { step, config }: { step: Step; config: Config },
    run: (pooled: PooledWorkspace) => Promise<T>,
  ): Promise<T> {
    this.requireOpen(step);
    const pooled = this.pick(step, Math.max(config.waves.concurrency + 1, step.workspaces ?? 0));
    this.busy.add(pooled);
    pooled.assignTo(step.folder);
    try {
      return await run(pooled);
    } finally {
      this.busy.delete(pooled);
      this.workspaces.push(...this.workspaces.splice(this.workspaces.indexOf(pooled), 1));
    }
  }

  /** Runs in a workspace that nothing has used before, and deletes it afterwards. */
  async useFresh<T>(step: Step, run: (pooled: PooledWorkspace) => Promise<T>): Promise<T> {
    this.requireOpen(step);
    const pooled = this.grow();
    this.busy.add(pooled);
    try {
      return await run(pooled);
    } finally {
      await this.remove(pooled);
    }
  }

  /** The turn that was interrupted in a workspace, whose edits exist nowhere else. */
  unfinishedTurn(pooled: PooledWorkspace): Step | undefined {
    const step = pooled.mark?.step;
    return step && !existsSync(this.root.stepFile(step, 'json')) ? step : undefined;
  }

  /** Deletes the workspaces that hold nothing and that nobody is using. */
  async shrink(): Promise<void> {
    const idle = this.idle();
    for (const pooled of idle) this.busy.add(pooled);
    for (const pooled of idle) await this.remove(pooled);
  }

  private requireOpen({ instanceId }: Step): void {
    if (isMarkedClosed(this.root, instanceId))
      throw new FleetError('This work has been closed before, so nothing more of it runs.');
  }

  private async remove(pooled: PooledWorkspace): Promise<void> {
    await removeTree(pooled.folder);
    this.workspaces.splice(this.workspaces.indexOf(pooled), 1);
    this.busy.delete(pooled);
  }

  private idle(): PooledWorkspace[] {
    return this.workspaces.filter((pooled) => !this.busy.has(pooled) && !this.unfinishedTurn(pooled));
  }

  private pick(step: Step, size: number): PooledWorkspace {
    const interrupted = this.workspaces.find(
      ({ mark }) => mark?.step.folder === step.folder && mark.step.name === step.name,
    );
    if (interrupted) return interrupted;
    const idle = this.idle();
    const own = idle.find((pooled) => pooled.lastJob === step.folder);
    const spare = this.workspaces.length >= size ? idle[0] : undefined;
    return own ?? spare ?? this.grow();
  }

  private grow(): PooledWorkspace {
    let number = 1;
    while (this.workspaces.some(({ folder }) => folder === join(this.folder, `w${number}`))) number++;
    const pooled = new PooledWorkspace(this.repository, join(this.folder, `w${number}`));
    this.workspaces.push(pooled);
    return pooled;
  }
}
