import { describeSummary } from '../../lib/client/merge-summary.ts';
import { describePullRequest } from '../../lib/client/pull-request/description.ts';
import { plain } from '../../lib/pull-request/plain-text.ts';

test('a long framing is carried whole, with the flags, the notes and the tasks that had nothing to do', () => {
  const approach = `${'Step by step. '.repeat(900)}The end.`;
  const epic = {
    ...{ id: 'e', state: 'awaiting_merge', head: 'abc', spend: { tokens: 0, usd: null }, spendByRole: {}, votes: [] },
    framing: { summary: 'Short.', scope: 'All.', approach, risks: [], may_touch: [] },
    tasks: [
      { id: 'a', title: 'a', state: 'done', commit: 'abc' },
      { id: 'b', title: 'b', state: 'done', commit: null, noChange: 'It *exists*.' },
    ],
  };
  const flags = [{ kind: 'tests_removed', task: null, paths: ['a.test.js'], detail: '<gone>' }];
  const evidence = [{ name: 'check sum', result: 'green', about: 'a | <b> @all', onBase: 'red' }];
  const body = describePullRequest(
    epic,
    { flags, caveats: [], evidence },
    new Map([['abc', 'Migrate by hand.\n\n# Twice']]),
  );
  expect(body).toContain(approach);
  expect(body).toContain('| check sum | green | a \\| \\<b\\> @\u200ball (red on the base) |');
  expect(body).toContain('## Flags\n\n- the epic removed or skipped tests (tests\\_removed): a.test.js');
  expect(body).toContain('> \\<gone\\>');
  expect(body).toContain('- [x] b (`b`, nothing to do: It \\*exists\\*.)');
  expect(body).toContain('**a**\n> Migrate by hand.\n>\n> \\# Twice');
});

test("the largest epic's description fits GitHub's limit, and keeps its spend", () => {
  const long = '*'.repeat(9000);
  const many = (count, make) => Array.from({ length: count }, (_, n) => make(n));
  const spend = { tokens: 1_200_000, usd: 4.5 };
  const epic = {
    ...{ id: 'big', state: 'awaiting_merge', head: 'abc', spend, spendByRole: { worker: spend } },
    framing: {
      summary: long,
      scope: long,
      approach: long,
      risks: many(50, () => long),
      may_touch: many(50, () => long),
    },
    tasks: many(5000, (n) => ({ id: `t${n}`, title: long, state: 'done', commit: 'abc', attempts: 1 })),
    votes: many(9, () => ({ reviewer: 'judge', approve: true, reason: long })),
  };
  const body = describePullRequest(
    epic,
    {
      caveats: many(500, () => long),
      evidence: many(50, (n) => ({ name: `check c${n}`, result: 'green', about: long })),
      flags: many(500, (n) => ({ kind: 'ci', task: `t${n}`, paths: ['ci.yml'], detail: long })),
    },
    new Map([['abc', 'A note.']]),
  );
  expect(body.length).toBeLessThan(60_000);
  expect(body).toContain('## Summary\n\n\\*');
  expect(body).toMatch(/and 49\d\d more lines[^]*- worker: 1,200,000 tokens, \$4\.50$/);
});

test.each([
  [' /merge', '\\/merge'],
  ['Fine.\n/approve', 'Fine. /approve'],
  ['!1 %1 %"v 2" ~bug ~é &1 $1 a/b#1 @_x', '!·1 %·1 %·"v 2" \\~·bug \\~·é \\&·1 \\$·1 a/b#·1 @·\\_x'],
  ['[issue:1] *iteration:2', '\\[issue:·1\\] \\*iteration:·2'],
  ['Implements issue TILL-12', 'Implements ·issue TILL-12'],
  ['closes: https://x.example/a/b/-/work_items/3', 'closes: ·https://x.example/a/b/-/work\\_items/·3'],
  ['Fix it! 5% of a/b', 'Fix it! 5% of a/b'],
])('%j can do nothing on a forge', (text, expected) => expect(plain(text).replaceAll('\u200b', '·')).toBe(expected));

test('it closes the issues whose tasks are all done, also where the rest is cut', () => {
  const url = (n) => `https://github.com/shop/till/issues/${n}`;
  const task = (n, state, rest) => ({ id: `t${n}`, title: 'x'.repeat(200), state, closes: url(n), ...rest });
  const many = Array.from({ length: 700 }, (_, n) => n + 10);
  const tasks = [
    ...[task(1, 'done', { feature: true }), task(2, 'dropped'), task(3, 'ready'), task(4, 'done'), task(4, 'ready')],
    ...[task(5, 'dropped'), task(5, 'done'), task(5, 'done'), ...many.map((n) => task(n, 'done'))],
  ];
  const epic = {
    id: 'e',
    state: 'running',
    head: 'abc',
    spend: { tokens: 0, usd: null },
    spendByRole: {},
    votes: [],
    tasks,
  };
  const body = describePullRequest(epic, { flags: [], caveats: [], evidence: [] }, new Map());
  expect(body.match(/Closes .*/g)).toEqual([1, 5, ...many].map((n) => `Closes ${url(n)}`));
  expect(body.length).toBeLessThan(60_000);
});

test("in the message of a merge, only a task's title can close an issue", () => {
  const message = describeSummary({
    ...{ landed: [{ task: 'a', title: 'Fix #1' }], unchanged: [{ task: 'b', why: 'a fixes #2' }] },
    ...{ flags: [], evidence: [], verified: 'It closes #3.', signedOffBy: [], caveats: [] },
  });
  expect(message.match(/ \u200b?#\d/g)).toEqual([' #1', ' \u200b#2', ' \u200b#3']);
});
