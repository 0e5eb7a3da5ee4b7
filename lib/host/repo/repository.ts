import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { inflateSync } from 'node:zlib';
import { FleetError } from '../../core/errors.ts';
import { type Revision, shortCommit } from '../../core/ids.ts';
import { Memo } from '../../core/memo.ts';
import { removeTree } from '../remove-tree.ts';
import type { Checkout } from './checkout.ts';
import { EMPTY_TREE, Git, privateEnvironment, userEnvironment } from './git.ts';
import { Jj } from './jj.ts';

export type Rebased = { ok: true; revision: Revision } | { ok: false; conflicts: string[] };

const CONFIG = '[core]\n\tbare = true\n\texcludesFile = /dev/null\n';
/** Lets git do without what a partial clone never downloaded, and gives it nowhere to ask for more. */
const PARTIAL_CONFIG = '[remote "origin"]\n\tpromisor = true\n\turl = /dev/null\n';

export const privateGit = (folder: string): Git =>
  new Git(folder, { ...privateEnvironment(folder), GIT_DIR: join(folder, 'git') });

/** The checkout that a project's repository was made from. Undefined if it has none. */
export function checkoutPathOf(folder: string): string | undefined {
  return existsSync(join(folder, 'ready')) ? readFileSync(join(folder, 'ready'), 'utf8') : undefined;
}

/**
 * One project's private jj repository, over a bare git one. No commit in it is ever rewritten: a rebase makes a copy.
 * So commit ids stay good across retries, and no workspace goes stale because of what happened in another.
 */
export class Repository {
  readonly git: Git;
  readonly jj: Jj;
  readonly gitDir: string;
  /** jj's first workspace, which stays empty. Commands that need no files run here. */
  readonly home: string;
  private readonly changes = new Memo<string[]>(100);

  private constructor(
    readonly folder: string,
    readonly checkout: Checkout,
    jj: string,
  ) {
    this.gitDir = join(folder, 'git');
    this.home = join(folder, 'jj');
    this.git = privateGit(folder);
    this.jj = new Jj(jj, folder);
  }

  /** Call it once in a process's life: it takes every lock that it finds for a dead process's. */
  static async open(folder: string, checkout: Checkout, jj: string): Promise<Repository> {
    mkdirSync(folder, { recursive: true });
    const repository = new Repository(folder, checkout, jj);
    const ready = join(folder, 'ready');
    if (existsSync(ready)) {
      repository.breakLocks();
    } else {
      await repository.create(checkout);
      await writeFileAtomic(ready, checkout.path);
    }
    return repository;
  }

  async revision(commit: string): Promise<Revision> {
    return { commit, tree: await this.git.line('rev-parse', `${commit}^{tree}`) };
  }

  /** The same for a commit that jj has made, without a process: jj writes loose objects, and nothing here packs them. */
  madeByJj(commit: string): Revision {
    const object = inflateSync(readFileSync(join(this.gitDir, 'objects', commit.slice(0, 2), commit.slice(2))));
    const start = object.indexOf('\0tree ') + '\0tree '.length;
    return { commit, tree: object.toString('latin1', start, start + commit.length) };
  }

  /** An attempt's gates all ask the same. */
  changedFiles(from: string, to: string): Promise<string[]> {
    return this.changes.get(`${from} ${to}`, () => this.git.changedFiles(from, to));
  }

  /** Brings a commit over from the user's repository. */
  async fetch(checkout: Checkout, commit: string): Promise<Revision> {
    await new Git(this.folder, { ...userEnvironment(), GIT_DIR: this.gitDir }).fetch(
      checkout.source,
      commit,
      '--update-shallow',
    );
    if (this.isPartial) await this.requireFiles(commit);
    return this.adopt(commit);
  }

  /** Makes a commit that git made or fetched known to jj. Its ref never moves, so jj never sees it as rewritten. */
  async adopt(commit: string): Promise<Revision> {
    await this.git.run(['update-ref', `refs/heads/known/${commit}`, commit]);
    await this.jj.write(this.home, 'git', 'import', '--ignore-working-copy');
    return this.revision(commit);
  }

  /** Running it twice makes two equal copies, and only the one that is returned is ever used. */
  async rebase(commit: string, onto: string): Promise<Rebased> {
    const [copy] = this.jj.summaries(
      await this.jj.write(this.home, 'duplicate', '--ignore-working-copy', commit, '--onto', onto),
    );
    if (!copy) throw new Error(`jj did not say where it put ${commit}`);
    if (copy.conflicts.length > 0) return { ok: false, conflicts: copy.conflicts };
    return { ok: true, revision: this.madeByJj(copy.commit) };
  }

  private async create(checkout: Checkout): Promise<void> {
    if ((await checkout.git.line('rev-parse', '--show-object-format')) !== 'sha1') {
      throw new FleetError('This repository uses SHA-256 object ids, which jj cannot open.');
    }
    await Promise.all([this.gitDir, this.home].map(removeTree));
    const clone = ['clone', '--quiet', '--bare', '--single-branch', '--no-tags', '--template=', '--dissociate'];
    await new Git(this.folder, userEnvironment()).run([...clone, checkout.source, this.gitDir]);
    // Only the objects are wanted. A mirror of the user's branch would make jj follow them when they amend it.
    for (const refs of ['packed-refs', 'refs/heads']) await removeTree(join(this.gitDir, refs));
    writeFileSync(join(this.gitDir, 'HEAD'), 'ref: refs/heads/unborn\n');
    writeFileSync(join(this.gitDir, 'config'), CONFIG + (this.isPartial ? PARTIAL_CONFIG : ''));
    await this.jj.write(this.folder, 'git', 'init', '--git-repo', this.gitDir, this.home);
  }

  private get isPartial(): boolean {
    return readdirSync(join(this.gitDir, 'objects', 'pack')).some((name) => name.endsWith('.promisor'));
  }

  private async requireFiles(commit: string): Promise<void> {
    if (!/^\?/m.test(await this.git.text('rev-list', '--objects', '--no-walk', '--missing=print', commit))) return;
    throw new FleetError(
      `Your partial clone lacks some files of ${shortCommit(commit)}, and a workspace needs them all.`,
      `Download them, and start the epic anew: git diff --shortstat ${EMPTY_TREE} ${commit}`,
    );
  }

  private breakLocks(): void {
    const refs = readdirSync(join(this.gitDir, 'refs'), { recursive: true, encoding: 'utf8' });
    for (const path of [...readdirSync(this.gitDir), ...refs.map((ref) => join('refs', ref))]) {
      if (path.endsWith('.lock')) rmSync(join(this.gitDir, path));
    }
  }
}
