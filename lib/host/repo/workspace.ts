import { mkdirSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Revision } from '../../core/ids.ts';
import { removeTree } from '../remove-tree.ts';
import { writeGitView } from './git-view.ts';
import type { Git } from './git.ts';
import { fileset } from './jj.ts';
import type { Repository } from './repository.ts';

export interface Committed extends Revision {
  /** Files that are not ignored and that jj still left out: too large, or in a nested repository. */
  leftOut: string[];
}

const NOT_JJ = ['--exclude', '/.jj'];

/** One jj workspace. Its files are `path`, and the rest of `folder` is the host's own. */
export class Workspace {
  readonly path: string;
  /** The commit that its tracked files were last made to match, unless they have been edited since. */
  at?: string;
  /** Whether jj's record of it can be trusted. After a crash it cannot, and the workspace is made anew. */
  private sound = false;
  private readonly index: string;
  private readonly git: Git;

  constructor(
    private readonly repository: Repository,
    readonly folder: string,
  ) {
    this.path = join(folder, 'tree');
    this.index = join(folder, 'index');
    this.git = repository.git.with({ GIT_WORK_TREE: this.path, GIT_INDEX_FILE: this.index }, this.path);
  }

  /** Leaves exactly the files of `commit`, and nothing that an earlier user left. */
  async checkout(commit: string): Promise<void> {
    this.at = undefined;
    const reused = this.sound && (await this.switchTo(commit).catch(() => false));
    if (!reused) await this.create(commit);
    await this.show(commit);
  }

  /** Takes over a workspace that a crash left, with its edits. Returns the commit that they are on top of. */
  async recover(): Promise<string> {
    rmSync(`${this.index}.lock`, { force: true });
    await this.jj('workspace', 'update-stale');
    const { stdout } = await this.jj('log', '--ignore-working-copy', '--no-graph', '-r', '@-', '-T', 'commit_id');
    return stdout;
  }

  /** Gives files the content that they have in another commit, as uncommitted edits. All files, if none are named. */
  async restore(from: string, paths: string[] = []): Promise<void> {
    this.at = undefined;
    await this.jj('restore', '--from', from, ...paths.map(fileset));
  }

  /** Files that are new or may differ from the last checkout, found without storing any of them. */
  editedFiles(): Promise<string[]> {
    return this.git.list('ls-files', '-z', '--modified', '--others', '--exclude-standard', ...NOT_JJ);
  }

  async isEdited(): Promise<boolean> {
    return (await this.jj('log', '--no-graph', '-r', '@', '-T', 'empty')).stdout !== 'true';
  }

  /** Commits the edits, and then removes all else, so that whatever runs here next sees the committed tree alone. */
  async commit(message: string): Promise<Committed> {
    const [, parent] = this.repository.jj.summaries(await this.jj('commit', `--message=${message}`));
    if (!parent) throw new Error('jj did not say what it committed');
    return this.audit(parent.commit);
  }

  /** The second half of `commit`, for a commit that was made just before a crash. */
  async audit(commit: string): Promise<Committed> {
    const [revision] = await Promise.all([this.repository.revision(commit), this.show(commit)]);
    if ((await this.untracked()).length === 0) return { ...revision, leftOut: [] };
    const leftOut = await this.untracked('--exclude-standard', '--no-empty-directory');
    await this.clean().catch(() => (this.at = undefined));
    return { ...revision, leftOut };
  }

  /** Files and whole folders that the commit lacks, ignored ones too. Folders end with a slash. */
  untracked(...options: string[]): Promise<string[]> {
    return this.git.list('ls-files', '-z', '--others', '--directory', ...NOT_JJ, ...options);
  }

  private jj(...args: string[]): ReturnType<Repository['jj']['write']> {
    return this.repository.jj.write(this.path, ...args);
  }

  private async clean(): Promise<void> {
    await this.git.run(['clean', '-ffdxq', ...NOT_JJ]);
  }

  /** jj passes over a file that something is in the way of, and still exits with 0. */
  private async switchTo(commit: string): Promise<boolean> {
    await this.clean();
    return !/updates were skipped/.test((await this.jj('new', commit)).stderr);
  }

  private async create(commit: string): Promise<void> {
    const { jj, home } = this.repository;
    const name = basename(this.folder);
    this.sound = false;
    await Promise.all([this.path, `${this.index}.lock`].map(removeTree));
    mkdirSync(this.folder, { recursive: true });
    await jj.write(home, 'workspace', 'forget', '--ignore-working-copy', name);
    await jj.write(home, 'workspace', 'add', '--name', name, '--revision', commit, this.path);
    this.sound = true;
  }

  private async show(commit: string): Promise<void> {
    await this.git.run(['read-tree', commit]);
    await writeGitView(this.path, this.repository.gitDir, commit, this.index);
    this.at = commit;
  }
}
