// GitLab keeps every comment as a note in a discussion, beside its own notes of pushes and approvals.
import * as z from 'zod';
import { type ForgeApi, ignoreNotFound } from '../api.ts';
import { withPermissions } from '../comments.ts';
import type { ForgeComment } from '../forge.ts';

/** The lowest role that may push. */
const DEVELOPER = 30;

const note = z.object({
  id: z.number(),
  body: z.string(),
  author: z.object({ id: z.number(), username: z.string() }),
  created_at: z.string(),
  system: z.boolean(),
  internal: z.boolean().nullish(),
  resolved: z.boolean().nullish(),
  position: z
    .object({ new_path: z.string().nullish(), new_line: z.number().nullish(), old_line: z.number().nullish() })
    .nullish(),
});
const discussion = z.object({ id: z.string(), notes: z.array(note) });
const member = z.object({
  access_level: z.number(),
  state: z.string(),
  membership_state: z.string().default('active'),
});

export async function listComments(api: ForgeApi, project: string, number: number): Promise<ForgeComment[]> {
  const discussions = await api.list(`${project}/merge_requests/${number}/discussions`, discussion);
  const posted = discussions.flatMap(({ id: thread, notes }) =>
    notes
      // The words of an internal note could end up in a commit or the description, which more people can read.
      .filter(({ system, internal }) => !system && !internal)
      .map(({ id, body, author, created_at, resolved, position }) => ({
        ...{ id: String(id), thread, author: author.username, body, user: author.id, postedAt: created_at },
        isResolved: resolved ?? false,
        path: position?.new_path ?? undefined,
        line: position?.new_line ?? position?.old_line ?? undefined,
      })),
  );
  return withPermissions(posted, (user) => canWrite(api, project, user));
}

async function canWrite(api: ForgeApi, project: string, user: number): Promise<boolean> {
  // `all` includes those who are members through a group.
  const found = await api.get(`${project}/members/all/${user}`, member).catch(ignoreNotFound);
  if (found?.state !== 'active' || found.membership_state !== 'active' || found.access_level < DEVELOPER) return false;
  return !(await api.get(`users/${user}`, z.object({ bot: z.boolean() }))).bot;
}
