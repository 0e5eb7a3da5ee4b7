import { Memo } from '../memo.ts';
import type { ForgeComment } from './forge.ts';

export interface PostedComment<User> extends Omit<ForgeComment, 'canWrite'> {
  user: User;
  /** In ISO 8601. */
  postedAt: string;
}

/** Puts the oldest first, and asks once for each author's permission. */
export async function withPermissions<User>(
  posted: PostedComment<User>[],
  canWrite: (user: User) => Promise<boolean>,
): Promise<ForgeComment[]> {
  const permissions = new Memo<boolean>();
  const comments: ForgeComment[] = [];
  for (const each of posted.toSorted((a, b) => Date.parse(a.postedAt) - Date.parse(b.postedAt))) {
    const { id, thread, author, body, isResolved, path, line, user } = each;
    const permission = await permissions.get(author, () => canWrite(user));
    comments.push({ id, thread, author, canWrite: permission, body, isResolved, path, line });
  }
  return comments;
}
