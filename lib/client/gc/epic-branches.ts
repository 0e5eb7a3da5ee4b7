import { epicBranch } from '../../domain/ids.ts';
import { Memo } from '../../memo.ts';
import type { Checkout } from '../../vcs/checkout.ts';

export interface EpicBranch {
  tip: string;
  checkedOutIn?: string;
  /** Whether it is known to be an ancestor of its base. Without that it may still have been merged, as by a squash. */
  isAncestor?: boolean;
}

/** Looks up the branches of many epics. Those that were merged in the plain way share a few git commands. */
export class EpicBranches {
  private readonly listed = new Memo<Map<string, string | undefined>>();

  async find(checkout: Checkout, name: string, baseRef: string): Promise<EpicBranch | undefined> {
    const branches = await this.listed.get(`${checkout.path}\0${baseRef}`, () => listBranches(checkout, baseRef));
    const tip = branches.get(name);
    if (tip) return { tip, isAncestor: true };
    return branches.has(name) ? checkout.branch(name) : undefined;
  }
}

/** By name. Only a branch that the base contains, and that no worktree is on, has its tip. */
async function listBranches(checkout: Checkout, baseRef: string): Promise<Map<string, string | undefined>> {
  const list = async (...filters: string[]): Promise<[string, string | undefined][]> => {
    const format = '--format=%(refname:strip=2) %(if)%(worktreepath)%(then)%(else)%(objectname)%(end)';
    const text = await checkout.git.text('for-each-ref', format, ...filters, `refs/heads/${epicBranch('')}`);
    return [...text.matchAll(/^(\S+) (\w+)?$/gm)].map(([, name = '', tip]) => [name, tip]);
  };
  const base = await checkout.baseTip(baseRef);
  const [all, merged] = await Promise.all([list(), base ? list(`--merged=${base}`) : []]);
  return new Map([...all.map(([name]) => [name, undefined] as const), ...merged]);
}
