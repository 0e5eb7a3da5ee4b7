import { lutimesSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { LIMITS } from '../../config/limits.ts';
import { findIgnoredSource } from './ignored-source.ts';
import { readJson, writeJson } from '../../system/json-file.ts';
import type { Output } from '../../system/run.ts';
import { removeTree } from '../../system/remove-tree.ts';
import { type Files, type LeftOut, NOT_JJ, type Saved, type Wanted, WHY } from './files.ts';
import { type Git, nulTerminated } from '../../vcs/git.ts';
import { fileset } from '../../vcs/jj.ts';
import type { Repository } from '../../vcs/repository.ts';
import { type Survey, survey } from './survey.ts';

/** Keeps a command line short enough for any system. */
const PATHS_PER_COMMAND = 200;

/** The files of a jj workspace. */
export class JjFiles implements Files {
  /** Whether jj's record of it can be trusted. After a crash it cannot, and the workspace is made anew. */
  private sound = false;
  /** The inode of each folder when it was last seen. */
  private folders = new Map<string, number>();
  private misnamed: string[] = [];
  private seen?: Survey;
  /** The files in the index. */
  tracked: string[] = [];

  /** @param git Aimed at these files, with an index of the commit that they show. */
  constructor(
    private readonly repository: Repository,
    private readonly path: string,
    private readonly git: Git,
  ) {}

  /** False if the workspace must be made anew. jj passes over a file that something is in the way of, and exits with 0. */
  async switchTo(commit: string): Promise<boolean> {
    if (!this.sound) return false;
    this.sound = false;
    try {
      await this.expose();
      if (this.hasUntracked()) await this.clean().then(() => this.expose());
      this.sound = !/updates were skipped/.test((await this.jj('new', commit)).stderr);
    } catch {
      return false;
    }
    this.misnamed = [];
    return this.sound;
  }

  async create(commit: string): Promise<void> {
    const { jj, home } = this.repository;
    const name = basename(dirname(this.path));
    const add = ['workspace', 'add', '--name', name, '--revision', commit, this.path];
    await removeTree(this.path);
    // Mostly the name is new, and there is nothing to forget.
    await jj.write(home, ...add).catch(async () => {
      await removeTree(this.path);
      await jj.write(home, 'workspace', 'forget', '--ignore-working-copy', name);
      await this.evenIfStale(home, ...add);
    });
    const folders = [...(await survey(this.path)).found].filter(([, stats]) => stats.isFolder);
    this.folders = new Map(folders.map(([path, { ino }]) => [path, ino]));
    this.misnamed = [];
    this.sound = true;
  }

  async recover(_base: string, forced: string[]): Promise<string> {
    await this.expose();
    await this.dropLargeFiles(forced);
    return (await this.evenIfStale(this.path, 'log', '--no-graph', '-r', '@-', '-T', 'commit_id')).stdout;
  }

  async restore(from: string, paths: string[]): Promise<void> {
    await this.jj('restore', '--from', from, ...paths.map((path) => fileset(path)));
  }

  editedFiles(): Promise<string[]> {
    return this.git.list('ls-files', '-z', '--modified', '--others', '--exclude-standard', ...NOT_JJ);
  }

  async isEdited(unseen: string[]): Promise<boolean> {
    await this.expose();
    const tracked = ['all()', ...unseen.map((path) => fileset(path, 'root'))].join(' ~ ');
    const config = `--config=snapshot.auto-track=${JSON.stringify(tracked)}`;
    return (await this.jj('log', config, '--no-graph', '-r', '@', '-T', 'empty')).stdout !== 'true';
  }

  async commit(message: string, { forced }: Wanted): Promise<Saved> {
    await this.expose();
    const dropped = new Set(await this.dropLargeFiles(forced));
    const added = forced.filter((path) => this.seen?.found.get(path)?.isFolder === false && !dropped.has(path));
    while (added.length > 0)
      await this.jj(
        'file',
        'track',
        '--include-ignored',
        ...added.splice(0, PATHS_PER_COMMAND).map((path) => fileset(path)),
      );
    const [, parent] = this.repository.jj.summaries(await this.jj('commit', `--message=${message}`));
    if (!parent) throw new Error('jj did not say what it committed');
    const misnamed = await this.git.unignored(this.misnamed.splice(0));
    return { commit: parent.commit, leftOut: misnamed.map((path) => ({ path, why: WHY.misnamed })) };
  }

  untracked(...options: string[]): Promise<string[]> {
    return this.git.list('ls-files', '-z', '--others', '--directory', ...NOT_JJ, ...options);
  }

  /** Whether the last survey found anything that the index lacks. Mostly it did not, and then git need not look again. */
  hasUntracked(): boolean {
    if (!this.seen || this.seen.repositories.some((path) => path.includes('/'))) return true;
    const files = new Set(this.tracked);
    const folders = new Set(this.tracked.map((path) => dirname(path)));
    for (const folder of folders) folders.add(dirname(folder));
    for (const [path, { isFolder }] of this.seen.found) if (!(isFolder ? folders : files).has(path)) return true;
    return false;
  }

  /** The files that were too large for the last commit, also if a crash came in between. */
  tooLarge(): LeftOut[] {
    return readJson<LeftOut[]>(this.tooLargeFile) ?? [];
  }

  forgetTooLarge(): void {
    rmSync(this.tooLargeFile, { force: true });
  }

  /** What jj left out without a word, and is either not ignored or seems to be source. */
  async leftOut(scope: string[] | undefined): Promise<LeftOut[]> {
    const paths = await this.untracked('--exclude-standard', '--no-empty-directory');
    const ignored = scope && this.seen ? await findIgnoredSource(this.git, this.seen.found, this.tracked, scope) : [];
    return [...paths.map((path) => ({ path, why: WHY.nested })), ...ignored];
  }

  async clean(): Promise<void> {
    await this.git.run(['clean', '-ffdxq', ...NOT_JJ]);
  }

  private get tooLargeFile(): string {
    return join(dirname(this.path), 'too-large.json');
  }

  /** jj limits only files that are new to it. This puts back, or removes, each that has grown past the limit. */
  private async dropLargeFiles(forced: string[]): Promise<string[]> {
    const large = [...(this.seen?.found ?? [])].filter(([, { size }]) => size > LIMITS.newFileBytes);
    if (large.length === 0) return [];
    const before = new Map<string, number>();
    for (const [path] of large) {
      const id = await this.git.maybe('rev-parse', '--verify', '--quiet', `:0:${path}`);
      if (id) before.set(path, Number(await this.git.line('cat-file', '-s', id)));
    }
    const paths = large.flatMap(([path, { size }]) => (size > (before.get(path) ?? 0) ? path : []));
    const ignored = await this.git.ignoreRules(paths.filter((path) => !before.has(path) && !forced.includes(path)));
    const leftOut = paths.flatMap((path) =>
      ignored.has(path) ? [] : { path, why: before.has(path) ? WHY.grown : WHY.large },
    );
    if (leftOut.length > 0) await writeJson(this.tooLargeFile, [...this.tooLarge(), ...leftOut]);
    for (const path of paths) rmSync(join(this.path, path));
    const input = nulTerminated(paths.filter((path) => before.has(path)));
    if (input) await this.git.run(['checkout-index', '-z', '--stdin'], { input });
    return paths;
  }

  private jj(...args: string[]): Promise<Output> {
    return this.repository.jj.write(this.path, ...args);
  }

  /**
   * `update-stale` is the last resort, because it forks the operation log. After a fork, jj can take any other
   * workspace for stale, the empty first one too.
   */
  private evenIfStale(cwd: string, ...args: string[]): Promise<Output> {
    const { jj } = this.repository;
    return jj.write(cwd, ...args).catch(async () => {
      await jj.write(cwd, 'workspace', 'update-stale');
      return jj.write(cwd, ...args);
    });
  }

  /**
   * jj trusts a file whose size and mtime are as it left them, and a program can keep both. Gates would then pass on
   * content that no commit has. Nobody can set a ctime or an inode, so this gives such a file a new mtime.
   */
  private async expose(): Promise<void> {
    const recorded = statSync(join(this.path, '.jj', 'working_copy', 'tree_state')).mtimeMs;
    const { found, misnamed } = (this.seen = await survey(this.path));
    const [known, moved, now] = [this.folders, new Set<string>(), new Date()];
    this.folders = new Map();
    for (const [path, stats] of found) {
      const cameAlong = moved.size > 0 && moved.has(dirname(path));
      if (stats.isFolder) {
        this.folders.set(path, stats.ino);
        if (cameAlong || known.get(path) !== stats.ino) moved.add(path);
      } else if (stats.mtimeMs < recorded && (cameAlong || stats.ctimeMs >= recorded))
        lutimesSync(join(this.path, path), now, now);
    }
    this.misnamed.push(...misnamed);
  }
}
