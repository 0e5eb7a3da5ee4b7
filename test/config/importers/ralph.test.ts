import { readAnyPlan } from '../../../lib/config/importers/read-any-plan.ts';
import { refusalOf } from '../refusal.ts';
import { read, sample } from './reading.ts';

const story = (id, rest = {}) => ({ id, title: id, description: `Do ${id}.`, passes: false, ...rest });

test('stories run one at a time by priority, with their criteria and notes', () => {
  const { plan, needs, claimable, task } = read(sample('prd.json'));
  expect(plan).toMatchObject({ name: 'reading-lists', goal: expect.stringMatching(/^Members keep[^]*SQLite/) });
  expect([task['US-1'].state, claimable, needs]).toEqual(['done', ['US-2'], { 'US-3': ['US-2'] }]);
  expect(task['US-2'].spec).toMatch(/As a member[^]*- It shows at the end\n- It shows once[^]*Mind the index/);
});

test('a story that says what it depends on waits only for that', () => {
  const userStories = [story('a'), story('b', { dependsOn: [] }), story('c', { dependsOn: ['a'] }), story('d')];
  expect(read({ userStories }).needs).toEqual({ c: ['a'], d: ['c'] });
  expect(read({ userStories: [story('a', { dependsOn: [] }), userStories[1]] }).needs).toEqual({ b: ['a'] });
});

test.each([
  [
    [
      { description: 'One', steps: ['x'], complete: true },
      { description: 'Two', steps: ['y'], complete: false },
    ],
  ],
  [
    {
      stories: [
        { name: 'Two', acceptance: ['y'], priority: 'low' },
        { name: 'One', status: 'done', priority: 'high' },
      ],
    },
  ],
  [{ tasks: [story('One', { passes: 'true' }), story('Two', { status: 'pending', acceptance_criteria: 'y' })] }],
  [{ prd: { id: 'x', features: [story('One', { passes: true }), story('Two', { tasks: [{ do: 'y' }] })] } }],
  [{ id: 'x', title: 'x', userStories: [story('One', { passes: true }), story('Two', { criteria: [{ do: 'y' }] })] }],
])('%j has a done story and an open one', (json) =>
  expect(readAnyPlan(JSON.stringify(json), 'prd.json').plan.tasks).toMatchObject([
    { title: 'One', state: 'done' },
    { title: 'Two', state: 'ready', spec: expect.stringMatching(/\by\b/) },
  ]),
);

test('phases are features, in their order', () => {
  const phases = [
    { id: 'p1', name: 'First', tasks: [story('a', { priority: 2 })] },
    { id: 2, name: 'Second', tasks: [story('b', { priority: 1 })] },
  ];
  const { task, needs } = read({ phases }, { file: 'prd.json' });
  expect([task.a.parent, task.b.parent, needs]).toEqual(['p1', 'phases-2', { b: ['a'] }]);
});

test('a catalogue beside the stories is no work', () => {
  const { plan, notes } = read({ features: [{ id: 'f', name: 'Search' }], tasks: [story('a')] });
  expect([plan.tasks.length, plan.goal]).toEqual([1, expect.stringContaining('Search')]);
  expect(notes).toEqual([expect.stringMatching(/not tasks: features\.$/)]);
});

test('a story whose state is unclear is held', () => {
  const userStories = [
    story('a', { status: 'done' }),
    story('b', { status: 'partial' }),
    story('c', { blocked: true }),
  ];
  expect(read({ userStories }).why).toEqual({
    a: 'its status is "done", but it does not pass',
    b: 'its status is "partial"',
    c: 'it is marked blocked',
  });
});

test('a repeated id is renamed, and stays in the order', () =>
  expect(read({ userStories: [story('a'), story('a'), story('a-2')] }).needs).toEqual({
    'a-3': ['a'],
    'a-2': ['a-3'],
  }));

test('a bad value and broken JSON are placed', () => {
  expect(refusalOf(() => read({ userStories: [story('a', { passes: 'soon' })] }))).toContain(
    'in: userStories[0]: passes must be true or false',
  );
  expect(refusalOf(() => read(sample('prd.json').replace('"Library",', '"Library"')))).toContain('in:3: this is not');
});

test('a phase that has a flag of its own keeps its stories', () => {
  const phases = [
    { id: 'p1', passes: true, userStories: [story('a', { passes: true }), story('b')] },
    { id: 'p2', completed: false, stories: [story('c')] },
  ];
  const { task, claimable, needs, notes } = read({ phases }, { file: 'prd.json' });
  expect([task.a.state, task.c.parent, claimable, needs]).toEqual(['done', 'p2', ['b'], { c: ['b'] }]);
  expect(notes).toEqual(['These stay open, although their parent is done: b.']);
});

test('open work that becomes no task is named', () => {
  const userStories = [story('a', { passes: true, tasks: [story('step')] }), story('b', { tasks: [story('step')] })];
  const bugs = [{ title: 'It crashes', status: 'Open' }];
  expect(read({ userStories, bugs, fixed: [{ status: 'closed' }] }).notes).toEqual([
    expect.stringMatching(/not tasks: bugs\.$/),
    expect.stringMatching(/count as closed: a\.$/),
  ]);
});

test('a story may depend on a later one', () => {
  const userStories = [story('a'), story('b', { dependsOn: ['d'] }), story('c', { dependsOn: ['b'] }), story('d')];
  const { needs, held } = read({ userStories });
  expect([needs, held]).toEqual([{ b: ['d'], c: ['b'], d: ['a'] }, []]);
});
