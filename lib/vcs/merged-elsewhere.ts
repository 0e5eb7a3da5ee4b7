import { DIFF_TREE, type Git } from './git.ts';

/** Whether a branch took in all that `head` changed, by a merge, a squash or a rebase, whatever it has done since. */
export async function wasMerged(git: Git, head: string, tip: string): Promise<boolean> {
  return (await findHolder(git, head, tip)) !== undefined;
}

/** A commit of that branch which holds all that `head` changed. */
async function findHolder(git: Git, head: string, tip: string): Promise<string | undefined> {
  if (await holds(git, tip, head)) return tip;
  const fork = await git.maybe('merge-base', tip, head);
  if (!fork) return undefined;

  // The commit that completed the merge changed one of these files, at a time when all of them had been changed.
  const changed = new Set(await git.changedFiles(fork, head));
  const untouched = new Set(changed);
  const input = await git.text('rev-list', '--reverse', '--topo-order', tip, `^${head}`);
  const { stdout } = await git.run([...DIFF_TREE, '--stdin', '-r', '-c', '-z', '--name-only', '--no-renames'], {
    input,
  });
  const commits = new Set(input.split('\n').filter(Boolean));
  const candidates = new Set<string>();
  let commit = tip;
  for (const entry of stdout.split('\0')) {
    if (commits.has(entry)) commit = entry;
    untouched.delete(entry);
    if (changed.has(entry) && untouched.size === 0) candidates.add(commit);
  }
  for (const candidate of candidates) if (await holds(git, candidate, head)) return candidate;
  return undefined;
}

/**
 * The newest commit of `head`'s own line whose changes `tip` took in as a squash or a rebase. git does not know that the
 * two have it in common, and would bring back what was changed after it, or find a conflict.
 */
export async function newestMerged(git: Git, head: string, tip: string): Promise<string | undefined> {
  let found: { commit: string; holder: string } | undefined;
  for (const commit of await possiblyMerged(git, head, tip)) {
    // A commit that undoes earlier work looks merged too, so the way from an older commit to it must be held as well.
    if (found) {
      const holder = await git.commitTree(`${found.holder}^{tree}`, [commit], 'the base on an older commit');
      if (await holds(git, holder, found.commit)) continue;
    }
    const holder = await findHolder(git, commit, tip);
    if (holder) found = { commit, holder };
  }
  return found?.commit;
}

/** The commits up to which `tip` has touched every changed file, newest first. */
async function possiblyMerged(git: Git, head: string, tip: string): Promise<string[]> {
  const log = ['log', '-z', '--no-renames'];
  const touched = new Set(await git.list(...log, '--format=', '--name-only', tip, `^${head}`));
  const own = [...log, '--format=%H %P', '--raw', '--no-abbrev', '--first-parent', '--diff-merges=off', '--reverse'];
  const entries = (await git.text(...own, head, `^${tip}`)).matchAll(
    /:\d+ \d+ (\w+) (\w+) \w\0([^\0]*)\0|(\w{40}) \w*( [\w ]+)?\0/g,
  );

  const original = new Map<string, string | undefined>();
  const missing = new Set<string>();
  const candidates = new Set<string>();
  let commit = '';
  for (const [, before, after, path = '', next, otherParents] of entries) {
    // What came before a merge of the base may have been in the base by then.
    if (otherParents) for (const known of [original, missing]) known.clear();
    if (next) commit = next;
    else if (!touched.has(path)) {
      if (!original.has(path)) original.set(path, before);
      missing[after === original.get(path) ? 'delete' : 'add'](path);
    }
    candidates[missing.size === 0 ? 'add' : 'delete'](commit);
  }
  return [...candidates].reverse();
}

async function holds(git: Git, base: string, head: string): Promise<boolean> {
  if (await git.isAncestor(head, base)) return true;
  const { tree, conflicts } = await git.mergeTree(base, head);
  return conflicts.length === 0 && tree === (await git.treeOf(base));
}
