import { existsSync, mkdirSync, rmSync } from 'node:fs';
import { cp } from 'node:fs/promises';
import { join } from 'node:path';
import type { TurnMark } from '../domain/job.ts';
import type { Settings } from '../domain/policy.ts';
import { FleetError } from '../errors.ts';
import { relocate } from '../sandbox/relocate.ts';
import type { Layer, Places, Sandbox, SandboxSpec } from '../sandbox/sandbox.ts';
import { readJson, writeJson } from '../system/json-file.ts';
import { holdsOnly, removeTree, unlockParents } from '../system/remove-tree.ts';
import { isAtOrUnder, isTaken, pathInside } from '../system/safe-path.ts';
import type { Repository } from '../vcs/repository.ts';
import { isDependencyFolder } from './setup/manifest-files.ts';
import { WHY } from './tree/left-out.ts';
import { type Committed, Workspace } from './tree/workspace.ts';

/** What one run of `setup` left behind. Nothing writes to it afterwards. */
export interface SetupOutput {
  /** The name of its folder. */
  id: string;
  home: string;
  madeIn?: Places;
  outputs: { path: string; source: string; isFolder: boolean }[];
}

export type Mounts = Pick<SandboxSpec, 'workspace' | 'home' | 'layers' | 'caches'>;

/** A workspace, and what Fleet puts into it that is no part of any commit: dependencies, caches and copied files. */
export class PooledWorkspace {
  readonly workspace: Workspace;
  /** The folder of the job that used it last. */
  lastJob?: string;
  /** Whether the build gate has left its output here. */
  built = false;
  installed?: SetupOutput;
  /** The paths at which Fleet has mounted or copied something. */
  placed: string[];
  /** The record of the last turn that ran here, from which it goes on after a crash. */
  mark?: TurnMark;
  private readonly scratch: string;
  private readonly markFile: string;

  constructor(
    repository: Repository,
    readonly folder: string,
  ) {
    this.workspace = new Workspace(repository, folder);
    this.scratch = join(folder, 'scratch');
    this.markFile = join(folder, 'turn.json');
    this.mark = readJson<TurnMark>(this.markFile);
    this.placed = this.mark?.placed ?? [];
  }

  assignTo(job: string): void {
    if (this.lastJob !== job) this.workspace.at = undefined;
    this.lastJob = job;
  }

  async checkout(commit: string): Promise<void> {
    this.mark = undefined;
    rmSync(this.markFile, { force: true });
    await this.removeMounts();
    await this.workspace.checkout(commit);
  }

  /** Like `checkout`, but keeps what this job's earlier gates built on the same commit. */
  async ensureCheckedOut(commit: string): Promise<void> {
    if (this.workspace.at !== commit) await this.checkout(commit);
  }

  /** @param scope The task's, for an agent's edits. */
  async commit(message: string, scope?: string[]): Promise<Committed> {
    await this.removeMounts();
    const placed = scope ? (this.mark?.placed ?? []) : [];
    const forced = placed.length > 0 ? await this.workspace.forcedFiles() : [];
    const lost = forced.filter((path) => isAtOrUnder(path, placed));
    const committed = await this.workspace.commit(message, scope);
    return { ...committed, leftOut: [...committed.leftOut, ...lost.map((path) => ({ path, why: WHY.placed }))] };
  }

  async setMark<M extends TurnMark>(mark: M): Promise<void> {
    this.mark = mark;
    await writeJson(this.markFile, mark);
  }

  /**
   * Puts in place what a program needs beside the commit. Only gates write caches; agents get them as layers.
   * Dependency folders are large and never replaced as a whole, so they are mounted. What else `setup` left is copied.
   */
  async prepareMounts(
    { checkout, config, sandbox }: Settings & { sandbox: Sandbox },
    installed: SetupOutput | undefined,
    user: 'agent' | 'gate' | 'setup',
  ): Promise<Mounts> {
    this.installed = installed;
    const layer = (source: string, name: string, madeIn?: Places): Layer => ({
      source,
      madeIn,
      scratch: join(this.scratch, 'layers', encodeURIComponent(name)),
    });
    const home = join(this.scratch, 'home');
    mkdirSync(home, { recursive: true });
    const mounts: Mounts = {
      workspace: this.workspace.path,
      home: installed ? { source: installed.home, scratch: home, madeIn: installed.madeIn } : home,
      layers: {},
      caches: {},
    };

    for (const path of config.sandbox.copy) {
      const source = join(checkout, path);
      if (!existsSync(source)) throw new FleetError(`sandbox.copy names ${path}, which is not in ${checkout}.`);
      await this.place(path, (target) => cp(source, target, { recursive: true, dereference: true }));
    }
    const caches = user === 'setup' ? [] : config.sandbox.cache.map((path) => path.replace(/\/+$/, ''));
    for (const { path, source, isFolder } of installed?.outputs ?? []) {
      const copy = async (target: string): Promise<void> => {
        await cp(source, target, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
        await relocate(source, target, installed?.madeIn, sandbox.inside(mounts));
      };
      if (caches.includes(path)) await this.seedCache(path, source, copy);
      else if (!isFolder || !isDependencyFolder(path)) await this.place(path, copy);
      else if (await this.place(path)) mounts.layers[path] = layer(source, path, installed?.madeIn);
    }
    for (const path of caches) {
      mkdirSync(this.cache(path), { recursive: true });
      if (!(await this.place(path))) continue;
      if (user === 'gate') mounts.caches[path] = this.cache(path);
      else mounts.layers[path] = layer(this.cache(path), path);
    }
    return mounts;
  }

  async removeMounts(): Promise<void> {
    for (const path of ['', ...this.placed]) unlockParents(this.workspace.path, path);
    const paths = this.placed.flatMap((path) => pathInside(this.workspace.path, path) ?? []);
    for (const path of paths) await removeTree(path);
    if (!holdsOnly(this.scratch, ['home/'])) await removeTree(this.scratch);
    this.placed = [];
    this.built = false;
    this.installed = undefined;
  }

  private cache(path: string): string {
    return join(this.folder, 'caches', encodeURIComponent(path));
  }

  /** A cache starts from what `setup` left at its path, and starts again whenever `setup` has run again. */
  private async seedCache(path: string, source: string, fill: (target: string) => Promise<void>): Promise<void> {
    const record = join(this.folder, 'cache-sources', encodeURIComponent(path));
    if (readJson<string>(record) === source) return;
    rmSync(record, { force: true });
    await removeTree(this.cache(path));
    await fill(this.cache(path));
    await writeJson(record, source);
  }

  /** Takes a path for Fleet's use, unless the commit has something there. */
  private async place(path: string, fill?: (target: string) => Promise<void>): Promise<boolean> {
    if (this.placed.includes(path)) return true;
    const target = pathInside(this.workspace.path, path);
    if (!target || isTaken(target)) return false;
    this.placed.push(path);
    await fill?.(target);
    return true;
  }
}
