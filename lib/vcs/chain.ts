// jj stacks commits in one command only if each descends from the one before. Finished tasks are siblings.
import type { Git } from './git.ts';

/**
 * Makes a line of history on the first commit, in which each further one is repeated on top of its own parent's files.
 * So each has the change, the author and the message that it had. They are given by their ids, and have one parent each.
 * @param ref Is set to the end of that line.
 * @returns The first commit, and the repeats of the others.
 */
export async function chainCommits(git: Git, [first = '', ...others]: string[], ref: string): Promise<string[]> {
  const commit = (author: string, message: string, tree: string): string =>
    `commit ${ref}\nmark :1\ncommitter ${author}\ndata ${Buffer.byteLength(message)}\n${message}\nM 040000 ${tree} ""\n`;
  const repeats = (await readCommits(git, others)).map(
    ({ author, message, tree, parentTree }) =>
      `${commit(author, '', parentTree)}${commit(author, message, tree)}get-mark :1\n`,
  );
  const input = `reset ${ref}\nfrom ${first}\n${repeats.join('')}`;
  const { stdout } = await git.run(['fast-import', '--quiet', '--force'], { input });
  return [first, ...stdout.split('\n').filter(Boolean)];
}

type CommitContent = Record<'author' | 'message' | 'tree' | 'parentTree', string>;

async function readCommits(git: Git, commits: string[]): Promise<CommitContent[]> {
  if (commits.length === 0) return [];
  const [logged, parentTrees] = await Promise.all([
    git.list('log', '--no-walk', '-z', '--date=raw', '--format=%H%n%T%n%an <%ae> %ad%n%B', ...commits, '--'),
    git.treesOf(commits.map((commit) => `${commit}^`)),
  ]);
  return commits.map((commit, index) => {
    const [, tree = '', author = '', ...lines] = logged.find((entry) => entry.startsWith(commit))?.split('\n') ?? [];
    return { tree, author, message: lines.join('\n'), parentTree: parentTrees[index] ?? '' };
  });
}
