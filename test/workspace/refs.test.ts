import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { Checkout } from '../../lib/vcs/checkout.ts';
import { Repository } from '../../lib/vcs/repository.ts';
import { Workspace } from '../../lib/workspace/tree/workspace.ts';
import { ensureTool } from '../../lib/tools/ensure.ts';
import { useFleet } from '../support/project.ts';
import { openWorker } from './worker.ts';

const fleet = useFleet();
const SHOW = 'git describe; git diff --name-only main...HEAD; git log -1 --format=%s origin/main; git branch; false';

function clonedProject(...options) {
  const project = fleet.project({ gates: { test: SHOW }, files: { old: 'old\n' } });
  project.git('tag', '-a', 'v1', '-m', 'Release');
  project.git('config', 'uploadpack.allowFilter', 'true');
  const upstream = join(project.folder, 'upstream');
  renameSync(project.repo, upstream);
  const identity = ['-c', 'user.name=Tester', '-c', 'user.email=tester@example.invalid'];
  project.repo = project.folder;
  project.git('clone', '-q', ...identity, ...options, `file://${upstream}`, 'repo');
  project.repo = join(project.folder, 'repo');
  return Object.assign(project, { upstream: (...args) => project.git('-C', upstream, ...args) });
}

test.each([[[]], [['--depth=1']], [['--filter=blob:none']]])(
  'a gate sees the refs of a clone made with %j, as of the last fetch',
  async (options) => {
    const project = clonedProject(...options);
    project.git('branch', 'fleet/other');
    const { resources, edit, test } = await openWorker(project);
    const { commit } = await edit('echo >new');
    expect(await test(commit)).toMatch(/\nv1-1-g\w+\nnew\nStart\n\* \(no branch\)\n +main\s*$/);

    project.git('tag', '-d', 'v1');
    project.git('tag', '-a', 'v2', '-m', 'Release');
    project.upstream('commit', '--allow-empty', '-m', 'Later');
    project.git('fetch', '--no-tags');
    await resources.repository.fetch(resources.checkout, project.base);
    expect(await test((await edit('echo >newer')).commit)).toMatch(/\nv2-1-g\w+\nnewer\nLater\n/);
  },
);

test('a runner gets the refs in the history that it is sent, and no others', async () => {
  const project = clonedProject();
  project.git('switch', '-qc', 'private');
  project.commit({ draft: '' });
  project.git('switch', '-q', 'main');
  const { resources, base } = await openWorker(project);

  project.git('init', '-q', '../empty');
  const runner = await Repository.open(
    join(project.folder, 'runner'),
    new Checkout(join(project.folder, 'empty')),
    await ensureTool('jj'),
  );
  await runner.git.fetch(resources.repository.gitDir, base);
  await runner.addRef(base);
  await runner.importUserState(JSON.parse(JSON.stringify(await resources.repository.exportUserState(base))));
  const workspace = new Workspace(runner, join(project.folder, 'runner/w1'));
  await workspace.checkout(base);
  expect(project.git('-C', workspace.path, 'describe')).toBe('v1');
  expect(project.git('-C', workspace.path, 'branch', '-a', '--format=%(refname:lstrip=2)')).toMatch(
    /\)\nmain\norigin\/HEAD\norigin\/main$/,
  );
});
