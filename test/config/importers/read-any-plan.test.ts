import { readAnyPlan } from '../../../lib/config/importers/read-any-plan.ts';
import { formatPlan } from '../../../lib/config/plan-format.ts';
import { refusalOf } from '../refusal.ts';
import { read, sample } from './reading.ts';

test.each([
  ['issues.jsonl', 'Beads'],
  ['tasks.json', 'Taskmaster'],
  ['tasks.md', 'spec-kit'],
  ['issues.json', 'GitHub'],
  ['kiro/tasks.md', 'Kiro'],
  ['openspec/tasks.md', 'OpenSpec'],
  ['prd.json', 'Ralph'],
])('%s is known by its content, however it was saved, and comes back from its plan', (name, format) => {
  const imported = read(sample(name));
  expect(imported.format).toBe(format);
  expect(read(`\ufeff\n${sample(name)}\n`.replaceAll('\n', '\r\n')).plan).toEqual(imported.plan);
  expect(readAnyPlan(formatPlan(imported.plan), 'plan.yaml')).toMatchObject({ format: 'Fleet', plan: imported.plan });
});

test('imported tasks are manual unless asked otherwise', () =>
  expect(readAnyPlan(sample('tasks.md'), 'tasks.md').counts).toEqual({
    automatic: 0,
    manual: 8,
    waiting: 0,
    finished: 1,
  }));

test.each([
  'name: a\ntasks:\n- id: a\n  spec: |\n    - [ ] T001 Looks like spec-kit',
  '{"name":"a","tasks":[{"id":"a","title":"a"}]}',
  '{name: a, tasks: [{id: a}]}',
])('%j is a Fleet plan', (text) => {
  for (const file of ['plan', 'prd.json']) expect(readAnyPlan(text, file).format).toBe('Fleet');
});

test.each([
  ['plan.json', '{"tasks":[{"id":"a","spec":"a","status":"done"}]}', {}, 'unknown key "status"; did you mean "state"?'],
  ['plan.yaml', 'name: a\ntasks: [{id: a}]', { auto: true }, "--auto is for other tools' files"],
  ['tasks.md', '- [ ] T001 a', { tag: 'a' }, '--tag is for Taskmaster files'],
  ['notes.md', '# Ideas\n- Be fast', {}, 'a task is a line such as "- [ ] T001'],
  ['issues.json', '[]', {}, 'the file has no tasks'],
  ['issues.json', '[\0', {}, 'save the file as UTF-8'],
])('%s with %j is refused', (file, text, options, message) =>
  expect(refusalOf(() => readAnyPlan(text, file, options))).toContain(message),
);

test('a file that is nested without end is refused', () =>
  expect(refusalOf(() => readAnyPlan(`${'{"a":'.repeat(20_000)}1${'}'.repeat(20_000)}`, 'prd.json'))).toContain(
    'too deeply',
  ));

test('the limits of a plan hold, also for what an import adds', () => {
  const steps = (count, text) => Array.from({ length: count }, (_, index) => `- [ ] T${index + 1} ${text}`).join('\n');
  expect(refusalOf(() => read(steps(5001, 'a')))).toContain('the limit is 5,000');
  const wordy = `## Phase 1\n${'Context. '.repeat(500)}\n\n${steps(4900, 'a')}`;
  expect(refusalOf(() => read(wordy))).toContain('as a plan, this is over the limit of 16 MiB');
});
