import { existsSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { removeTree } from '../system/remove-tree.ts';
import { type Output, run } from '../system/run.ts';
import { chainCommits } from './chain.ts';
import { FLEET_AUTHOR, type Git, privateEnvironment } from './git.ts';

const HIDE_AFTER = 100;

/** jj on one private repository, where it does the rebases. It has no working copy to read or write. */
export class Jj {
  /** Concurrent commands would fork jj's operation log. */
  private readonly lock = new Mutex();
  private readonly env: NodeJS.ProcessEnv;
  /** jj needs a workspace to run in. This one stays empty. */
  private readonly workspace: string;
  private sinceHidden = 0;

  constructor(
    private readonly program: string,
    private readonly folder: string,
    private readonly git: Git,
  ) {
    const config = join(folder, 'jj.toml');
    const settings = [
      `user = { name = "${FLEET_AUTHOR.name}", email = "${FLEET_AUTHOR.email}" }`,
      'git.abandon-unreachable-commits = false',
      'revset-aliases."immutable_heads()" = "none()"',
      `templates.commit_summary = 'if(conflict, "conflict", "clean " ++ commit_id)'`,
    ];
    writeFileSync(config, settings.join('\n'));
    this.env = { ...privateEnvironment(folder), JJ_CONFIG: config };
    this.workspace = join(folder, 'jj');
  }

  /** For when the git repository is made anew. */
  async reset(): Promise<void> {
    await removeTree(this.workspace);
  }

  /**
   * Copies the first commit onto `onto`, and each further one onto the copy before it.
   * @returns The copies, up to the first commit that conflicts.
   */
  duplicate(commits: string[], onto: string): Promise<string[]> {
    return this.lock.runExclusive(async () => {
      if (!existsSync(this.workspace)) await this.init();
      if ((this.sinceHidden += commits.length) > HIDE_AFTER) await this.hideHeads();
      // git made these commits, so jj has to import them. It reads every branch for that, so there are only two.
      const [chain] = await Promise.all([
        chainCommits(this.git, commits, 'refs/heads/rebase/chain'),
        this.git.run(['update-ref', 'refs/heads/rebase/onto', onto]),
      ]);
      await this.run('git', 'import');
      // Reading the copies from jj's message saves another process.
      const { stderr } = await this.run('duplicate', ...chain, '--onto', onto);
      const summaries = [...stderr.matchAll(/^Duplicated (\w+) as (?:conflict|clean (\w+))$/gm)];
      const copies: string[] = [];
      for (const commit of chain) {
        const summary = summaries.find(([, original = '']) => commit.startsWith(original));
        if (!summary) throw new Error(`jj did not say where it put ${commit}`);
        if (!summary[2]) break;
        copies.push(summary[2]);
      }
      return copies;
    });
  }

  /** The first rebase does this, so that no agent waits for it. A crash leaves no half of a workspace. */
  private async init(): Promise<void> {
    const unfinished = `${this.workspace}.new`;
    await removeTree(unfinished);
    await run(this.program, ['git', 'init', '--git-repo', 'git', unfinished], { cwd: this.folder, env: this.env });
    renameSync(unfinished, this.workspace);
  }

  /**
   * Each chain that has been copied stays a head, and every command reads and stores the list of those. What is abandoned
   * here has no other descendant, so nothing is rewritten, and git keeps it.
   */
  private async hideHeads(): Promise<void> {
    await this.run('abandon', '--quiet', '~::(bookmarks() | working_copies())');
    this.sinceHidden = 0;
  }

  private run(...args: string[]): Promise<Output> {
    return run(this.program, [...args, '--ignore-working-copy'], { cwd: this.workspace, env: this.env });
  }
}
