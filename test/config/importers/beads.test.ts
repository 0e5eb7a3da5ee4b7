import fc from 'fast-check';
import { formatPlan } from '../../../lib/config/plan-format.ts';
import { parsePlan } from '../../../lib/config/plan.ts';
import { refusalOf } from '../refusal.ts';
import { read, sample } from './reading.ts';

const issue = (id, { needs = [], parent = undefined, ...rest } = {}) => ({
  id,
  title: id,
  description: `Do ${id}.`,
  dependencies: [
    ...needs.map((need) => ({ depends_on_id: need, type: 'blocks' })),
    ...(parent ? [{ depends_on_id: parent, type: 'parent-child' }] : []),
  ],
  ...rest,
});
const jsonl = (...issues) => issues.map((each) => JSON.stringify(each)).join('\n');

// Both files were written by bd 0.62 from one database: by `bd export`, and by `bd ready`.
describe('a real export', () => {
  const shop = read(sample('issues.jsonl'));

  test('Fleet claims what bd calls ready, but for five known cases', () => {
    const ready = sample('bd-ready.txt').trim().split('\n');
    // Two epics, an issue with no text, one that needs another project's, and the grandchild of a blocked one.
    const apart = ['shop-pay', 'shop-wallet', 'shop-bare', 'shop-mail', 'shop-quote'];
    expect([...shop.claimable, ...apart].sort()).toEqual(ready.sort());
    expect(shop.claimable).toHaveLength(7);
    expect([shop.claimable[0], ...shop.claimable.slice(-2)]).toEqual(['shop-api', 'shop-tax', 'shop-audit']);
  });

  test('what cannot be represented is named, and waits for a person', () => {
    expect(shop.why).toEqual({
      'shop-announce': 'it waits for the children that shop-pay will have',
      'shop-rollback': 'it is to run only if shop-api fails',
      'shop-code': 'it belongs to shop-promo: it is deferred until 2099-01-01T00:00:00Z',
      'shop-sale': 'it is deferred until 2099-01-01T00:00:00Z',
      'shop-dark': 'its status is "deferred"',
      'shop-legal': 'its status is "blocked"',
      'shop-cache': 'somebody has started it',
    });
    expect(shop.task['shop-rollback']).toMatchObject({
      state: 'spec_needed',
      mode: 'manual',
      spec: expect.stringContaining('shop-api fails'),
    });
    expect(shop.counts).toEqual({ automatic: 13, manual: 0, waiting: 8, finished: 3 });
    expect(read(sample('issues.jsonl'), { now: Date.parse('2100-01-01') }).claimable).toContain('shop-code');
  });

  test('a spec has every part of its issue, and the text of its parents', () => {
    expect(shop.task['shop-api'].spec).toMatch(/Serve orders[^]*by cursor[^]*answers 200[^]*Mind the index/);
    expect(shop.task['shop-topup'].spec).toMatch(/^Top up[^]*Wallets, with[^]*Payments, with/);
  });
});

test('a parent below the top hands its needs to its leaves, and those who need it wait for them', () => {
  const { needs, task } = read(
    jsonl(
      issue('top', { needs: ['mid', 'a'] }),
      issue('mid', { parent: 'top', needs: ['first'] }),
      issue('a', { parent: 'mid' }),
      issue('b', { parent: 'mid' }),
      issue('first'),
      issue('last', { needs: ['mid'] }),
    ),
  );
  expect(needs).toEqual({ a: ['first'], b: ['first'], last: ['a', 'b'] });
  expect([task.a.parent, task.mid]).toEqual(['top', undefined]);
});

test.each([
  ['it is still open, although its children are closed', {}, [issue('b', { parent: 'a', status: 'closed' })]],
  ['it is an epic with no children', { issue_type: 'epic' }, []],
  ['it belongs to gone, which is not in the file', { parent: 'gone' }, []],
  ['its parents form a circle, or more than 20 levels', { parent: 'a' }, []],
  ['it needs b, which closes a cycle', { needs: ['b'] }, [issue('b', { needs: ['a'] })]],
  ['it needs b, which closes a cycle', { needs: ['b'], parent: 'b' }, [issue('b')]],
  ['it has a link of the unknown type "after" to b', { dependencies: [{ depends_on_id: 'b', type: 'after' }] }, []],
  ['its type is gate, which is no work for an agent', { issue_type: 'gate' }, []],
])('held: %s', (why, fields, others) => {
  const imported = read(jsonl(issue('a', fields), ...others, issue('next', { needs: ['a'] })));
  expect(imported.why).toEqual({ a: why });
  expect(imported.claimable).toEqual([]);
});

