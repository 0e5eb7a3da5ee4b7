import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Checkout } from '../../lib/vcs/checkout.ts';
import { Repository } from '../../lib/vcs/repository.ts';
import { Workspace } from '../../lib/workspace/tree/workspace.ts';
import { ensureTool } from '../../lib/tools/ensure.ts';
import { useFleet } from '../support/project.ts';

const { repo, base, folder } = useFleet().project();

test.each([false, true])('after a recovery, workspaces can be made (operation log forked: %s)', async (forked) => {
  const [checkout, home] = [new Checkout(repo), join(folder, `private-${forked}`)];
  const repository = await Repository.open(home, checkout, await ensureTool('jj'));
  const workspace = (name: string) => new Workspace(repository, join(home, name));
  await repository.fetch(checkout, base);
  for (const name of ['w1', 'w2', 'w3']) await workspace(name).checkout(base);

  const left = workspace('w1');
  writeFileSync(join(left.path, 'edit'), 'kept');
  if (forked) await repository.jj.write(left.path, 'workspace', 'update-stale');
  expect(await left.recover(base)).toBe(base);
  const { commit } = await left.commit('interrupted');
  const next = workspace('w2');
  await next.checkout(commit);
  expect(readFileSync(join(next.path, 'edit'), 'utf8')).toBe('kept');
});
