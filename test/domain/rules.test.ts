import { bodyOf, extendSummary, taskCommitMessage, withBody } from '../../lib/domain/attempt/commit-message.ts';
import { abridgeDiff } from '../../lib/text/diff.ts';
import { agentFor, judgesFor, withFallbacks, withReviewFallbacks } from '../../lib/domain/attempt/agent-choice.ts';
import { defaultBudget } from '../../lib/domain/epic/budget.ts';
import { hintForRedBase } from '../../lib/domain/epic/red-base-hint.ts';
import { permissionFor, withAllowance } from '../../lib/domain/attempt/permission.ts';

const policy = {
  worker: 'small',
  escalate: ['medium', 'large'],
  reviewers: ['small', 'medium', 'large'],
  agents: [
    { name: 'small', family: 'a', fallback: 'large' },
    { name: 'medium', family: 'a' },
    { name: 'large', family: 'b', fallback: 'small' },
  ],
};

test('each failure goes to the next agent, from wherever the task began', () => {
  const agents = (agent) => [0, 1, 2, 3].map((failures) => agentFor(policy, { agent, retryCounts: { failures } }));
  expect(agents(undefined)).toEqual(['small', 'medium', 'large', 'large']);
  expect(agents('medium')).toEqual(['medium', 'large', 'large', 'large']);
});

test("fallbacks that name each other end, and none casts another family's vote", () => {
  expect(withFallbacks(policy, 'small')).toEqual(['small', 'large']);
  expect(withReviewFallbacks(policy, 'small')).toEqual(['small']);
});

test('an author is judged by others, first by another family', () => {
  expect(judgesFor(policy, 'small')).toEqual(['large', 'medium']);
});

test('allowing many files does not allow a protected one among them later', () => {
  const change = { files: ['a', 'b', 'package.json'], fileCount: 3, protectedPaths: [], protectedEdits: [] };
  const { paths, allowance } = permissionFor(change, { maxFiles: 2 });
  const limits = { maxFiles: 2, allowed: withAllowance(undefined, allowance) };
  expect([paths, permissionFor(change, limits)]).toEqual([change.files, undefined]);
  const later = { ...change, protectedPaths: [{ path: 'package.json', why: 'it holds a gate' }] };
  expect(permissionFor(later, limits).paths).toEqual(['package.json']);
});

test("an agent's words cannot end a commit message or add a trailer to it", () => {
  const said =
    'Done for $& and $1.\n\nSigned-off-by: Someone\n---\n# ------------------------ >8 ------------------------';
  const message = withBody(taskCommitMessage('e', { id: 't', title: 'fix(api)!: go' }, {}), said);
  expect(message.match(/^\S.*/gm)).toEqual(['fix(api)!: go', 'Done for $& and $1.', 'Fleet-Epic: e', 'Fleet-Task: t']);
  expect(bodyOf(message)).toContain('  Signed-off-by');
});

test.each([
  'Fixes ·#12, #13 and CLOSED: ·shop/till#14',
  'resolving ·issues #1, implements ·TILL-12, fix:·GH-3, close\n·#4',
  'Resolves ·https://github.com/shop/till/issues/5 and closes ·[issue:6]',
  'Fixed 3 bugs in fix-1, the fixture-2 and the prefix #7. See #8, and implement step-2.',
])("an agent's words close no issue, and a person's title may: %j", (expected) => {
  const subject = taskCommitMessage('e', { id: 't', title: 'Fix #9' }, {});
  const message = withBody(subject, expected.replaceAll('·', '')).replaceAll('\u200b', '·');
  expect([message.split('\n')[0], bodyOf(message)]).toEqual(['auto: Fix #9', expected]);
});

test('a summary keeps what was said first, says nothing twice, and has a bound', () => {
  expect(['', 'Wrote it.', 'Mended it.'].map((said) => extendSummary('Wrote it.', said))).toEqual([
    'Wrote it.',
    'Wrote it.',
    'Wrote it.\n\nMended it.',
  ]);
  expect(extendSummary('a'.repeat(6000), 'b'.repeat(1e6)).length).toBeLessThan(6100);
});

test('a diff names lockfiles and huge files, and gives up its largest files to fit', () => {
  const file = (path, lines) => `diff --git a/${path} b/${path}\n${'+line\n'.repeat(lines)}`;
  const diff = [file('small.js', 2), file('web/yarn.lock', 3), file('debug.log', 1e5), file('large.js', 300)].join('');
  expect(abridgeDiff(diff, 1000).match(/not shown: .*(?=\))|\+line/g)).toEqual([
    '+line',
    '+line',
    'not shown: a lockfile',
    'not shown: it is very large',
    'not shown: the whole diff is too long',
  ]);
});

test('the default budget follows the planned tasks, and not those that a runaway adds', () => {
  const planned = [{}, {}];
  expect(defaultBudget([...planned, { origin: 'a' }, { generation: 1 }])).toBe(defaultBudget(planned));
  expect(defaultBudget(planned)).toBeGreaterThan(defaultBudget([]));
});

test.each([
  ['Error: connect ECONNREFUSED 127.0.0.1:5432', '127.0.0.1:5432'],
  ['connection to server at "localhost" (::1), port 5433 failed: Connection refused', '127.0.0.1:5433'],
  ['test failed: a command was not found', 'fleet doctor'],
  ['expected 2, got 3', '--red-base'],
])('a base that is red with %s is told of %s', (reason, hint) => expect(hintForRedBase({ reason })).toContain(hint));

test.each(['build', 'chore', 'ci', 'docs', 'feat', 'fix(parser)!', 'perf', 'refactor', 'revert', 'style', 'test'])(
  'a title that starts with "%s:" gets no prefix',
  (type) => {
    expect(taskCommitMessage('e', { id: 't', title: `${type}: one` }, {}).split('\n')[0]).toBe(`${type}: one`);
  },
);
