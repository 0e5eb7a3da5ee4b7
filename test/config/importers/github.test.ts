import { holdIn } from '../../../lib/config/importers/hold.ts';
import { formatPlan } from '../../../lib/config/plan-format.ts';
import { parsePlan } from '../../../lib/config/plan.ts';
import { refusalOf } from '../refusal.ts';
import { read, sample } from './reading.ts';

const issue = (number, body, rest = {}) => {
  const url = `https://github.com/example/pantry/issues/${number}`;
  return { number, title: `Issue ${number}`, body, state: 'OPEN', url, ...rest };
};

test('issues come oldest first, with their links, sub-issues, labels and states', () => {
  const { plan, needs, task, why, claimable, notes } = read(sample('issues.json'), { auto: false });
  expect(plan.tasks.map(({ id, state }) => `${id} ${state}`).join(', ')).toBe(
    '2 done, 3 dropped, 4 ready, 5 ready, 6 ready, 7 ready, 8 spec_needed, 9 spec_needed',
  );
  expect(needs).toEqual({ 5: ['2'], 6: ['5'], 7: ['4', expect.stringMatching(/^example-units-9-/)] });
  expect(task['5']).toMatchObject({ parent: '4', priority: 1 });
  expect(why).toEqual({ 8: 'it is labelled "blocked"' });
  expect([claimable, notes]).toEqual([['5'], []]);
});

test.each([
  ['Depends on #1, #2 and #9. Like #3.', ['1', '2', '9']],
  ['**Blocked by:** example/Pantry#1', ['1']],
  ['It requires https://github.com/example/pantry/issues/2', ['2']],
  ['Blocked by:\n\n- #1\n- [ ] #2\n- [x] #9\n\nSee #3.', ['1', '2']],
  ['### Dependencies\nFirst #1.\n### Related\n#2', ['1']],
  ['- [ ] Ship it (blocked by #1)', ['1']],
  ['No longer blocked by #1. Fixes #2.', []],
  ['```\nDepends on #1\n```\n<!-- Depends on #2 -->\n<!--\nBlocked by #3\n-->', []],
])('the text %j needs %j', (body, expected) =>
  expect(read([issue(1, 'a'), issue(2, 'b'), issue(3, 'c'), issue(4, body)]).task['4'].needs).toEqual(expected),
);

test('"Blocks" points the other way', () =>
  expect(read([issue(1, 'a'), issue(2, 'Blocks #1')]).needs).toEqual({ 1: ['2'] }));

test('a task list makes a feature, which is not done without an entry that the file lacks', () => {
  const { task, why, claimable } = read([issue(1, '- [ ] #2\n- [ ] #8\n- [x] #9'), issue(2, 'b')]);
  expect([task['2'].parent, task['8'].parent, task['9']]).toEqual(['1', '1', undefined]);
  expect([why, claimable]).toEqual([{ 8: 'it is a sub-issue that is not in the file' }, ['2']]);
});

test('an export that may be cut short says so', () => {
  const cut = { blockedBy: { nodes: [], totalCount: 60 } };
  expect(read([issue(1, 'a', cut)]).why).toEqual({ 1: 'the file lists only some of the issues that block it' });
  const { notes } = read(Array.from({ length: 30 }, (_, index) => issue(index + 1, 'a')));
  expect(notes).toEqual([expect.stringMatching(/where gh stops by default, and it has no blockedBy field/)]);
});

test('without states, closed issues would be run again', () =>
  expect(refusalOf(() => read([{ number: 1, title: 'a', body: 'a' }]))).toBe('in: entry 1: state is required'));

test.each([
  ['This is a prerequisite for #1', { 1: ['4'] }],
  ['A dependency of #1', { 1: ['4'] }],
  ['Depends on #1, blocks #2', { 4: ['1'], 2: ['4'] }],
  ['Blocks #2, depends on #1', { 4: ['1'], 2: ['4'] }],
  ['## Dependencies\n- #1\n- Required by #2', { 4: ['1'], 2: ['4'] }],
  ['## Dependencies\nRequired by:\n- #2\n\nFirst #1.', { 4: ['1'], 2: ['4'] }],
  ['## Dependencies\n- Required for login: #1\n- #2 blocks this', { 4: ['1', '2'] }],
  ['A prerequisite for this is #1', { 4: ['1'] }],
  ['Depends on #1, which blocks #2', { 4: ['1'] }],
  ['Not a prerequisite for #1. It no longer blocks #2.', {}],
])('the text %j links %j', (body, expected) =>
  expect(read([issue(1, 'a'), issue(2, 'b'), issue(4, body)]).needs).toEqual(expected),
);

describe('a task that a label makes automatic', () => {
  const labels = ['fleet:auto'];
  const specOf = (...others) => read([issue(4, 'Mine', { labels }), ...others], { auto: false }).task['4'].spec;

  test('takes no text from an issue that merely lists it, nor from those above that', () => {
    const issues = [
      issue(4, 'Mine', { labels }),
      issue(99, '- [ ] #4\nOther', { parent: { number: 100 } }),
      issue(100, 'Top'),
    ];
    const { task, notes } = read(issues, { auto: false });
    expect(task['4']).toMatchObject({ mode: 'auto', spec: 'Mine' });
    expect(notes).toContainEqual(expect.stringContaining('The text of 99 is left out of the spec of 4'));
  });

  test('takes the text of a parent that has or inherits the label, or is linked on GitHub', () => {
    expect(specOf(issue(5, '- [ ] #4\nOurs', { labels }))).toContain('Ours');
    expect(specOf(issue(5, '- [ ] #4\nOurs'), issue(6, '- [ ] #5', { labels }))).toContain('Ours');
    const spec = specOf(issue(1, '- [ ] #4\nOther'), issue(5, 'Ours', { subIssues: { nodes: [{ number: 4 }] } }));
    expect(spec).toContain('Ours');
    expect(spec).not.toContain('Other');
  });
});

