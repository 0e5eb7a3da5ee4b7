import fc from 'fast-check';
import { readAnyPlan } from '../../../lib/config/importers/read-any-plan.ts';
import { formatPlan } from '../../../lib/config/plan-format.ts';
import { parsePlan } from '../../../lib/config/plan.ts';
import { read, sample } from './reading.ts';

const lines = (...all) => read(all.join('\n'));
const states = ({ plan }) => plan.tasks.map(({ id, state }) => `${id} ${state}`).join(', ');

describe('a Kiro file', () => {
  const documents = [{ name: 'requirements.md', path: 'requirements.md', text: sample('kiro/requirements.md') }];
  const loans = read(sample('kiro/tasks.md'), { documents });

  test('runs from top to bottom, without its optional tasks', () => {
    expect(states(loans)).toBe(
      '1 done, 2 ready, 2.1 done, 2.2 ready, 2.3 dropped, 2.4 ready, 3 ready, 3.1 dropped, 4 ready',
    );
    expect(loans.needs).toEqual({ 2.4: ['2.2'], 3: ['2.4'], 4: ['3'] });
    expect([loans.claimable, loans.skipped, loans.held]).toEqual([['2.2'], ['2.3', '3.1'], []]);
  });

  test('has its optional tasks in their place, if they are asked for', () => {
    const { needs, skipped } = read(sample('kiro/tasks.md'), { optional: true });
    expect([needs, skipped]).toEqual([{ 2.3: ['2.2'], 2.4: ['2.3'], 3: ['2.4'], 3.1: ['3'], 4: ['3.1'] }, []]);
  });

  test('gives a task the criteria that it cites, and every task the rest', () => {
    expect(loans.task['2.2'].spec).toMatch(/Record the date[^]*1\.1: WHEN a member.*\n +the date\n- 2\.1: WHEN three/);
    expect(loans.task['2.2'].spec).not.toContain('SHALL refuse');
    expect(loans.plan.goal).toMatch(/^Book loans\n\n[^]*three weeks[^]*in UTC[^]*SHALL refuse/);
  });

  test("loses none of a parent's own work", () => {
    expect(loans.task['2.4'].spec).toMatch(/last part of "Add loans"[^]*Refuse a book/);
    expect(loans.task['3']).toMatchObject({ mode: 'auto', spec: expect.stringContaining('Ten cents') });
    const tested = lines('- [ ] 1. Parse', '  - Read the header', '- [ ] 1.1 Write a test for it');
    expect([tested.claimable, tested.needs]).toEqual([['1'], { 1.1: ['1'] }]);
  });

  test('runs a parent that has only a title, if its subtasks only write its tests', () => {
    const tested = lines('- [ ] 1. Build the parser', '  - [ ] 1.1 Write unit tests for it');
    expect([tested.claimable, tested.needs]).toEqual([['1'], { 1.1: ['1'] }]);
    expect(lines('- [ ] 1. Services', '  - [ ] 1.1 Create a mailer with tests').claimable).toEqual(['1.1']);
  });

  test('closes a parent that only groups closed subtasks', () => {
    const first = ['- [ ] 1. A', '  - [x] 1.1 B', '  - [ ]* 1.2 C'];
    expect(states(lines(...first, '- [ ] 2. Write tests', '  - [ ]* 2.1 D'))).toBe(
      '1 done, 1.1 done, 1.2 dropped, 2 dropped, 2.1 dropped',
    );
  });

  test('holds a task that is running, with all that follows it', () => {
    const { why, claimable } = lines('- [-] 1. A', '- [-] 1.1 B', '- [ ] 1.2 C', '- [ ] 2. D');
    expect([why, claimable]).toEqual([{ 1.1: 'somebody has started it' }, []]);
  });

  const waved = (...waves) => {
    const graph = JSON.stringify({ waves: waves.map((tasks, id) => ({ id, tasks })) });
    return lines('- [ ] 1. A', '- [ ] 2. B', '- [ ] 3. Checkpoint', '- [ ] 4. C', '## Graph', '```json', graph, '```');
  };

  test('runs in its waves', () => expect(waved(['1', '4'], ['2']).needs).toEqual({ 2: ['1', '4'], 3: ['1', '2'] }));

  test('runs in order if its waves lack a task', () => {
    const { needs, notes } = waved(['1', '4']);
    expect(needs).toEqual({ 2: ['1'], 3: ['2'], 4: ['3'] });
    expect(notes).toEqual([expect.stringMatching(/waves leave some out: 2\.$/)]);
  });
});

test("OpenSpec's headings are features, and plain boxes under a task are its steps", () => {
  const holds = read(sample('openspec/tasks.md'));
  expect(states(holds)).toBe('1 ready, 1.1 done, 1.2 ready, 2 ready, 2.1 ready, 2.2 dropped, 2.3 ready');
  expect([holds.needs, holds.notes]).toEqual([{ 2.1: ['1.2'], 2.3: ['2.1'] }, []]);
  expect(holds.task['1.2'].spec).toContain('- [ ] Check the book');
  expect(holds.task['2.3']).toMatchObject({ parent: '2', spec: expect.stringContaining('Use the mailer') });
});

