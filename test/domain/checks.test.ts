import { checkHeading, disputedCheck, heldChecks, staleChecks } from '../../lib/domain/epic/checks.ts';
import { mergeFindings } from '../../lib/domain/epic/reviews.ts';
import { goalContextOf, initialState, isSignoffConcluded } from '../../lib/domain/epic/state.ts';
import * as transitions from '../../lib/domain/epic/transitions.ts';
import { outline } from '../../lib/domain/prompt-input.ts';
import { replanProblem } from '../../lib/domain/task/replan.ts';
import { newTask } from '../../lib/domain/task/task.ts';
import { disputed, edited, madeReady } from '../../lib/domain/task/transitions.ts';

const check = (id, more = {}) => ({ id, about: `About ${id}.`, hidden: false, script: `${id}-script`, ...more });
const [A, B] = [check('a'), check('b', { hidden: true })];
const START = { id: 'e', base: { commit: 'base' }, policy: { reviewers: [] }, checks: [A, B] };
const after = (...steps) =>
  steps.reduce(
    (state, [name, ...args]) => ({ ...state, ...transitions[name](state, ...args) }),
    initialState(START, 'now'),
  );
const ran = (which, now) => ['checkRan', which, { onBase: 'red', now, ran: { tree: 'one', log: '' } }];
const task = (more, lineage) => newTask({ id: 't', mode: 'auto', state: 'ready', needs: [], ...more }, lineage);

test('a green check is held, and a red one runs again on each new tree', () => {
  const { checks } = after(ran(A, 'green'), ran(B, 'red'));
  expect(heldChecks(checks)).toMatchObject([A]);
  expect([staleChecks(checks, 'one'), staleChecks(checks, 'two')]).toMatchObject([[], [B]]);
});

test('a new script forgets the results, also one that arrives late, and a new wording keeps them', () => {
  const rewritten = after(ran(A, 'green'), ['checkWritten', { ...A, script: 'new' }], ran(A, 'green'));
  expect(rewritten.checks[0].now).toBeUndefined();
  expect(after(ran(A, 'green'), ['checkWritten', { ...A, about: 'Other.' }]).checks[0].now).toBe('green');
});

test("a new framing replaces the architect's checks, and never a person's", () => {
  const mine = check('c');
  const { checks } = after(['checkWritten', mine], ['framed', {}, [check('c', { script: 'weaker' }), check('d')]]);
  expect(checks.map(({ script }) => script)).toEqual(['d-script', 'c-script']);
});

test('no prompt is given the script of a hidden check', () => {
  expect(goalContextOf(after()).checks.map(({ script }) => script)).toEqual([A.script, undefined]);
});

describe('a sign-off', () => {
  const signed = [ran(A, 'green'), ran(B, 'green'), ['signoffStarted'], ['signoffConcluded']];

  test('stands while the checks do', () => expect(isSignoffConcluded(after(...signed))).toBe(true));

  test.each([
    ['added', [['checkWritten', check('c')], ran(check('c'), 'green')]],
    ['dropped', [['checkDropped', 'b']]],
    [
      'given another name',
      [
        ['checkDropped', 'b'],
        ['checkWritten', { ...B, id: 'c' }],
      ],
    ],
    ['dropped, put back and red', [['checkDropped', 'b'], ['checkWritten', B], ran(B, 'red')]],
  ])('ends when a check is %s', (_, steps) => expect(isSignoffConcluded(after(...signed, ...steps))).toBe(false));

  test('from before there were checks still stands', () => {
    expect(
      isSignoffConcluded({ ...after(), checks: [], signoff: { commit: 'base', votes: [], concluded: true } }),
    ).toBe(true);
  });
});

test.each([
  ['the one whose output it was shown', { check: 'own' }, `It is absurd.\n${checkHeading(B)} failed`, 'b'],
  ['the one that demoted it', { lastFailure: { reason: `${checkHeading(A)} failed` } }, 'It is absurd.', 'a'],
  ['the one that it is to fix', { check: B.script, fixes: 'b' }, 'It wants a comma.', 'b'],
  ['the one that it names', {}, 'Nothing could pass b.', 'b'],
  ['its own, before one whose id is a word of the claim', { check: 'own' }, 'It wants a comma.', undefined],
])('an agent disputes %s', (_, fields, claim, id) => expect(disputedCheck([A, B], fields, claim)).toBe(id));

describe('a task that disputes its check', () => {
  const suspended = { thread: { steps: 3, briefed: true, edits: { commit: 'work' } }, rounds: [{}, {}] };
  const waiting = { ...task({ check: 'old' }), ...disputed(suspended, undefined, 'It is absurd.') };

  test('goes on with its edits and new rounds once it has another', () => {
    expect(edited(waiting, { check: 'new' })).toMatchObject({
      ...{ state: 'ready', mode: 'auto', dispute: undefined },
      suspended: { thread: { briefed: false, edits: { commit: 'work' } }, rounds: [] },
    });
  });

  test('waits through any other edit, until it is made ready', () => {
    expect(edited(waiting, { title: 'Other', check: 'old' }).state).toBeUndefined();
    expect(madeReady(waiting)).toMatchObject({ state: 'ready', suspended, dispute: undefined });
  });
});

test.each([
  ["a person's check", {}, true],
  ["the fix-up of an epic's check", { specBy: 'review', fixes: 'a' }, true],
  ['a repro', { specBy: 'review' }, false],
  ['its own check', { specBy: 'architect' }, false],
])('whether the architect may take away %s', (_, lineage, isKept) => {
  const graph = [outline(task({ check: 'script' }, lineage))];
  const problem = (action) => replanProblem(graph, 't', [{ task: 't', ...action }]) !== undefined;
  expect(problem({ action: 'respec', check: null })).toBe(isKept);
  expect(problem({ action: 'split', into: [task({ id: 'part' })] })).toBe(isKept);
  expect(problem({ action: 'respec' })).toBe(false);
});

test('a finding that two reviewers raise has the repro of either', () => {
  const finding = { title: 'It is wrong', file: 'a' };
  const reports = [finding, { ...finding, repro: 'script' }].map((each, n) => ({
    reviewer: `r${n}`,
    findings: [each],
  }));
  expect(mergeFindings(reports)).toEqual([{ finding: { ...finding, repro: 'script' }, by: ['r0', 'r1'] }]);
});
