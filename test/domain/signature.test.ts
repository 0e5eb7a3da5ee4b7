import fc from 'fast-check';
import { signatureOf } from '../../lib/domain/attempt/failure-signature.ts';

test.each([
  [
    'paths, numbers and hashes',
    'test: TypeError at /tmp/run-a/a.js:1 after 17 ms in 3fa9ca7e0b41',
    'test: TypeError at /tmp/run-b/a.js:2 after 27 ms in 3fa9cb7e0b41',
  ],
  ['colours', 'test: \x1b[31mfailed\x1b[0m', 'test: failed'],
  ['units of time', 'test: gave up after 950ms', 'test: gave up after 1m 2.5s'],
  ['dates', 'test: Mon Nov 30 11:59:01 PM down', 'test: Tue Dec  1 12:00:07 AM down'],
  ['timestamps', 'test: 2026-01-02T03:04:05.678Z down', 'test: 2026-11-12T13:14:15.000Z down'],
  ['UUIDs', 'test: no 0b9e1c2a-aaaa-4bcd-8def-0123456789ab', 'test: no 77f01d3e-12fe-4000-bbbb-ba9876543210'],
  ['change ids', 'build: at qpvuntsmwlqt', 'build: at kkmpptxzrspx'],
  ['the order of parallel tests', 'test: FAIL one\nFAIL two', 'test: FAIL two\nFAIL one'],
  [
    "jest's timings",
    'test:   ✕ adds\nTime:        0.9 s\n',
    'test:   ✕ adds (3 ms)\nTime:        0.407 s, estimated 1 s\n',
  ],
  [
    "pytest's addresses and padding",
    "test: E  assert <object object at 0x7f5b358c5860> == 'a'\n===== 1 failed in 1.22s ======",
    "test: E  assert <object object at 0x7fe01bd0> == 'a'\n==== 1 failed in 11.02s ====",
  ],
  [
    "cargo's cache and threads",
    "test:    Compiling demo v0.1.0 (/w/1)\nthread 'bad' (25172) panicked at src/lib.rs:1:55:",
    "test: thread 'bad' (9) panicked at src/lib.rs:4:55:",
  ],
])('ignores %s', (_name, a, b) => expect(signatureOf(a)).toBe(signatureOf(b)));

test.each([
  ['cannot find apple', 'cannot find pear'],
  ['lint: exited with 1', 'test: exited with 1'],
  ["build: a.ts(1,2): ';' expected", "build: a.ts(1,2): ')' expected"],
  ['test: TypeError(/tmp/a.js)', 'test: RangeError(/tmp/a.js)'],
  ['test: FAILED test_a.py::test_add', 'test: FAILED test_a.py::test_remove'],
  ['test: FAILED tests/test_a.py::test_add', 'test: FAILED tests/test_a.py::test_remove'],
  ['test: FAILED /w/tests/test_a.py::test_add', 'test: FAILED /w/tests/test_a.py::test_remove'],
  ['lint: src/cart.js:3 Missing semicolon', 'lint: src/tax.js:3 Missing semicolon'],
  ['test: --- FAIL: TestParse/empty', 'test: --- FAIL: TestParse/unicode'],
  ['test: 找不到苹果', 'test: 找不到梨'],
])('tells %s from %s', (a, b) => expect(signatureOf(a)).not.toBe(signatureOf(b)));

test('any path, number and hash give the same signature', () => {
  const run = fc.tuple(fc.stringMatching(/^(\/[\w.@-]+)+$/), fc.nat(), fc.stringMatching(/^[0-9a-f]{7,40}$/));
  fc.assert(
    fc.property(run, ([path, n, hash]) => {
      expect(signatureOf(`test: boom (${path}:${n}) after ${n} ms at ${hash}`)).toBe(
        signatureOf('test: boom after at'),
      );
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('stays the same between releases, since running epics compare it with stored ones', () => {
  expect(signatureOf('test: cannot find apple')).toMatchInlineSnapshot(`"51bc3aa89a14"`);
});
