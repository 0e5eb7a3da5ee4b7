import type { EpicRecord } from '../../domain/records.ts';
import { groupBy } from '../../group-by.ts';
import type { Root } from '../../root/root.ts';
import { outputOf } from '../../system/process.ts';
import { userEnvironment } from '../../vcs/git.ts';
import { UserJj } from '../../vcs/user-jj.ts';

/**
 * For each epic, how many commits the user's base branch has that it lacks. It has no entry where git cannot tell.
 * Epics with one base share at most three git commands, since to start one takes longer than all else that an epic costs.
 */
export async function countBaseAhead(root: Root, epics: EpicRecord[]): Promise<Map<EpicRecord, number>> {
  const onBranches = epics.filter(({ base }) => base.ref !== 'HEAD');
  const checkouts = new Map(
    [...new Set(onBranches.map(({ settings }) => settings))].map((id) => [id, root.settings(id).checkout]),
  );
  const groups = groupBy(onBranches, ({ settings, base }) => [`${checkouts.get(settings)}\0${base.ref}`]);
  const counts = await Promise.all(
    [...groups].map(([key, group]) => {
      const [checkout = '', ref = ''] = key.split('\0');
      const alone = (epic: EpicRecord): Promise<[EpicRecord, number][]> =>
        countOn(checkout, ref, [epic]).catch(() => []);
      // git fails for the whole group if the base of one epic has been pruned.
      return countOn(checkout, ref, group).catch(async () => (await Promise.all(group.map(alone))).flat());
    }),
  );
  return new Map(counts.flat());
}

async function countOn(checkout: string, ref: string, epics: EpicRecord[]): Promise<[EpicRecord, number][]> {
  const store = UserJj.at(checkout)?.store;
  const env = { ...userEnvironment(), ...(store && { GIT_DIR: store }) };
  const git = async (...args: string[]): Promise<string[]> =>
    (await outputOf(['git', '-C', checkout, ...args], env)).split('\n').filter(Boolean);

  const [only, ...others] = epics;
  if (only && others.length === 0) {
    const [count] = await git('rev-list', '--count', ref, `^${only.base.commit}`, `^${only.head}`, '--');
    return [[only, Number(count)]];
  }

  const [tip] = await git('rev-parse', '--verify', '--quiet', ref);
  if (tip === undefined) return [];
  const behind = epics.filter(({ base }) => base.commit !== tip);
  if (behind.length === 0) return epics.map((epic) => [epic, 0]);

  // Every epic has what is older than the commit that all bases share, so that is not listed.
  const bases = behind.map(({ base }) => base.commit);
  const shared = await git('merge-base', '--octopus', tip, ...bases);
  const ends = [tip, ...bases, ...behind.map(({ head }) => head)];
  const lines = await git('rev-list', '--parents', '--ignore-missing', ...ends, '--not', ...shared, '--');
  const parentsOf = new Map(lines.map((line) => line.split(' ')).map(([commit, ...parents]) => [commit, parents]));
  const historyOf = (...commits: string[]): Set<string> => {
    const found = new Set(commits);
    for (const commit of found) for (const parent of parentsOf.get(commit) ?? []) found.add(parent);
    return found;
  };

  const onBase = [...historyOf(tip)].filter((commit) => parentsOf.has(commit));
  return epics.map((epic) => {
    const held = historyOf(epic.base.commit, epic.head);
    return [epic, onBase.filter((commit) => !held.has(commit)).length];
  });
}
