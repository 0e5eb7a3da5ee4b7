import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Mutex } from 'async-mutex';
import { removeTree } from '../system/remove-tree.ts';
import { type Output, run } from '../system/run.ts';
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

  async init(gitDir: string): Promise<void> {
    await removeTree(this.workspace);
    await run(this.program, ['git', 'init', '--git-repo', gitDir, this.workspace], { cwd: this.folder, env: this.env });
  }

  /**
   * Copies the first commit onto `onto`, and each further one onto the copy before it. git may have made any of them, so
   * all are imported first.
   * @returns The copies, up to the first commit that conflicts.
   */
  duplicate(commits: string[], onto: string): Promise<string[]> {
    return this.lock.runExclusive(async () => {
      if ((this.sinceHidden += commits.length) > HIDE_AFTER) await this.hideHeads();
      // Every import reads every branch, so the same few are used each time.
      const updates = [onto, ...commits].map((commit, index) => `update refs/heads/rebase/${index} ${commit}\n`);
      await this.git.run(['update-ref', '--stdin'], { input: updates.join('') });
      await this.run('git', 'import');
      const copies: string[] = [];
      for (const commit of commits) {
        // Reading the copy from jj's message saves another process.
        const { stderr } = await this.run('duplicate', commit, '--onto', copies.at(-1) ?? onto);
        const summary = /^Duplicated \w+ as (?:conflict|clean (\w+))$/m.exec(stderr);
        if (!summary) throw new Error(`jj did not say where it put ${commit}`);
        if (!summary[1]) break;
        copies.push(summary[1]);
      }
      return copies;
    });
  }

  /**
   * Each commit that has been copied stays a head, and every command reads and stores the list of those. A head has no
   * descendant, so abandoning it rewrites nothing, and git keeps it.
   */
  private async hideHeads(): Promise<void> {
    await this.run('abandon', '--quiet', 'visible_heads() ~ (bookmarks() | working_copies())');
    this.sinceHidden = 0;
  }

  private run(...args: string[]): Promise<Output> {
    return run(this.program, [...args, '--ignore-working-copy'], { cwd: this.workspace, env: this.env });
  }
}
