// What the command line does before anything starts.
import { existsSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet();
afterEach(() => expect(existsSync(fleet.root)).toBe(false));

test('help goes to stdout with 0, and a usage error to stderr with 2', async () => {
  expect(await fleet.exec([])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('Usage: fleet'),
    stderr: '',
  });
  for (const args of [
    ['statsu'],
    ['run'],
    ['run', 'a goal', '--plan', 'p.yaml'],
    ['reject', 'e'],
    ['up', '--cap', 'many'],
  ]) {
    expect(await fleet.exec(args)).toMatchObject({
      exitCode: 2,
      stdout: '',
      stderr: expect.stringMatching(/^error: /),
    });
  }
});

test('looking at a root that was never used creates nothing', async () => {
  const project = fleet.project();
  expect(await project.json('status')).toMatchObject({
    supervisors: [],
    temporal: null,
    epics: [],
    nodes: [],
    asks: [],
    deferred: null,
  });
  expect(await project.refusal('wait', 'nope')).toContain('There is no epic nope');
  expect(await project.do('down')).toBe('No supervisor was up.');
});

test('--dry-run shows the order of work and what would be left', async () => {
  const project = fleet.project({
    tasks: [
      { id: 'a', scope: ['lib/**'] },
      { id: 'b', scope: ['lib/b.js'] },
      { id: 'c', needs: ['a'] },
      { id: 'd', mode: 'manual' },
      { id: 'e', needs: ['ghost'] },
    ],
  });
  expect(await project.do('run', '--plan', project.plan, '--dry-run')).toBe(
    [
      `${project.name} would start from main (${project.base.slice(0, 8)}) and run 3 of its 5 tasks, in about this order:`,
      '  1.  a',
      '  2.  b, c',
      'These would wait for a person:',
      '  d  is manual; give it mode: auto',
      '  e  needs ghost',
      'warning: e is blocked: it needs ghost, which is not in the plan.',
    ].join('\n'),
  );
});

test('a bad plan or config is refused with its file, line and cause', async () => {
  const project = fleet.project();
  const run = (plan) => project.refusal('run', '--plan', plan);
  writeFiles(project.repo, { 'typo.yaml': 'name: x\ntasks:\n  - id: a\n    neds: [b]\n', 'huge.yaml': '' });
  truncateSync(join(project.repo, 'huge.yaml'), 2 ** 33);
  expect(await run('typo.yaml')).toMatch(/typo\.yaml:4: .*did you mean "needs"/);
  expect(await run('huge.yaml')).toMatch(/over the limit of \d+ MiB/);
  expect(await run('absent.yaml')).toContain('there is no such file');

  writeFiles(project.repo, { 'fleet.yaml': 'gates:\n  tset: make\n' });
  expect(await run('typo.yaml')).toMatch(/fleet\.yaml:2: .*did you mean "test"/);
  rmSync(join(project.repo, 'fleet.yaml'));
  expect(await run('typo.yaml')).toContain('fleet init');
});
