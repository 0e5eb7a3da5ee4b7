import { failedTests, flakeKeys, isKnownFlake } from '../../lib/domain/attempt/flakes.ts';

const red = (...lines) => ({ gate: 'test', reason: ['test failed with exit code 1', ...lines].join('\n') });

test.each([
  [
    'jest',
    [
      'FAIL ./a.test.js',
      '  ● Console',
      '  ● Test suite failed to run',
      '  ● client › retries 2 times',
      '  ● top',
      '  ● top',
    ],
    ['client › retries 2 times', 'top'],
  ],
  [
    'vitest',
    [' FAIL  b.test.js [ b.test.js ]', '\x1b[7m FAIL \x1b[27m a.test.js\x1b[2m > \x1b[22mclient > retries'],
    ['b.test.js', 'a.test.js > client > retries'],
  ],
  [
    'TAP',
    ['    not ok 1 - retries 2 times', '    ok 2 - fine', 'not ok 1 - client', 'not ok 2 - later # TODO'],
    ['retries 2 times', 'client'],
  ],
  [
    'node:test',
    ['  ✖ retries (4.439035ms)', '  ✔ fine (0.08ms)', '✖ later (0.07ms) # TODO', '✖ failing tests:'],
    ['retries'],
  ],
  [
    'pytest',
    [
      'FAILED t/a.py::test_p[a - b] - assert [0]',
      'FAILED t/a.py::Cart::test_q',
      'ERROR t/a.py::test_e - KeyError: [1]',
    ],
    ['t/a.py::test_p[a - b]', 't/a.py::Cart::test_q', 't/a.py::test_e'],
  ],
  [
    'go test',
    ['--- FAIL: TestParse (0.00s)', '    --- FAIL: TestParse/empty (0.00s)', 'FAIL\texample.com/parse\t0.012s'],
    ['TestParse', 'TestParse/empty'],
  ],
  [
    'cargo test',
    ['test tests::bad ... FAILED', '---- tests::bad stdout ----', 'test result: FAILED. 1 passed; 1 failed'],
    ['tests::bad'],
  ],
  ['no runner', ['ERROR the database is away', 'FAILED (failures=1)', '✖ 3 problems (3 errors, 0 warnings)'], []],
])('reads the names of failed tests from %s', (_, lines, names) => expect(failedTests(red(...lines))).toEqual(names));

test('what a check prints names no test, since the check may be hidden', () => {
  expect(failedTests({ gate: 'check', reason: 'not ok 1 - secret' })).toEqual([]);
});

const KNOWN = [red('not ok 1 - case 1', 'timed out'), red('not ok 4 - upload'), red('no port')].flatMap(flakeKeys);

test.each([
  ['a flaky test with another message', ['not ok 7 - case 1', 'connection reset'], true],
  ['tests that were flaky at different times', ['not ok 1 - case 1', 'not ok 2 - upload'], true],
  ['the same output, which names no test', ['no port'], true],
  ['a flaky test and another', ['not ok 1 - upload', 'not ok 2 - download'], false],
  ['another case of a flaky test', ['not ok 2 - case 2'], false],
  ['other output that names no test', ['no compiler'], false],
])('whether a failure is known to be flaky: %s', (_, lines, isKnown) =>
  expect(isKnownFlake(KNOWN, red(...lines))).toBe(isKnown),
);
