// What a forge knows, in neither forge's words, and what a test can do to it.
import { execFileSync } from 'node:child_process';
import { join } from 'node:path';

export const PROJECT = 'shop/till';

/** `owner` has the login. `reader` belongs to the project but may not push, and `bot` may. */
export const USERS = ['owner', 'writer', 'reader', 'stranger', 'bot'];

export class ForgeState {
  pulls = [];
  comments = [];
  jobs = [];
  /** Each as `METHOD path`. */
  requests = [];
  pageSize = 100;
  loginExpired = false;
  /** Set it to `{ seconds }`, with `secondary: true` for a limit that names a wait and no reset, and unset it again. */
  rateLimit = undefined;
  /** Answers with 502. */
  isDown = false;
  #ids = 1000;

  constructor(folder) {
    this.folder = folder;
    this.bare = join(folder, `${PROJECT}.git`);
    execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', this.bare], { env: this.#gitEnv });
  }

  get #gitEnv() {
    const [name, email] = ['Forge', 'forge@localhost'];
    return {
      ...{ PATH: process.env.PATH, HOME: this.folder, GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email },
      ...{ GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email },
    };
  }

  /** In the bare repository. */
  git(...args) {
    return execFileSync('git', ['--git-dir', this.bare, ...args], { env: this.#gitEnv, encoding: 'utf8' }).trim();
  }

  /** Empty if there is no such branch. */
  tip(branch) {
    return this.git('for-each-ref', '--format=%(objectname)', `refs/heads/${branch}`);
  }

  /** The latest pull request, which the other methods act on. Set `needsBase` on it to `conflict`, `behind` or false. */
  get pull() {
    return this.pulls.at(-1);
  }

  /** What was posted through the API. `thread` is that of the comment, or a new one in the conversation. */
  get replies() {
    return this.comments.filter(({ isReply }) => isReply);
  }

  open(fields) {
    const tip = () => this.tip(fields.branch);
    const pull = {
      ...{ number: this.pulls.length + 1, state: 'open', needsBase: false, fromFork: false, body: '', ...fields },
      get head() {
        return this.finalHead ?? tip();
      },
    };
    this.pulls.push(pull);
    return pull;
  }

  /**
   * @param options `by` is one of USERS. With `path` and `line` it is on a line, with `replyTo` in that comment's
   *   thread, with `review` (`changes`, `comment` or `approve`) a review's text, and otherwise in the conversation.
   *   `unsent` keeps it in a review that has not been submitted.
   */
  comment(body, { by = 'writer', replyTo, pull = this.pull.number, ...rest } = {}) {
    const id = ++this.#ids;
    const place = replyTo ? { thread: replyTo.thread, path: replyTo.path, line: replyTo.line } : { thread: id };
    const at = new Date(Date.UTC(2026, 0, 1) + id * 1000).toISOString();
    this.comments.push({ id, pull, by, body, at, resolved: false, ...place, ...rest });
    return this.comments.at(-1);
  }

  resolve({ thread }) {
    for (const comment of this.comments) if (comment.thread === thread) comment.resolved = true;
  }

  /**
   * Another run of the same name on the same commit is a retry.
   * @param options `commit` is by default the head. `allowed` lets it fail. GitHub takes `kind`: `actions` (with a
   *   `workflow`), `check` or `status`. GitLab takes `pipeline`: `branch`, `request` or `merged`, and `inChild`.
   */
  failJob(name, log, { commit = this.pull.head, ...rest } = {}) {
    this.jobs.push({ id: ++this.#ids, name, log, commit, failed: true, ...rest });
    return this.jobs.at(-1);
  }

  passJob(name, options) {
    return this.failJob(name, 'Passed.', { ...options, failed: false });
  }

  /** Also deletes the branch, whose last commit a ref of the forge's keeps. @returns The new commit of the base. */
  squashMerge() {
    const { number, base, branch, head, title } = this.pull;
    const commit = this.git('commit-tree', this.git('merge-tree', '--write-tree', base, head), '-p', base, '-m', title);
    Object.assign(this.pull, { state: 'merged', finalHead: head });
    this.git('update-ref', `refs/heads/${base}`, commit);
    this.git('update-ref', `refs/pull/${number}/head`, head);
    this.git('update-ref', '-d', `refs/heads/${branch}`);
    return commit;
  }

  close() {
    Object.assign(this.pull, { state: 'closed', finalHead: this.pull.head });
  }
}

/** Without the runs that were retried. */
export const withoutRetried = (jobs) => jobs.filter((job) => job === jobs.findLast(({ name }) => name === job.name));

/** Answers with the page that was asked for. Both forges link to the next in the same way. */
export function page(c, state, items, key) {
  const size = Math.min(Number(c.req.query('per_page') ?? 20), state.pageSize);
  const number = Number(c.req.query('page') ?? 1);
  const next = new URL(c.req.url);
  next.searchParams.set('page', String(number + 1));
  if (items.length > number * size) c.header('link', `<${next}>; rel="next"`);
  const some = items.slice((number - 1) * size, number * size);
  return c.json(key ? { total_count: items.length, [key]: some } : some);
}
