// GitHub keeps the conversation, the reviews and the comments on lines in three lists.
import * as z from 'zod';
import { type ForgeApi, ignoreNotFound } from '../api.ts';
import { type PostedComment, withPermissions } from '../comments.ts';
import type { ForgeComment } from '../forge.ts';

/** Null for a deleted account. */
const user = z.object({ login: z.string(), type: z.string() }).nullable();
const written = z.object({ id: z.number(), user, body: z.string().default('') });
const note = written.extend({ created_at: z.string() });
const review = written.extend({ state: z.string(), submitted_at: z.string().nullish() });
const lineComment = note.extend({
  in_reply_to_id: z.number().nullish(),
  pull_request_review_id: z.number().nullable(),
  path: z.string(),
  line: z.number().nullish(),
  original_line: z.number().nullish(),
});

type GithubUser = z.output<typeof user>;

export async function listComments(api: ForgeApi, number: number): Promise<ForgeComment[]> {
  const repo = `repos/${api.project}`;
  const notes = await api.list(`${repo}/issues/${number}/comments`, note);
  const onLines = await api.list(`${repo}/pulls/${number}/comments`, lineComment);
  const reviews = await api.list(`${repo}/pulls/${number}/reviews`, review);
  // The user is also shown the comments of a review that they have not submitted.
  const sent = new Set([null, ...reviews.filter(({ state }) => state !== 'PENDING').map(({ id }) => id)]);
  const threadOf = ({ id, in_reply_to_id }: z.output<typeof lineComment>): string => `line-${in_reply_to_id ?? id}`;
  const firsts = onLines.length > 0 ? await firstsOfResolvedThreads(api, number) : [];
  const resolved = new Set(onLines.filter(({ id }) => firsts.includes(String(id))).map(threadOf));

  const posted = [
    ...notes.map((each) => postedAs('note', each, each.created_at)),
    ...reviews
      .filter(({ state, body }) => (state === 'COMMENTED' || state === 'CHANGES_REQUESTED') && body.trim())
      .map((each) => postedAs('review', each, each.submitted_at ?? '')),
    ...onLines
      .filter((each) => sent.has(each.pull_request_review_id))
      .map((each) => ({
        ...postedAs('line', each, each.created_at),
        thread: threadOf(each),
        isResolved: resolved.has(threadOf(each)),
        path: each.path,
        line: each.line ?? each.original_line ?? undefined,
      })),
  ];
  return withPermissions(posted, (author) => canWrite(api, author));
}

function postedAs(
  kind: string,
  { id, user, body }: z.output<typeof written>,
  postedAt: string,
): PostedComment<GithubUser> {
  const key = `${kind}-${id}`;
  return { id: key, thread: key, author: user?.login ?? 'ghost', body, isResolved: false, user, postedAt };
}

/** A comment's `author_association` will not do: a member or a collaborator may only be able to read. */
async function canWrite(api: ForgeApi, author: GithubUser): Promise<boolean> {
  if (author?.type !== 'User') return false;
  const path = `repos/${api.project}/collaborators/${encodeURIComponent(author.login)}/permission`;
  const found = await api.get(path, z.object({ permission: z.string() })).catch(ignoreNotFound);
  return found?.permission === 'admin' || found?.permission === 'write';
}

const THREADS = `query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      reviewThreads(first: 100, after: $after) {
        nodes { isResolved comments(first: 1) { nodes { fullDatabaseId } } }
        pageInfo { hasNextPage endCursor }
      }
    }
  }
}`;

const reviewThreads = z.object({
  nodes: z.array(
    z.object({
      isResolved: z.boolean(),
      comments: z.object({ nodes: z.array(z.object({ fullDatabaseId: z.string() })) }),
    }),
  ),
  pageInfo: z.object({ hasNextPage: z.boolean(), endCursor: z.string().nullable() }),
});
const threadsPage = z.object({
  data: z.object({ repository: z.object({ pullRequest: z.object({ reviewThreads }) }) }),
});

/** The id of the first comment of each. Only GraphQL tells which threads are resolved. */
async function firstsOfResolvedThreads(api: ForgeApi, number: number, after: string | null = null): Promise<string[]> {
  const [owner, name] = api.project.split('/');
  const query = { query: THREADS, variables: { owner, name, number, after } };
  const { data } = await api.send('POST', 'graphql', query, threadsPage);
  const { nodes, pageInfo } = data.repository.pullRequest.reviewThreads;
  return [
    ...nodes.flatMap(({ isResolved, comments }) =>
      isResolved ? comments.nodes.map((each) => each.fullDatabaseId) : [],
    ),
    ...(pageInfo.hasNextPage ? await firstsOfResolvedThreads(api, number, pageInfo.endCursor) : []),
  ];
}
