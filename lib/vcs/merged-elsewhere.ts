import type { Checkout } from './checkout.ts';

/** Whether a branch took in all that `head` changed, by a merge, a squash or a rebase, whatever it has done since. */
export async function wasMerged(checkout: Checkout, head: string, tip: string): Promise<boolean> {
  if (await checkout.holds(tip, head)) return true;
  const { git } = checkout;
  const fork = await git.maybe('merge-base', tip, head);
  if (!fork) return false;

  // The commit that completed the merge changed one of these files, at a time when all of them had been changed.
  const changed = new Set(await git.changedFiles(fork, head));
  const untouched = new Set(changed);
  const input = await git.text('rev-list', '--reverse', '--topo-order', tip, `^${head}`);
  const { stdout } = await git.run(['diff-tree', '--stdin', '-r', '-c', '-z', '--name-only', '--no-renames'], {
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
  for (const candidate of candidates) if (await checkout.holds(candidate, head)) return true;
  return false;
}
