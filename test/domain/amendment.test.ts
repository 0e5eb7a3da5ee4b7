import { checksAfter, needsAfter, proposalProblem } from '../../lib/domain/epic/amendment.ts';

const task = (id, more = {}) => ({ id, state: 'ready', mode: 'auto', spec: 'blob', needs: [], ...more });
const TASKS = [
  task('feature'),
  task('landed', { state: 'done', parent: 'feature' }),
  task('open', { needs: ['landed'] }),
  task('last', { needs: ['open'] }),
  task('gone', { state: 'dropped' }),
];
const add = (id, more) => ({ action: 'add', task: task(id, more) });
const change = (id, more) => ({ action: 'change', task: task(id, more) });
const redo = (id, more) => ({ action: 'redo', id, task: task('again', more) });
const drop = (id) => ({ action: 'drop', id });
const problem = (changes, droppedChecks = []) => proposalProblem(TASKS, [], { changes, checks: [], droppedChecks });

test.each([
  [[]],
  [[add('new', { needs: ['last'], parent: 'feature' })]],
  [[drop('open'), change('last')]],
  [[redo('landed', { needs: ['landed'] })]],
  [[change('open', { needs: ['last'] }), change('last')]],
])('%j fits the plan', (changes) => expect(problem(changes)).toBeUndefined());

test.each([
  [/open/, [add('open')]],
  [/gone/, [add('gone')]],
  [/no spec/, [add('new', { spec: undefined })]],
  [/not a feature/, [add('new', { parent: 'open' })]],
  [/new needs gone/, [add('new', { needs: ['gone'] })]],
  [/last needs open/, [drop('open')]],
  [/two actions/, [drop('last'), change('last')]],
  [/no task feature/, [drop('feature')]],
  [/no task gone/, [change('gone')]],
  [/only be redone/, [change('landed')]],
  [/not done/, [redo('open')]],
  [/cannot make task open manual/, [change('open', { mode: 'manual' })]],
  [/again/, [redo('landed', { needs: ['last'] })]],
])('a proposal is refused with %s', (why, changes) => expect(problem(changes)).toMatch(why));

test('only a check that exists can be dropped', () => expect(problem([], ['none'])).toMatch(/no check none/));

test('what builds on a task that is redone waits for the new one, which does not wait for itself', () => {
  const changes = [redo('landed', { needs: ['landed'] })];
  const needs = [TASKS[2], TASKS[3], changes[0].task].map((each) => needsAfter(each, changes));
  expect(needs).toEqual([['landed', 'again'], ['open'], ['landed']]);
});

test('a check that is replaced loses its results, and the others keep theirs', () => {
  const checks = ['kept', 'replaced', 'dropped'].map((id) => ({ id, now: 'green' }));
  expect(checksAfter(checks, { checks: [{ id: 'replaced' }], droppedChecks: ['dropped'] })).toEqual([
    checks[0],
    { id: 'replaced' },
  ]);
});