test('a held task keeps its reason in the plan, even with only a title', () => {
  const labels = ['blocked'];
  const { task } = read([issue(1, '', { labels }), issue(2, 'b', { labels }), issue(3, 'c')]);
  const reason = 'Held back when it was imported: it is labelled "blocked".';
  expect([1, 2, 3].map((id) => holdIn(task[id].spec))).toEqual([
    { reason, isBare: true },
    { reason, isBare: false },
    undefined,
  ]);
  expect(task['1'].state).toBe('spec_needed');
});

test.each([
  ['a<!-- x -->b <!-- y\r\nz --> c', 'ab  c'],
  ['a\n<!--\n```\nx\n-->\nb\n<!-- never closed\nx', 'a\n\nb'],
  ['```html\n<!-- seen -->\n```\n`<!-- seen -->`<!-- x -->', '```html\n<!-- seen -->\n```\n`<!-- seen -->`'],
  ['- a\n  ```\n<!-- x -->b', '- a\n  ```\nb'],
  ['<!-- Describe the bug -->', undefined],
])('the comments of %j are left out, with a note', (body, spec) => {
  const { task, notes } = read([issue(1, body, { blockedBy: null }), issue(2, 'b')]);
  expect(task['1'].spec).toBe(spec);
  expect(notes).toEqual([expect.stringMatching(/^HTML comments.* of 1\.$/)]);
});

describe("a parent's text", () => {
  const family = (length, children, own = 'a') =>
    read([
      issue(1, `${'é'.repeat(length)} Accept when green.`, { blockedBy: null }),
      ...Array.from({ length: children }, (_, n) => issue(n + 2, own, { parent: { number: 1 } })),
    ]);

  test('reaches its children whole', () => {
    const { task, notes } = family(60_000, 2);
    expect([task['2'].spec.endsWith('Accept when green.'), notes]).toEqual([true, []]);
  });

  test.each([
    ['spec', 800_000, 1, 'a'.repeat(1_000_000)],
    ['plan', 60_000, 200, 'a'],
  ])('is cut to fit the limit of a %s, with a note', (limit, length, children, own) => {
    const { plan, notes } = family(length, children, own);
    expect(notes).toEqual([`The text of 1 is cut short in its children's specs, to fit the size limit of a ${limit}.`]);
    expect(parsePlan(formatPlan(plan), 'plan').tasks).toHaveLength(children + 1);
  });
});

test("the REST API's pages are read without their pull requests, and with an issue that two of them have", () => {
  const pull = issue(2, 'b', { state: 'closed', pull_request: {} });
  const unplanned = issue(3, 'c', { state: 'closed', state_reason: 'not_planned' });
  const first = issue(1, 'Depends on #2', { comments: 4, blockedBy: null });
  const { plan, claimable, notes } = read([[unplanned, pull, first], [first]]);
  expect([plan.tasks.map(({ state }) => state), claimable]).toEqual([['ready', 'dropped'], ['1']]);
  expect(notes).toEqual([
    expect.stringMatching(/latest version.*: 1\.$/),
    'Pull requests are left out: 2.',
    expect.stringMatching(/^Comments are not read.*: 1\.$/),
  ]);
});

test('two issues with one number and no URL are both read', () => {
  const issues = [issue(1, 'a', { url: null }), issue(1, 'b', { url: null, title: 'Other' })];
  expect(read(issues).claimable).toEqual(['1', '1-2']);
});

test('an issue that was renamed between two exports is one task', () => {
  const renamed = issue(1, 'Do it.', { title: 'Renamed', state: 'CLOSED', updatedAt: '2029-02-01T00:00:00Z' });
  const { plan } = read([renamed, issue(1, 'Do it.', { updatedAt: '2029-01-01T00:00:00Z' })]);
  expect(plan.tasks).toMatchObject([{ id: '1', title: 'Renamed', state: 'done' }]);
});

test('an open issue is closed by its task, also after the plan was printed', () => {
  const page = (number) => issue(number, '').url;
  const fromApi = { url: 'https://api.github.com/repos/example/pantry/issues/3', html_url: page(3) };
  const { plan } = read([
    issue(1, 'a'),
    issue(2, 'b', { state: 'CLOSED' }),
    issue(3, 'c', fromApi),
    issue(4, 'd', { url: null }),
  ]);
  const { tasks } = parsePlan(formatPlan(plan), 'plan.yaml');
  expect(tasks.map(({ closes }) => closes)).toEqual([page(1), undefined, page(3), undefined]);
  const text = JSON.stringify({ name: 'e', tasks: [{ id: 'a', closes: `${page(1)}\n/merge` }] });
  expect(refusalOf(() => parsePlan(text, 'plan.yaml'))).toContain("closes must be an issue's URL");
});
