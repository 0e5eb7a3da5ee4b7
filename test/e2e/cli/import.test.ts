import { join } from 'node:path';
import { parsePlan } from '../../../lib/config/plan.ts';
import { packageFile } from '../../../lib/system/package.ts';
import { useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet();
const sample = (name) => packageFile(`test/fixtures/import/${name}`);

test('import prints a plan, outside any repository, and says what will not run and why', async () => {
  const { exitCode, stdout, stderr } = await fleet.exec(['import', sample('issues.json')]);
  expect(exitCode).toBe(0);
  expect(parsePlan(stdout, 'plan').tasks).toHaveLength(8);
  expect(stderr.split('\n')).toEqual([
    'Read 7 tasks from a GitHub file: 1 automatic, 2 manual, 1 held back, 1 without a spec, 2 finished.',
    'To let Fleet run a manual task, give it mode: auto in the plan, or add --auto for all of them.',
    'These are held back until you hand them over with fleet task ready:',
    '  8  it is labelled "blocked"',
    expect.stringMatching(/^warning: 7 is blocked: it needs example-units-9/),
  ]);
});

test("import reads stdin, and an issue's text cannot reach the terminal as commands", async () => {
  const input = JSON.stringify({ id: 'a', title: 'A\x1b[2J', description: '\x1b]0;x\x07B', status: '\x1b[31mlate' });
  const plain = await fleet.exec(['import', '-'], { stdin: 'pipe', input });
  expect(plain.all).toContain('late');
  expect(plain.all).not.toContain('\x1b');
  const { stdout } = await fleet.exec(['import', '-', '--json'], { stdin: 'pipe', input });
  expect(JSON.parse(stdout)).toMatchObject({ format: 'Beads', held: [{ task: 'a' }], counts: { waiting: 1 } });
});

test("run takes another tool's file with --auto, in its order, and a held task once it is handed over", async () => {
  const project = fleet.project();
  const steps = ['## Phase 1', '- [x] T001 a', '- [ ] T002 b', '## Phase 2', '- [ ] T003 c', '- [~] T004 d'];
  writeFiles(project.folder, { 'tasks.md': [`# Tasks: ${project.name}`, ...steps].join('\n') });
  project.plan = join(project.folder, 'tasks.md');
  expect(await project.refusal('run', '--plan', project.plan)).toContain('No task is automatic');

  expect((await project.run('--auto')).state).toBe('waiting_on_human');
  expect(project.landed()).toEqual(['T002', 'T003']);
  await project.do('task', 'ready', project.name, 'T004');
  expect((await project.wait()).state).toBe('awaiting_merge');
});

test('import says which optional tasks it drops', async () => {
  const { stderr } = await fleet.exec(['import', sample('openspec/tasks.md'), '--auto']);
  expect(stderr.split('\n')).toEqual([
    'Read 5 tasks from an OpenSpec file: 3 automatic, 1 optional, 1 finished.',
    'These optional tasks are dropped, unless you add --optional: 2.2.',
    'note: Every agent gets these files as part of the goal: proposal.md, specs/holds/spec.md.',
  ]);
});

test('run takes a Kiro spec with its optional task and its design', async () => {
  const project = fleet.project();
  const steps = ['- [x] 1. a', '- [ ] 2. b', '  - [ ] 2.1 c', '  - [ ]* 2.2 d'];
  writeFiles(project.folder, { 'tasks.md': [`# ${project.name}`, ...steps].join('\n'), 'design.md': 'Use a queue.' });
  project.plan = join(project.folder, 'tasks.md');
  expect((await project.run('--auto', '--optional')).state).toBe('awaiting_merge');
  expect(project.landed()).toEqual(['2.1', '2.2']);
  expect(JSON.stringify(await project.do('export', project.name))).toContain('Use a queue.');
});
