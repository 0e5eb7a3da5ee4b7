import { join } from 'node:path';
import { EpicBranches } from '../../lib/client/gc/epic-branches.ts';
import { Checkout } from '../../lib/vcs/checkout.ts';
import { useFleet } from '../support/project.ts';

const project = useFleet().project();

test('only a branch that its base contains, and that no worktree is on, is known to be merged', async () => {
  const { base } = project;
  const worktree = join(project.folder, 'linked');
  project.git('branch', 'fleet/merged');
  project.git('worktree', 'add', '--quiet', '-b', 'fleet/in-use', worktree);
  project.git('switch', '--quiet', '--create', 'fleet/ahead');
  const ahead = project.commit({ 'more.txt': '' });
  project.git('switch', '--quiet', 'main');

  const branches = new EpicBranches();
  const find = (name, ref = 'main') => branches.find(new Checkout(project.repo), `fleet/${name}`, `refs/heads/${ref}`);
  expect(await find('merged')).toEqual({ tip: base, isAncestor: true });
  expect(await find('ahead')).toEqual({ tip: ahead });
  expect(await find('in-use')).toEqual({ tip: base, checkedOutIn: expect.stringMatching(/linked$/) });
  expect(await find('absent')).toBeUndefined();
  expect(await find('merged', 'gone')).toEqual({ tip: base });
});
