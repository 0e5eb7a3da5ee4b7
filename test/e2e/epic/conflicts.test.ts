import { byCall } from '../../support/scripts.ts';
import { useFleet } from '../../support/project.ts';

const fleet = useFleet();
const together = { waves: { schedule: 'lockstep', size: 8, concurrency: 8 } };

test('P12: a demoted change comes back on the new head, with the markers or with the red output', async () => {
  const project = fleet.project({
    config: together,
    files: { list: 'start\n', name: 'old\n' },
    gates: { test: 'test ! -e user || cmp name user' },
    tasks: [
      { id: 'left', does: 'echo left >>list; echo new >name' },
      {
        id: 'right',
        does: byCall(
          'echo right >>list; echo once >right.txt; echo "Added right."',
          "cp list $NOTES/marked; sed -i '/^[<>]/d' list",
          "sed -i '/^=/d' list",
        ),
      },
      { id: 'user', does: byCall('cp name user; echo once >user.txt', 'cp name user') },
    ],
  });
  const { task } = await project.run();

  expect(['list', 'right.txt', 'user', 'user.txt'].map((path) => project.read(path))).toEqual([
    'start\nleft\nright',
    'once',
    'new',
    'once',
  ]);
  expect([task.right.failures, task.right.demotions, task.user.demotions]).toEqual([0, 1, 1]);
  expect(project.prompt('right', 2)).toMatch(/These paths conflict:\s+- list/);
  expect(project.prompt('right', 3)).toContain('conflict markers are left in list');
  expect(project.prompt('user', 2)).toMatch(/red together.*differ/s);
  expect(project.git('log', '-1', '--format=%b', task.right.commit)).toContain('Added right.');
});

test('P12: a rename, a union file and a lockfile are merged with no agent', async () => {
  const project = fleet.project({
    config: { ...together, setup: 'true', relock: 'grep -o "dep-[a-z]*" package.json | xargs >package-lock.json' },
    gates: { test: 'grep -o "dep-[a-z]*" package.json | xargs | cmp - package-lock.json' },
    files: {
      'docs/.gitattributes': 'NEWS merge=union\n',
      'docs/NEWS': 'News\n',
      'poem.txt': 'one\ntwo\nthree\nfour\nfive\n',
      'package.json': '{\n"a": "",\n"name": "x",\n"version": "1",\n"z": ""\n}\n',
      'package-lock.json': '\n',
    },
    tasks: [
      { id: 'a', does: `mv poem.txt verse.txt; echo a >>docs/NEWS; sed -i 's/"a": ""/"a": "dep-a"/' package.json` },
      {
        id: 'z',
        does: `echo six >>poem.txt; echo z >>docs/NEWS; sed -i 's/"z": ""/"z": "dep-z"/' package.json; echo Mine.`,
      },
    ],
  });
  const { task } = await project.run();

  expect([project.calls('a'), project.calls('z'), task.z.demotions]).toEqual([1, 1, 0]);
  expect([project.read('docs/NEWS'), project.read('package-lock.json')]).toEqual(['News\na\nz', 'dep-a dep-z']);
  expect(project.read('verse.txt')).toMatch(/five\nsix$/);
  expect(project.git('log', '-1', '--format=%B', task.z.commit)).toMatch(
    /^auto: z\n\nMine\.\n\nFleet-Epic.*Fleet-Task: z$/s,
  );
});

test('a marker that is moved to another file is red too', async () => {
  const project = fleet.project({
    config: together,
    files: { 'list.txt': 'start\n' },
    tasks: [
      { id: 'one', scope: ['one'], does: 'echo one >>list.txt' },
      {
        id: 'two',
        scope: ['two'],
        does: byCall('echo two >>list.txt', 'mv list.txt moved.txt', 'sed -i "/^[<=>]/d" moved.txt'),
      },
    ],
  });
  await project.run();
  expect(project.prompt('two', 3)).toContain('conflict markers are left in moved.txt');
  expect(project.read('moved.txt')).toBe('start\none\ntwo');
});

test('fleet sync settles a conflict in a manifest with an agent, and the one in its lockfile without', async () => {
  const manifest = (...names) => `${JSON.stringify({ keywords: names })}\n`;
  const project = fleet.project({
    config: { setup: 'node -e "require(\'./package.json\')"', relock: 'cp package.json package-lock.json' },
    files: { 'package.json': manifest(), 'package-lock.json': manifest() },
    scripts: { edit: `printf '%s' '${manifest('mine', 'yours')}' >package.json` },
    tasks: [{ id: 'a', does: `printf '%s' '${manifest('mine')}' | tee package.json >package-lock.json` }],
  });
  await project.run();
  project.commit({ 'package.json': manifest('yours'), 'package-lock.json': manifest('yours') });
  expect(await project.refusal('merge', project.name)).toContain('package.json, package-lock.json');
  await project.do('sync', project.name);
  expect([project.read('package-lock.json'), project.calls('edit')]).toEqual([manifest('mine', 'yours').trim(), 1]);
});

test('a task that was demoted twice goes alone, so tasks that all collide all land', async () => {
  const ids = ['a', 'b', 'c', 'd', 'e'];
  const project = fleet.project({
    config: { waves: { concurrency: 5 } },
    files: { count: '0\n' },
    scripts: { edit: 'echo "$(($(git show HEAD:count | cut -d" " -f1) + 1)) $FLEET_TASK" >count' },
    tasks: ids.map((id) => ({ id })),
  });
  const { state, tasks } = await project.run();
  expect([state, parseInt(project.read('count'))]).toEqual(['awaiting_merge', ids.length]);
  expect(Math.max(...tasks.map(({ demotions }) => demotions))).toBeLessThanOrEqual(2);
});
