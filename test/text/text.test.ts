import fc from 'fast-check';
import { oneLine, plural, printable, tail } from '../../lib/text/format.ts';

const pieces = fc.constantFrom(...'\x1b\x1b[]01m;\x07\x9b\x9d\r\n\t\u202e\\ ab😀');
const unruly = fc.string({ unit: pieces, maxLength: 40, size: 'max' });

test.each([
  ['colours', '\x1b[1;31mred\x1b[0m', 'red'],
  ['cursor moves', 'a\x1b[2J\x1b[?25l\x9b1Ab\x1bc', 'ab'],
  ['a window title', 'a\x1b]0;title\x07b', 'ab'],
  ['a link', '\x1b]8;;https://example.com\x1b\\text\x1b]8;;\x1b\\', 'text'],
  ['a string that never ends', '\x1b]0;a\nb', '0;a\nb'],
  ['controls and overrides', 'a\0\b\x7f\u202e\u2066b\r\n', 'ab\n'],
  ['nothing else', 'é\t日本 👩‍💻\n', 'é\t日本 👩‍💻\n'],
])('printable removes %s', (_name, text, expected) => expect(printable(text)).toBe(expected));

test('no removal leaves a control character behind', () => {
  fc.assert(
    fc.property(unruly, (text) => !/\p{Cc}|\u202e/u.test(printable(text).replace(/[\n\t]/g, ''))),
    { seed: 1, numRuns: 1000 },
  );
});

test('oneLine joins lines and marks a cut', () => {
  expect(oneLine(' a\r\n\tb\rc\u2028d \x1b[1m e ')).toBe('a b c d e');
  expect(oneLine('one two three', 9)).toBe('one two…');
  expect(oneLine('one two', 7)).toBe('one two');
});

test('tail keeps whole lines and marks a cut', () => {
  expect(tail('one\ntwo\n', 8)).toBe('one\ntwo\n');
  expect(tail('first\nsecond\nthird\n', 15)).toBe('…\nsecond\nthird\n');
  expect(tail('first\nsecond\nthird\n', 14)).toBe('…\nthird\n');
  expect(tail('a very long line\n', 6)).toBe('…line\n');
});

test('a cut keeps to its size and splits no character', () => {
  fc.assert(
    fc.property(unruly, fc.nat(30), (text, max) =>
      [oneLine(text, max), tail(text, max)].every((cut) => cut.length <= max && !/\p{Cs}/u.test(cut)),
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test.each([
  [0, 'task', '0 tasks'],
  [1, 'task', '1 task'],
  [2, 'retry', '2 retries'],
  [2, 'day', '2 days'],
  [2, 'process', '2 processes'],
])('plural(%d, %s)', (n, noun, expected) => expect(plural(n, noun)).toBe(expected));
