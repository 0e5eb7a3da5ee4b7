import { existsSync, readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Memo } from '../memo.ts';
import { run } from '../system/run.ts';
import { ensureTool } from '../tools/ensure.ts';
import { userEnvironment } from './git.ts';

const SIGNATURE_FORMATS: Record<string, string> = { gpg: 'openpgp', gpgsm: 'x509', ssh: 'ssh' };
const programs = new Memo<string>();

/** The user's own jj repository, with their settings. Their working copy is never snapshotted or updated. */
export class UserJj {
  /** The git repository behind it, unless that is a `.git` beside it, which jj keeps in step by itself. */
  readonly store?: string;

  static at(checkout: string): UserJj | undefined {
    return existsSync(join(checkout, '.jj')) ? new UserJj(checkout) : undefined;
  }

  private constructor(private readonly path: string) {
    if (existsSync(join(path, '.git'))) return;
    // In any workspace but the first, `repo` is a file that points there.
    const repo = join(path, '.jj', 'repo');
    const store = join(statSync(repo).isFile() ? resolve(path, '.jj', readFileSync(repo, 'utf8')) : repo, 'store');
    this.store = resolve(store, readFileSync(join(store, 'git_target'), 'utf8'));
  }

  /** Lets git see where the bookmarks are. */
  async exportBookmarks(): Promise<void> {
    if (this.store) await this.jj('git', 'export');
  }

  /** Lets jj see a branch that git has moved. */
  async importBranches(): Promise<void> {
    if (this.store) await this.jj('git', 'import', '--config=git.abandon-unreachable-commits=false');
  }

  /** What git would call HEAD: the first parent of the working copy's commit. */
  async head(): Promise<string> {
    return this.jj('log', '--no-graph', '-r', '@', '-T', 'parents.first().commit_id()');
  }

  /** The user's name and address as variables for git, where jj knows them. */
  async identity(): Promise<NodeJS.ProcessEnv> {
    const [name, email] = await Promise.all(['name', 'email'].map((key) => this.jj('config', 'get', `user.${key}`)));
    if (!name || !email) return {};
    return { GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email };
  }

  /** git's options for signing as jj does. Undefined if the user does not sign with jj. */
  async signing(): Promise<string[] | undefined> {
    const keys = ['signing.behavior', 'git.sign-on-push', 'signing.backend', 'signing.key'];
    // jj fails for a key that is not set.
    const [behavior = '', onPush, backend = '', key] = await Promise.all(
      keys.map((name) => this.jj('config', 'get', name).catch(() => '')),
    );
    const format = SIGNATURE_FORMATS[backend];
    if (!format || !(['own', 'force'].includes(behavior) || onPush === 'true')) return undefined;
    return ['-c', `gpg.format=${format}`, ...(key ? ['-c', `user.signingKey=${key}`] : [])];
  }

  private async jj(...args: string[]): Promise<string> {
    const program = await programs.get('jj', () => ensureTool('jj'));
    const options = { cwd: this.path, env: userEnvironment() };
    return (await run(program, ['--ignore-working-copy', '--color=never', ...args], options)).stdout.trim();
  }
}
