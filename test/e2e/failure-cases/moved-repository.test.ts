// A repository that is renamed, copied or loses a worktree, with the default root.
import { cpSync, mkdirSync, readdirSync, renameSync } from 'node:fs';
import { basename, join } from 'node:path';
import { sha256 } from '../../../lib/root/blobs.ts';
import { Root } from '../../../lib/root/root.ts';
import { eventually, useFleet } from '../../support/project.ts';

const fleet = useFleet();
const state = join(fleet.folder, 'state');
delete fleet.env.FLEET_ROOT;
fleet.env.XDG_STATE_HOME = state;
mkdirSync(join(state, 'fleet'), { recursive: true });

afterEach(async () => {
  for (const name of readdirSync(join(state, 'fleet')))
    await fleet.exec(['down', '--root', join(state, 'fleet', name)]);
});

const epicsIn = async (cwd) =>
  JSON.parse((await fleet.exec(['status', '--json'], { cwd })).stdout).epics.map(({ id }) => id);

const defaultRootOf = (repo) => join(state, 'fleet', `${basename(repo)}-${sha256(repo).slice(0, 8)}`);

function move(project, name) {
  const from = project.repo;
  renameSync(from, (project.repo = join(project.folder, name)));
  return from;
}

test('a running epic outlives the worktree that started it and a renamed folder, and merges', async () => {
  const project = fleet.project({
    config: { base: 'main' },
    tasks: [
      { id: 'a', does: 'await one; echo a >a.txt' },
      { id: 'b', needs: ['a'], does: 'await two; echo b >b.txt' },
    ],
  });
  const worktree = join(project.folder, 'worktree');
  project.git('worktree', 'add', '--quiet', '-b', 'side', worktree);
  expect((await fleet.exec(['run', '--plan', project.plan, '--detach'], { cwd: worktree })).exitCode).toBe(0);
  await project.called('a');
  project.git('worktree', 'remove', worktree);
  project.signal('one');
  await project.called('b');
  // `b` starts early, and the folder must not move in the middle of a git command.
  await eventually('a to be done', async () => (await project.epic()).task.a.state === 'done');

  const first = move(project, 'renamed');
  project.signal('two');
  const root = defaultRootOf(first);
  const paused = await eventually('the pause', async () =>
    JSON.parse((await fleet.exec(['status', '--json', '--root', root])).stdout).epics.find((e) => e.state === 'paused'),
  );
  expect(paused.reason).toContain('The repository is no longer at');
  await project.do('resume', project.name, '--reload');
  expect((await project.wait()).state).toBe('awaiting_merge');

  // Neither a copy nor a new repository in the old place takes the epic.
  cpSync(project.repo, join(project.folder, 'copy'), { recursive: true });
  project.git('clone', '--quiet', '.', first);
  expect([await epicsIn(join(project.folder, 'copy')), await epicsIn(first)]).toEqual([[], []]);
  await project.do('merge', project.name);
  expect([project.read('b.txt', 'main'), project.calls('b')]).toEqual(['b', 1]);
  expect(await project.do('gc')).toContain(`Removed ${project.name}, with the branch`);
});

test('a root that is named for the path alone is found, and follows its repository from then on', async () => {
  const project = fleet.project();
  const root = new Root(defaultRootOf(project.repo));
  void root.identity;
  const settings = await root.blobs.put(JSON.stringify({ checkout: project.repo, config: {} }));
  await project.do('status');
  move(project, 'renamed');
  await project.do('status');
  expect(root.settings(settings).checkout).toBe(project.repo);
});

test('a worktree whose repository has moved is told how to repair itself', async () => {
  const project = fleet.project();
  const worktree = join(project.folder, 'worktree');
  project.git('worktree', 'add', '--quiet', '-b', 'side', worktree);
  move(project, 'renamed');
  expect((await fleet.exec(['status'], { cwd: worktree })).stderr).toMatch(/has moved.*git worktree repair/s);
});
