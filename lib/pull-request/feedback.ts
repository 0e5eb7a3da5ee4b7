// Words a pull request's comments and failed jobs as specs. What they say is quoted, and never becomes a title.
import { render } from '../agents/prompts/render.ts';
import type { Feedback } from '../domain/epic/following.ts';
import type { FailedJob, Forge, ForgeComment } from '../forges/forge.ts';
import { groupBy } from '../group-by.ts';
import type { Blobs } from '../root/blobs.ts';
import { oneLine, printable, tail } from '../text/format.ts';
import { isFleetReply } from './replies.ts';

const COMMENT_CHARS = 20_000;
const QUOTED_COMMENTS = 10;
/** Shared by the logs of one fix-up. */
const LOG_CHARS = 30_000;
const QUOTED_LOGS = 5;

/** Every line is marked, so no text can seem to have left the quotation. */
const quote = (text: string): string =>
  printable(text.replace(/\r\n?|[\u2028\u2029]/g, '\n'))
    .trimEnd()
    .replace(/^/gm, '> ');

/** Only those who may push can ask for work, and nobody else's words are passed on. */
export function readComments(blobs: Blobs, comments: ForgeComment[], handled: string[]): Promise<Feedback[]> {
  const counted = comments.filter(
    (each) => each.canWrite && !each.isResolved && each.body.trim() && !isFleetReply(each),
  );
  const idOf = ({ id }: ForgeComment): string => `comment ${id}`;
  const isNew = (comment: ForgeComment): boolean => !handled.includes(idOf(comment));
  const threads = [...groupBy(counted, ({ thread }) => [thread])].filter(([, thread]) => thread.some(isNew));
  return Promise.all(
    threads.map(async ([subject, thread]): Promise<Feedback> => {
      const { path, line } = thread.find((comment) => comment.path) ?? {};
      const shownPath = path && oneLine(path, 300);
      const shown = thread.filter((comment, index) => isNew(comment) || index >= thread.length - QUOTED_COMMENTS);
      const comments = shown.map((comment) => ({
        ...{ isNew: isNew(comment), author: oneLine(comment.author, 100) },
        quoted: quote(comment.body.slice(0, COMMENT_CHARS)),
      }));
      return {
        ...{ kind: 'comment', subjects: [subject], ids: thread.filter(isNew).map(idOf), path },
        about: shownPath ? `the review comment on ${shownPath}` : 'a review comment',
        spec: await blobs.put(render('review-comment', { path: shownPath, line, comments })),
      };
    }),
  );
}

/** Jobs that fail together mostly have one cause, so they make one fix-up. */
export async function readJobs(
  blobs: Blobs,
  forge: Forge,
  failed: FailedJob[],
  handled: string[],
): Promise<Feedback[]> {
  const idOf = ({ id }: FailedJob): string => `job ${id}`;
  const fresh = failed.filter((job) => !handled.includes(idOf(job)));
  if (fresh.length === 0) return [];
  const jobs = [];
  for (const [index, job] of fresh.entries()) {
    const log = index < QUOTED_LOGS ? await forge.logOf(job) : '';
    const share = Math.floor(LOG_CHARS / Math.min(fresh.length, QUOTED_LOGS));
    jobs.push({
      name: quote(oneLine(job.name, 100)),
      quoted: log.trim() ? quote(tail(log, share)) : '(None is shown.)',
    });
  }
  const about = jobs.length === 1 ? `the CI job ${oneLine(fresh[0]?.name ?? '', 100)}` : `${jobs.length} CI jobs`;
  const spec = await blobs.put(render('failed-jobs', { jobs }));
  return [{ kind: 'job', subjects: fresh.map(({ name }) => name), ids: fresh.map(idOf), about, spec }];
}
