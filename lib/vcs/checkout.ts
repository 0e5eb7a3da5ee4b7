import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { FleetError } from '../errors.ts';
import { Memo } from '../memo.ts';
import { EMPTY_TREE, Git, userEnvironment } from './git.ts';
import { UserJj } from './user-jj.ts';
import { readRefs, type Ref } from './user-state.ts';

/** Someone else moved one of Fleet's branches. `ahead` says that they only added commits. */
export interface MovedBranch {
  tip: string;
  ahead: boolean;
}

/** The user's repository. Nothing here touches their working tree or index, or moves a branch that is not Fleet's. */
export class Checkout {
  /** By path. */
  private readonly commonDirs = new Memo<string>();

  /** @param path It changes when the repository is moved. */
  constructor(
    public path: string,
    private readonly env = process.env,
  ) {}

  get git(): Git {
    const store = this.jj?.store;
    return new Git(this.path, { ...userEnvironment(this.env), ...(store && { GIT_DIR: store }) }, () =>
      this.requirePath(),
    );
  }

  /** Set where the user works with jj. */
  get jj(): UserJj | undefined {
    return UserJj.at(this.path);
  }

  /** What to clone or fetch from. */
  get source(): string {
    return this.jj?.store ?? this.requirePath();
  }

  get exists(): boolean {
    return existsSync(this.path);
  }

  requirePath(): string {
    if (this.exists) return this.path;
    throw new FleetError(
      `The repository is no longer at ${this.path}.`,
      'If it has moved, run fleet in its new place, and its epics follow it. Otherwise put it back.',
    );
  }

  /** The ref that an epic starts from and is merged into: the one named, else the branch that is checked out. */
  async base(named: string | undefined): Promise<{ ref: string; commit: string }> {
    await this.jj?.exportBookmarks();
    const ref = named === undefined ? await this.currentRef() : `refs/heads/${named}`;
    // `main~1` is a revision, and no branch that could be merged into.
    const commit = /[~^:]|@\{/.test(ref) ? undefined : await this.git.commitOf(ref);
    if (commit && commit.length > EMPTY_TREE.length) {
      throw new FleetError(
        'This repository uses SHA-256 object ids, which jj cannot open, so Fleet cannot work in it.',
        'Work in a SHA-1 copy: git init ../copy && git fast-export --all | git -C ../copy fast-import',
      );
    }
    if (commit) return { ref, commit };
    throw named === undefined
      ? new FleetError(
          'There is no commit to start from here.',
          'Commit your project, or name a branch in fleet.yaml: base: main',
        )
      : new FleetError(`The base is to be "${named}", and there is no such branch.`, 'See your branches: git branch');
  }

  /** Where a base is now. A detached HEAD that has since moved onto a branch is no longer that base. */
  async baseTip(ref: string): Promise<string | undefined> {
    await this.jj?.exportBookmarks();
    if (ref === 'HEAD' && (await this.git.maybe('symbolic-ref', '--quiet', 'HEAD'))) return undefined;
    return this.git.commitOf(ref);
  }

  async branch(name: string): Promise<{ tip: string; checkedOutIn?: string } | undefined> {
    await this.jj?.exportBookmarks();
    const ref = `refs/heads/${name}`;
    const listed = await this.git.line('for-each-ref', '--format=%(refname)%00%(objectname)%00%(worktreepath)', ref);
    const [found, tip, worktree] = listed.split('\0');
    // git also names a bare repository, whose HEAD checks nothing out.
    const checkedOutIn = worktree && existsSync(join(worktree, '.git')) ? worktree : undefined;
    return found === ref && tip ? { tip, checkedOutIn } : undefined;
  }

  /** No worktree is on a branch while it is rebased, yet `git rebase --abort` would undo any move of it. */
  async isRebasing(ref: string): Promise<boolean> {
    const common = await this.commonDirs.get(this.path, () => this.git.commonDir());
    const linked = join(common, 'worktrees');
    return [common, ...(existsSync(linked) ? readdirSync(linked) : []).map((name) => join(linked, name))]
      .flatMap((folder) => ['rebase-merge', 'rebase-apply'].map((kind) => join(folder, kind, 'head-name')))
      .some((file) => existsSync(file) && readFileSync(file, 'utf8').trim() === ref);
  }

  /**
   * Moves one of Fleet's branches from `from` to `to` by compare-and-swap. Running it twice is safe, because a branch
   * that already holds `to` is left alone. A missing branch is made. One that a person has moved, also back, stays where it is.
   */
  async publish(name: string, from: string, to: string, repository: string): Promise<MovedBranch | undefined> {
    const [found] = await Promise.all([this.branch(name), this.git.fetch(repository, to)]);
    if (found && found.tip !== from && (await this.git.isAncestor(to, found.tip))) {
      await this.jj?.importBranches();
      return undefined;
    }
    const moved = await this.compare(found?.tip, from);
    if (moved) return moved;
    if (found?.checkedOutIn) {
      throw new FleetError(
        `${name} is checked out in ${found.checkedOutIn}, so moving it would change your working tree.`,
        'Leave the branch there, keeping its files: git switch --detach',
      );
    }
    if (await this.isRebasing(`refs/heads/${name}`))
      throw new FleetError(`${name} is being rebased, so it cannot move.`, 'End the rebase: git rebase --abort');
    await this.git.run(['update-ref', '-m', 'fleet', `refs/heads/${name}`, to, found?.tip ?? '']);
    await this.jj?.importBranches();
    return undefined;
  }

  /** Deletes one of Fleet's branches, unless it has moved from `tip`. */
  async deleteBranch(name: string, tip: string): Promise<void> {
    await this.git.run(['update-ref', '-d', `refs/heads/${name}`, tip]);
    await this.jj?.importBranches();
  }

  /** The branches that are not Fleet's, among those that a filter of `for-each-ref` picks. */
  ownBranches(filter: string): Promise<Ref[]> {
    return readRefs(this.git, [filter, 'refs/heads']);
  }

  async moved(name: string, head: string): Promise<MovedBranch | undefined> {
    return this.compare((await this.branch(name))?.tip, head);
  }

  private async compare(tip: string | undefined, head: string): Promise<MovedBranch | undefined> {
    if (tip === undefined || tip === head) return undefined;
    return { tip, ahead: await this.git.isAncestor(head, tip) };
  }

  /** A detached HEAD stands for the one branch that is on it, as in a jj repository, and otherwise for itself. */
  private async currentRef(): Promise<string> {
    const { jj, git } = this;
    const attached = jj?.store ? undefined : await git.maybe('symbolic-ref', '--quiet', 'HEAD');
    if (attached) return attached;
    const head = jj?.store ? await jj.head() : 'HEAD';
    const [only, ...others] = await this.ownBranches(`--points-at=${head}`);
    if (only && others.length === 0) return only.name;
    if (!jj?.store) return 'HEAD';
    throw new FleetError(
      `Fleet merges into a bookmark, and the parent of your working copy has ${only ? 'several' : 'none'}.`,
      'Name one in fleet.yaml (base: main), or put one there: jj bookmark set main -r @-',
    );
  }
}
