import { read, sample } from './reading.ts';

const lines = (...all) => read(all.join('\n'));

test('order comes from phases, [P] and stated dependencies; examples and checklists are no tasks', () => {
  const { plan, needs, claimable, task } = read(sample('tasks.md'));
  expect(plan.name).toBe('recipe-box');
  expect(Object.keys(task).join(' ')).toBe('phase-1 T001 T002 T003 phase-2 T005 T006 T007 T004 phase-3 T008 T009');
  expect(needs).toEqual({
    'phase-2': ['phase-1'],
    T007: ['T005', 'T006'],
    T004: ['T007'],
    'phase-3': ['phase-2'],
    T009: ['T008'],
  });
  expect(claimable).toEqual(['T002', 'T003']);
  expect(task.T001.state).toBe('done');
});

test('tests that come first stay tasks of their own, after their implementation', () => {
  const { task, notes } = read(sample('tasks.md'));
  expect(task.T004).toMatchObject({ scope: ['tests/save.test.js'], spec: expect.stringContaining('must pass') });
  expect(task.T007.spec).not.toContain('Contract test');
  expect(notes).toEqual([
    expect.stringMatching(/after their implementation.*: T004\.$/),
    expect.stringMatching(/not read as tasks.*: 6, 42, 47\.$/),
  ]);
});

test('a phase of tests moves into the next, before its closing check', () => {
  const { needs, held } = lines(
    '## Phase 3.2: Tests First (TDD)',
    '- [ ] T001 [P] Contract test',
    '## Phase 3.3: Core',
    '- [ ] T002 [P] Model (depends on T001)',
    '- [ ] T003 [P] Service',
    '- [ ] T004 Run the suite',
  );
  expect([needs, held]).toEqual([{ T001: ['T002', 'T003'], T004: ['T001'] }, []]);
});

test('tests stay in place when their implementation is done, or comes before them', () => {
  const story = ['## Phase 1', '### Tests', '- [ ] T001 Test a', '### Implementation', '- [x] T002 Make a'];
  const { task } = lines(...story, '## Phase 2', '- [ ] T003 Make b', '### Tests', '- [ ] T004 Test b');
  expect(Object.keys(task).filter((id) => id.startsWith('T'))).toEqual(['T001', 'T002', 'T003', 'T004']);
});

test('finished work in the middle releases nothing behind it', () => {
  const first = ['## Phase 1', '- [ ] T001 a', '- [x] T002 b', '- [ ] T003 c'];
  expect(lines(...first, '## Phase 2', '- [x] T004 d', '## Phase 3', '- [ ] T005 e').claimable).toEqual(['T001']);
});

test('ranges, wrapped lines and other spellings', () => {
  const { needs, task } = lines(
    '- [ ] **T001** [P] a',
    '* [ ] T002: [P] b in app/(shop)/[id]/page.tsx, and/or c',
    '1. [ ] [P] T002a c',
    '- [ ] T003 [US1] [P] d, which',
    'wraps (depends on T001–T002a, T099)',
  );
  expect(needs).toEqual({ T003: ['T001', 'T002', 'T002a', 'T099'] });
  expect(task.T002.scope).toEqual([String.raw`app/(shop)/\[id\]/page.tsx`]);
});

test('a line that is not quite a task is held, with all that follows it', () => {
  const { why, claimable } = lines('- [~] T001 a', '- [ ] TXXX b', '- T003 c', '- [ ] T004 d');
  expect(why).toEqual({
    T001: 'it is marked "[~]"',
    'line-2': 'it has no id such as T001',
    T003: 'it has no checkbox',
  });
  expect(claimable).toEqual([]);
});

test('an id that is used twice is renamed, and then means the nearest step above', () => {
  const { needs, notes } = lines('- [ ] T001 [P] a', '- [ ] T001 [P] b', '- [ ] T002 [P] c (depends on T001)');
  expect([needs, notes]).toEqual([{ T002: ['T001-2'] }, ['The id T001 is repeated, so "b" is now T001-2.']]);
});

test('a stated dependency ends with its clause', () => {
  const steps = ['- [ ] T001 [P] a', '- [ ] T002 [P] b (after T001, before T004)', '- [ ] T003 [P] c', '- [ ] T004 d'];
  const { needs, held } = lines(...steps, '## Order', 'T003 can start after T001, then T004');
  expect([needs.T002, needs.T003, held]).toEqual([['T001'], ['T001'], []]);
});
