// What closed epics and ended nodes have left, and whether any of it is work that exists nowhere else.
import { epicBranch, nodeBranch } from '../../domain/ids.ts';
import { type EpicRecord, hasEnded, isClosed, type NodeRecord } from '../../domain/records.ts';
import type { Journal } from '../../journal/journal.ts';
import type { Root } from '../../root/root.ts';
import { Checkout } from '../../vcs/checkout.ts';
import { wasMerged } from '../../vcs/merged-elsewhere.ts';
import { checkoutPathOf } from '../../vcs/repository.ts';
import { checkoutOf } from '../read-base.ts';
import { taskDiff } from '../history/diffs.ts';
import { EpicBranches } from './epic-branches.ts';

export interface Leftover {
  id: string;
  instanceId: string;
  /** Its branch, where that is still there and is not in use. */
  branch?: { checkout: Checkout; name: string; tip: string };
  /** What would be lost with it. */
  unmerged?: string;
  /** Its workflow was terminated, so it can be resumed. */
  canResume?: boolean;
}

/** @param names Without any, all. */
export async function findLeftovers(root: Root, journal: Journal, names: string[]): Promise<Leftover[]> {
  const isNamed = (id: string): boolean => names.length === 0 || names.includes(id);
  const latest = new Set(journal.epics().map(({ instanceId }) => instanceId));
  const found: Leftover[] = [];
  const branches = new EpicBranches();
  for (const epic of journal.list('epic').filter(({ id, state }) => isNamed(id) && isClosed(state)))
    found.push(await ofEpic(root, journal, epic, latest.has(epic.instanceId) ? branches : undefined));
  for (const node of journal.list('node').filter(({ id, state }) => isNamed(id) && hasEnded(state)))
    found.push(await ofNode(root, node));
  return found;
}

/** @param branches Unset once a later epic has taken its name. */
async function ofEpic(root: Root, journal: Journal, epic: EpicRecord, branches?: EpicBranches): Promise<Leftover> {
  const { id, instanceId, head, base, state } = epic;
  const checkout = [checkoutOf(root, epic)].find(({ exists }) => exists);
  const name = epicBranch(id);
  const found = checkout && (await branches?.find(checkout, name, base.ref));
  const branch = checkout && found && !found.checkedOutIn ? { checkout, name, tip: found.tip } : undefined;

  const isInBase = async (commit: string): Promise<boolean> =>
    !!checkout &&
    ((await isMerged(checkout, commit, base.ref)) || (commit === head && (await isSquashed(checkout, epic))));
  const unmerged = async (): Promise<string | undefined> => {
    if (found && !found.isAncestor && !(await isInBase(found.tip))) return `the commits on ${name}`;
    if (state === 'merged') return undefined;
    // Without a repository, it never began or an earlier gc was interrupted.
    if (checkoutPathOf(root.instance(instanceId)) === undefined) return undefined;
    if (head !== base.commit && !(await isInBase(head))) return 'the tasks that landed';
    for (const task of journal.list('task', instanceId))
      if (!task.commit && (await taskDiff(root, epic, task))) return `the edits of ${task.id}`;
    return undefined;
  };
  return { id, instanceId, branch, unmerged: await unmerged(), canResume: epic.next === `fleet resume ${id}` };
}

async function ofNode(root: Root, { id, instanceId }: NodeRecord): Promise<Leftover> {
  const path = checkoutPathOf(root.instance(instanceId));
  const checkout = path === undefined ? undefined : [new Checkout(root.locate(path))].find(({ exists }) => exists);
  const name = nodeBranch(id);
  const found = await checkout?.branch(name);
  if (!checkout) return { id, instanceId, unmerged: path === undefined ? undefined : 'its edits' };
  if (!found) return { id, instanceId };
  return {
    id,
    instanceId,
    branch: found.checkedOutIn ? undefined : { checkout, name, tip: found.tip },
    unmerged: (await isMerged(checkout, found.tip, 'HEAD')) ? undefined : `the commits on ${name}`,
  };
}

/** Whether a branch of the user's own has the commit, or the base has taken all that it changed. */
async function isMerged(checkout: Checkout, commit: string, baseRef: string): Promise<boolean> {
  if (!(await checkout.git.commitOf(commit))) return false;
  if ((await checkout.ownBranches(`--contains=${commit}`)).length > 0) return true;
  const tip = await checkout.baseTip(baseRef).then((found) => found ?? checkout.git.commitOf('HEAD'));
  return tip !== undefined && wasMerged(checkout.git, commit, tip);
}

/** After `fleet merge --squash`, later commits may have changed the same lines. Its trailer still shows it. */
async function isSquashed(checkout: Checkout, { id, state, base }: EpicRecord): Promise<boolean> {
  const tip = state === 'merged' && (await checkout.baseTip(base.ref));
  if (!tip) return false;
  const format = '--format=%(trailers:key=Fleet-Epic,valueonly)';
  const named = await checkout.git.text('log', '--first-parent', '--ignore-missing', format, tip, `^${base.commit}`);
  return named.split('\n').includes(id);
}
