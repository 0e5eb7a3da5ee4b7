import { newTask } from '../../lib/domain/task/task.ts';
import {
  allowed,
  demoted,
  denied,
  edited,
  escalated,
  failed,
  madeReady,
  mustGoAlone,
  refunded,
  rewritten,
} from '../../lib/domain/task/transitions.ts';

const POLICY = { worker: 'small', escalate: [], attempts: 3 };
const FAILURE = { kind: 'failed', reason: 'It is red.' };
const SUSPENDED = { thread: { steps: 2, briefed: true }, written: true };
const REQUEST = { reason: 'gate.sh', allowance: { paths: ['gate.sh'], edits: ['digest'], files: 0 } };

const TASK = newTask({ id: 'a', mode: 'auto', state: 'in_progress', spec: 'first', scope: [] });
const withUpdate = (task, update) => ({ ...task, ...update });

test('the same failure twice escalates at once, unless another agent comes next', () => {
  const once = withUpdate(TASK, failed(TASK, FAILURE, 'same', POLICY).update);
  expect(failed(once, FAILURE, 'same', POLICY).escalation).toContain('twice in a row');
  expect(failed(once, FAILURE, 'other', POLICY).escalation).toBeUndefined();
  expect(failed(once, FAILURE, 'same', { ...POLICY, escalate: ['medium', 'large'] }).escalation).toBeUndefined();
});

test('a refund takes back a failure and its escalation, and so does a person', () => {
  const once = withUpdate({ ...TASK, mode: 'auto+' }, failed(TASK, FAILURE, 'same', POLICY).update);
  const stuck = withUpdate(once, escalated(once, 'It is stuck.'));
  expect(withUpdate(stuck, refunded(stuck))).toMatchObject({ state: 'ready', mode: 'auto+', failures: 0 });
  expect(madeReady(stuck)).toMatchObject({ state: 'ready', mode: 'auto+', retryCounts: { failures: 0 } });
});

test('a task that is demoted twice goes alone, and goes to a person only if that does not help', () => {
  const demote = (task) => withUpdate(task, demoted(task, FAILURE, ['a.txt'], true).update);
  const twice = demote(demote(TASK));
  expect([mustGoAlone(demote(TASK)), mustGoAlone(twice), twice.failures]).toEqual([false, true, 0]);
  expect([true, false].map((overtaken) => !!demoted(twice, FAILURE, [], overtaken).escalation)).toEqual([false, true]);
});

test('an allowed change goes on to its gates, and a denied one back to its agent', () => {
  const waiting = { ...TASK, suspended: SUSPENDED, permission: REQUEST };
  expect(allowed(waiting, REQUEST)).toMatchObject({
    state: 'ready',
    permission: undefined,
    suspended: { written: true },
  });
  expect(denied(waiting, REQUEST, 'No.')).toMatchObject({ suspended: { written: false }, denials: [{ note: 'No.' }] });
});

test("a new spec keeps the work, and is flagged only where the architect replaces a person's", () => {
  const working = { ...TASK, suspended: SUSPENDED };
  expect(edited(working, { spec: 'second' })).toMatchObject({
    flags: [],
    suspended: { written: false, thread: { steps: 2 } },
  });
  const action = { spec: 'second', excerpt: 'Less.' };
  expect(rewritten(working, action).flags).toMatchObject([{ kind: 'spec_rewritten' }]);
  expect(rewritten({ ...working, specBy: 'architect' }, action).flags).toBeUndefined();
});
