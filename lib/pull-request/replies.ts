// Fleet replies under the user's login, so a hidden mark tells its replies from the user's own comments.
import type { Forge, ForgeComment } from '../forges/forge.ts';
import { plain } from './plain-text.ts';

/** What has come of the comments in a thread. */
export interface Outcome {
  /** Names the reply: by its fix-up, or by the comment if that gets none. */
  key: string;
  thread: string;
  commits: string[];
  /** Why there is no commit, if there is none. */
  why: string;
}

const markOf = (key: string): string => `<!-- fleet reply ${key} -->`;

export const isFleetReply = ({ body }: ForgeComment): boolean => /^<!-- fleet reply \S+ -->\s*(?![^])/m.test(body);

/** A reply that is there already is not posted again. @param signed The copies that were pushed in place of commits. */
export async function postReplies(
  forge: Forge,
  { number, instanceId, signed }: { number: number; instanceId: string; signed: Record<string, string> },
  outcomes: Outcome[],
): Promise<void> {
  const posted = (await forge.comments(number)).filter(({ canWrite }) => canWrite);
  for (const { key, thread, commits, why } of outcomes) {
    const mark = markOf(`${instanceId}/${key}`);
    if (posted.some(({ body }) => body.includes(mark))) continue;
    const text =
      commits.length > 0
        ? `Fleet's agent answered this in ${commits.map((commit) => signed[commit] ?? commit).join(', ')}.`
        : `Fleet changed nothing for this. ${plain(why, 2000)}`;
    await forge.reply(number, thread, `${text}\n\n${mark}`);
  }
}
