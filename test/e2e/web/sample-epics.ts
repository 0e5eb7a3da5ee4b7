// Two written epics with the cases that the page has to explain.
import { Root } from '../../../lib/root/root.ts';
import { MINUTE, writeEpic, writeLargeEpic } from './large-epic.ts';

const times = (count, make) => Array.from({ length: count }, (_, n) => make(n + 1));

/** Over 400 tasks, with a hub of 40 dependents, and a chain of 25 behind a manual task. */
export const writeTangledEpic = (root, id) =>
  writeLargeEpic(root, id, 340, [
    ...times(40, (n) => ({ id: `billing-model-${n}`, title: `Model ${n} for invoices`, needs: ['billing'] })),
    { id: 'billing', title: 'The billing core', needs: ['t171', 't172', 'step-1'] },
    { id: 'sign-contract', title: 'Sign with the payment provider', mode: 'manual' },
    ...times(25, (n) => ({ id: `step-${n}`, needs: [n === 1 ? 'sign-contract' : `step-${n - 1}`] })),
  ]);

export const FAILURE = `test failed with exit code 1\n${times(30, (n) => `ok ${n} - an early test`).join('\n')}\nTypeError: tax is not a function`;

/** 14 tasks, begun two days ago. Wave 1 was red because of `cart`, with `search` on top. */
export async function writeShopEpic(root, id) {
  const start = Date.now() - 2 * 24 * 60 * MINUTE;
  const at = (minutes) => start + minutes * 60 * MINUTE;
  const begin = (task, attempt, time) => ({ type: 'task_dispatched', task, attempt, agent: 'coder', at: at(time) });
  const end = (type, task, attempt, time, more) => ({ type, task, attempt, spans: [], at: at(time), ...more });
  const gate = (purpose, task, red, time) => ({
    ...{ type: 'gate_ran', purpose, task, red, commit: `${time}`.padEnd(40, 'c') },
    ...{ ms: 110 * MINUTE, log: 'gates/1', at: at(time) },
  });
  const commit = 'c0ffee'.padEnd(40, '0');
  const done = { state: 'done', attempts: 1, commit, wave: 1 };
  const script = await new Root(root).blobs.put(JSON.stringify({ run: 'npm run test:checkout' }));
  return writeEpic(root, id, {
    ...{ start, headline: 'Add a checkout to the shop', goal: 'Customers can pay for their cart.', wave: 1 },
    framing: {
      ...{ summary: 'A checkout in three steps.', scope: 'Cart, payment and receipts.', approach: 'The schema first.' },
      ...{ risks: ['Tax differs by country.'], may_touch: [] },
      decisions: [{ question: 'Where do sessions live?', choice: 'In valkey.', alternatives: ['cookies'] }],
    },
    checks: [{ id: 'pays', about: 'A cart can be paid', script, onBase: 'red', now: 'red' }],
    tasks: [
      { id: 'schema', title: 'Add the order tables', ...done },
      { id: 'search', title: 'Search the catalogue', ...done },
      { id: 'cart', title: 'Keep a cart', needs: ['schema'], scope: ['src/**'], state: 'in_progress', attempts: 2 },
      { id: 'coupons', title: 'Take coupons', needs: ['schema'], scope: ['src/cart.ts'] },
      { id: 'tax', title: 'Work out tax', state: 'spec_needed', attempts: 1, failures: 1, reason: FAILURE },
      { id: 'legacy', title: 'Port the old cart', state: 'dropped' },
      { id: 'keys', title: 'Get the provider keys', mode: 'manual' },
      { id: 'totals', title: 'Sum an order', needs: ['cart', 'tax'] },
      { id: 'payment', title: 'Charge a card', needs: ['totals', 'keys'] },
      { id: 'refunds', title: 'Refund an order', needs: ['payment'] },
      { id: 'receipts', title: 'Mail a receipt', needs: ['payment'] },
      { id: 'history', title: 'List past orders', needs: ['receipts'] },
      { id: 'admin', title: 'Manage orders', needs: ['history', 'refunds'] },
      { id: 'docs', title: 'Describe the checkout', needs: ['admin'] },
    ],
    events: [
      ...['schema', 'cart', 'search', 'tax'].map((task) => begin(task, 1, 1)),
      ...['schema', 'cart', 'search'].map((task) => end('attempt_passed', task, 1, 12)),
      { type: 'wave_started', wave: 1, tasks: ['schema', 'cart', 'search'], at: at(12) },
      end('attempt_failed', 'tax', 1, 13, { gate: 'test', reason: FAILURE }),
      ...[gate('wave', 'search', 'test', 14), gate('bisect', 'schema', undefined, 16)],
      ...[gate('bisect', 'cart', 'test', 16.1), gate('wave', 'search', undefined, 19)],
      ...['schema', 'search'].map((task) => ({ type: 'task_landed', task, commit, wave: 1, at: at(19) })),
      { type: 'reconcile_demotion', task: 'cart', trigger: 'bisect', paths: [], reason: FAILURE, at: at(19) },
      { type: 'wave_ended', wave: 1, at: at(19) },
      begin('cart', 2, 20),
    ],
  });
}