test.each([
  ['- [ ] **1.1** Lend', '1.1', 'Lend'],
  ['* [ ] **Task 2: Lend**', '2', 'Lend'],
  ['+ [] A5. Lend', 'A5', 'Lend'],
  ['1. [ ] Lend', 'line-1', 'Lend'],
  ['- [ ] 3 retries at most', 'line-1', '3 retries at most'],
  ['- [ ] i18n: add the keys', 'line-1', 'i18n: add the keys'],
  ['- [ ] ≥2.5 times as fast', 'line-1', '≥2.5 times as fast'],
  ['- [ ] 1.1 Lint `src/**`', '1.1', 'Lint `src/**`'],
  ['### [ ] 1.1 Lend', '1.1', 'Lend'],
  ['### T004: Lend', 'T004', 'Lend'],
])('%j is the task %s', (line, id, title) =>
  expect(readAnyPlan(line, 'tasks.md').plan.tasks).toMatchObject([{ id, title, state: 'ready' }]),
);

test.each([
  ['- [ ] 1.1 Add a preview (optional)', ['1.1']],
  ['- [ ] 1.1 (Optional) Add a preview, and a zoom', ['1.1']],
  ['## 1. Future work\n- [ ] 1.1 Add a preview', ['1.1']],
  ['- [ ] 1.1 Add a name, and a note (optional)', []],
  ['- [ ] 1.1 Add a note (optional) to the form', []],
  ['## 1. Deferred loading\n- [ ] 1.1 Add a preview', []],
])('%j has the optional tasks %j', (text, skipped) => expect(read(text).skipped).toEqual(skipped));

test('a heading can be a task, whose boxes give its state', () => {
  const file = lines('### Task 1: A', '- [x] a', '### 1.2 B', '- [x] b', '- [ ] c', '### Task 3: C', 'Do it.');
  expect([states(file), file.needs]).toEqual(['1 done, 1.2 ready, 3 ready', { 3: ['1.2'] }]);
});

test('numbered headings with no box anywhere are tasks only in a file of tasks', () => {
  const text = '### 1.1 A\n**Status**: Done\n### 1.2 B\nDo it.';
  expect(states(readAnyPlan(text, 'tasks.md'))).toBe('1.1 done, 1.2 ready');
  expect(() => readAnyPlan(text, 'design.md')).toThrow('the file has no tasks');
});

test('boxes that are not read as tasks are named', () => {
  const hidden = ['<!--', '- [ ] 1.2 B', '-->', '```', '- [ ] 1.3 C', '```'];
  const file = lines('- [ ] 1.1 A', ...hidden, '- 1.4 D', '## Success criteria', '- [ ] Fast', '- [ ] Small');
  expect(states(file)).toBe('1.1 ready');
  expect(file.task['1.1'].spec).toBe('A');
  expect(file.notes).toEqual([expect.stringMatching(/not read as tasks.*: 3, 6, 8, 10-11\.$/)]);
  expect(file.plan.goal).toContain('Fast');
});

test('a task in a comment under another is named, and reaches no agent', () => {
  const { notes, task } = lines('- [ ] 1. A', '  <!-- - [ ] 1.1 Secret -->', '- [ ] 2. B');
  expect([task['1'].spec, notes]).toEqual(['A', [expect.stringMatching(/not read as tasks.*: 2\.$/)]]);
});

test('what is open under a done task is reported', () => {
  const { notes, claimable } = lines('- [x] 1. A', '  - [ ] 1.1 B', '- [x] 2. C', '  - [ ] check it');
  expect(claimable).toEqual(['1.1']);
  expect(notes).toEqual([expect.stringMatching(/count as closed: 2\.$/), expect.stringMatching(/is done: 1\.1\.$/)]);
});

test('an odd mark, a struck task and a need of a later task are held', () =>
  expect(lines('## 1. A', '- [~] 1.1 B', '- [ ] ~~1.2 C~~', '- [ ] 1.3 D (depends on 1.4)', '- [ ] 1.4 E').why).toEqual(
    { 1.1: 'it is marked "[~]"', 1.2: 'it is struck through', 1.3: 'it needs 1.4, which closes a cycle' },
  ));

test('numbers that start again keep their order and their parents', () => {
  const { needs, task, notes } = lines('- [ ] 1. A', '  - [ ] 1.1 B', '- [ ] 1. C', '  - [ ] 1.1 D');
  expect([needs, task['1.1-2'].parent]).toEqual([{ '1.1-2': ['1.1'] }, '1-2']);
  expect(notes).toContain('The id 1.1 is repeated, so "D" is now 1.1-2.');
});

test('any list gives a valid plan in which every open box is open work, optional or reported', () => {
  const line = fc.record({
    start: fc.constantFrom('- ', '- ', '  - ', '    - ', '## Part\n- ', '### Task 7: Part\n- '),
    box: fc.constantFrom('[ ]', '[ ]', '[x]', '[ ]*'),
    number: fc.constantFrom('', '1.', '2.', '1.1', '1.2', '2.1', '1.1.1'),
  });
  const property = fc.property(fc.array(line, { minLength: 1 }), (boxes) => {
    const written = boxes.map(({ start, box, number }, index) => `${start}${box} ${number} w${index}w`);
    const { plan, notes, held } = readAnyPlan(written.join('\n'), 'tasks.md', { optional: true });
    expect(parsePlan(formatPlan(plan), 'plan')).toEqual(plan);
    expect(held).toEqual([]);
    for (const [index, { box }] of boxes.entries()) {
      const holders = plan.tasks.filter(({ title, spec }) => `${title} ${spec}`.includes(`w${index}w`));
      const isGroup = ({ id }) => plan.tasks.some(({ parent }) => parent === id);
      if (box === '[x]' || holders.some((task) => task.state === 'ready' || isGroup(task))) continue;
      expect(notes.join()).toMatch(/count as closed|nested too deeply|parent is done/);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 500 });
});
