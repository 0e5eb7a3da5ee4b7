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
