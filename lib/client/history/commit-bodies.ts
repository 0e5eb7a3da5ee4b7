import type { Root } from '../../root/root.ts';
import { privateGit } from '../../vcs/repository.ts';

/** What each of an epic's commits says between its subject and its trailers: for a task's, what its worker said. */
export async function readCommitBodies(
  root: Root,
  instanceId: string,
  commits: string[],
): Promise<Map<string, string>> {
  if (commits.length === 0) return new Map();
  const args = ['log', '--no-walk', '--ignore-missing', '--stdin', '-z', '--format=%H%x00%b%x00%(trailers)'];
  const { stdout } = await privateGit(root.instance(instanceId)).run(args, { input: `${commits.join('\n')}\n` });
  return new Map(
    Array.from(stdout.matchAll(/(\w+)\0([^\0]*)\0([^\0]*)\0/g), ([, commit = '', body = '', trailers = '']) => [
      commit,
      body.slice(0, body.lastIndexOf(trailers)).trim(),
    ]),
  );
}