test('deleted issues block nothing, odd ids stay apart, and a list from `bd list --json` reads the same', () => {
  const issues = [
    issue('x', { status: 'tombstone' }),
    issue('é 1', { needs: ['x'] }),
    issue('è 1', { needs: ['é 1'] }),
  ];
  const { plan, claimable } = read(jsonl(...issues));
  expect(plan.tasks.map(({ needs }) => needs)).toEqual([[], claimable]);
  expect(read(issues.map((each) => ({ ...each, issue_type: 'task' }))).plan).toEqual(plan);
});

test('labels choose modes, for children too, and never release a hold', () => {
  const text = jsonl(
    issue('plain'),
    issue('top', { labels: ['fleet:auto+'] }),
    issue('child', { parent: 'top' }),
    issue('mine', { parent: 'top', labels: ['fleet:manual'] }),
    issue('held', { status: 'blocked', labels: ['fleet:auto'] }),
  );
  expect(read(text, { auto: false }).claimable).toEqual(['child']);
  expect(read(text).claimable).toEqual(['child', 'plain']);
});

test.each([
  ['{"id":"b","title":', 'in:2: this is not valid JSON'],
  ['<<<<<<< HEAD', 'in:2: this is a marker of an unresolved merge conflict'],
  ['{"id":"b","title":"b","dependencies":["a"]}', 'in:2: dependencies[0] must be an object, not "a"'],
])('%s is refused', (line, message) =>
  expect(refusalOf(() => read(`${jsonl(issue('a'))}\n${line}`))).toContain(message),
);

test('of one issue the latest version counts, and another issue with its id is renamed', () => {
  const { task, needs, notes } = read(
    jsonl(
      issue('a', { status: 'closed', updated_at: '2026-02-01' }),
      issue('a', { updated_at: '2026-01-01' }),
      issue('a', { title: 'Other' }),
      issue('b', { needs: ['a'] }),
    ),
  );
  expect([task.a.state, task['a-2'].state, needs]).toEqual(['done', 'ready', { b: ['a', 'a-2'] }]);
  expect(notes).toEqual([expect.stringMatching(/latest version.*: a\.$/), expect.stringContaining('is now a-2')]);
});

test('comments, deleted issues, open children of a closed issue and closed middle levels are reported', () => {
  const status = 'closed';
  const { notes } = read(
    jsonl(
      issue('top', { status }),
      issue('open', { parent: 'top', comments: [{ text: 'Wait' }] }),
      issue('gone', { status: 'tombstone' }),
      issue('a', { status }),
      issue('b', { status, parent: 'a' }),
      issue('c', { status, parent: 'b', comments: [{ text: 'Done' }] }),
    ),
  );
  expect(notes.map((note) => note.replace(/ .*:/, ':'))).toEqual([
    'Deleted: gone.',
    'These: open.',
    'Comments: open.',
    'These: b.',
  ]);
});

test('any graph gives a valid plan that loses no leaf and starts nothing that an open issue blocks', () => {
  const id = fc.constantFrom(...'abcdefgh');
  const fields = fc.record({
    needs: fc.array(id, { maxLength: 2 }),
    parent: fc.option(id, { nil: undefined, freq: 2 }),
    status: fc.constantFrom('open', 'open', 'open', 'closed', 'in_progress', 'deferred'),
  });
  const property = fc.property(fc.dictionary(id, fields, { minKeys: 1 }), (graph) => {
    const { plan, task, claimable } = read(jsonl(...Object.entries(graph).map(([name, own]) => issue(name, own))));
    expect(parsePlan(formatPlan(plan), 'plan')).toEqual(plan);
    for (const [name, { status }] of Object.entries(graph)) {
      if (Object.values(graph).some(({ parent }) => parent === name)) continue;
      expect(task[name].state === 'done').toBe(status === 'closed');
    }
    for (const name of claimable) {
      expect(graph[name].status).toBe('open');
      expect(graph[name].needs.filter((need) => graph[need]?.status !== 'closed')).toEqual([]);
    }
  });
  fc.assert(property, { seed: 7, numRuns: 600 });
});

test('a dependency holds if a deleted issue had the same id', () => {
  const deleted = issue('a', { title: 'Another', status: 'tombstone' });
  expect(read(jsonl(issue('b', { needs: ['a'], status: 'open' }), deleted, issue('a'))).needs).toEqual({ b: ['a'] });
});
