import { eventually, useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet();

test('a person clears every kind of obstacle with the command that status names', async () => {
  const project = fleet.project({
    gates: { test: 'test ! -e red' },
    tasks: [
      { id: 'manual', mode: undefined },
      { id: 'vague', spec: undefined },
      { id: 'orphan', needs: ['ghost'] },
      { id: 'mine', mode: 'manual' },
      { id: 'unwanted', mode: 'manual' },
    ],
  });
  const { name } = project;
  const { state, next, task } = await project.run();
  expect([state, next, task.orphan.blockedBy]).toEqual([
    'waiting_on_human',
    `fleet task ready ${name} manual`,
    ['ghost'],
  ]);
  expect(await project.refusal('merge', name)).toContain('is not ready to merge');
  expect(await project.refusal('task', 'ready', name, 'manaul')).toContain('did you mean "manual"');
  expect(await project.refusal('task', 'edit', name, 'manual', '--needs', 'manual')).toMatch(/cycle|itself/);

  await project.do('task', 'ready', name, 'manual');
  await project.do('task', 'edit', name, 'vague', '--spec', 'Now it is clear.');
  await project.do('task', 'edit', name, 'orphan', '--clear', 'needs');
  await project.do('task', 'add', name, 'extra', '--spec', 'One more.', '--mode', 'auto', '--needs', 'mine');
  await project.do('task', 'edit', name, 'extra', '--size', 'large');
  expect(await project.do('export', name)).toContain('size: large');
  await project.do('task', 'drop', name, 'unwanted');

  project.git('switch', '--quiet', '--create', 'by-hand');
  project.commit({ red: '' });
  expect(await project.refusal('task', 'done', name, 'mine', '--from', 'by-hand')).toContain(
    'Your commit did not land',
  );
  project.git('mv', 'red', 'mine.txt');
  project.commit({});
  await project.do('task', 'done', name, 'mine', '--from', 'HEAD');

  expect((await project.wait()).state).toBe('awaiting_merge');
  expect(project.landed().sort()).toEqual(['extra', 'manual', 'mine', 'orphan', 'vague']);
  expect(project.prompt('vague')).toContain('Now it is clear.');
});

test('a pause lets running attempts land, --max-waves pauses too, and a reload changes the gates', async () => {
  const tasks = [
    { id: 'a', does: 'await go; touch a' },
    { id: 'b', needs: ['a'] },
    { id: 'c', needs: ['b'] },
  ];
  const project = fleet.project({ tasks });
  await project.start('--max-waves', '2');
  await project.called('a');
  expect((await project.json('pause', project.name)).state).toBe('paused');
  project.signal('go');
  await eventually('a to be done', async () => (await project.epic()).task.a.state === 'done');
  expect(project.calls('b')).toBe(0);

  await project.do('resume', project.name);
  expect([(await project.wait()).reason, project.landed()]).toEqual([
    expect.stringContaining('--max-waves'),
    ['a', 'b'],
  ]);

  project.reconfigure({ gates: { test: 'test ! -e c.txt' } });
  await project.do('resume', project.name, '--reload');
  expect((await project.wait()).task.c.state).toBe('spec_needed');
});

test('a second run attaches, Ctrl-C only detaches, and cancel keeps the edit off the branch but readable', async () => {
  const project = fleet.project({
    tasks: [{ id: 'a', does: 'echo unfinished >a.txt; touch $NOTES/edited; await never' }],
  });
  await project.start();
  await project.noted('edited');

  const following = project.exec('run', '--plan', project.plan);
  for await (const line of following.iterable({ from: 'stderr' }))
    if (line.includes('attaches')) following.kill('SIGINT');
  expect([(await project.epic()).state, project.calls('a')]).toEqual(['running', 1]);
  expect(await project.do('diff', project.name, 'a')).toContain('+unfinished');

  writeFiles(project.folder, { 'other.yaml': `name: ${project.name}\ntasks: [{ id: b }]` });
  expect(await project.refusal('run', '--plan', '../other.yaml')).toContain('a different plan');

  await project.do('cancel', project.name);
  expect([(await project.exec('wait', project.name)).exitCode, project.landed()]).toEqual([1, []]);
  expect(await project.do('diff', project.name, 'a')).toContain('+unfinished');
});

test('P7: wait restarts a supervisor that was killed, and status needs none', async () => {
  const project = fleet.project({
    tasks: [{ id: 'a' }, { id: 'b', needs: ['a'], does: '[ $CALL = 1 ] && await never; touch b' }],
  });
  await project.start();
  await project.called('b');
  await fleet.crash();
  expect(await project.do('status')).toContain('There is open work, and no supervisor');
  expect((await fleet.status()).supervisors).toEqual([]);

  const { task } = await project.wait();
  expect([project.landed(), project.calls('a'), task.b.failures]).toEqual([['a', 'b'], 1, 0]);
});
