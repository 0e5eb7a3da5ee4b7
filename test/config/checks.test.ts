import { formatPlan } from '../../lib/config/plan-format.ts';
import { parseChecks, parsePlan } from '../../lib/config/plan.ts';
import { refusalOf } from './refusal.ts';

const PLAN = `name: time
checks:
  - id: compound
    about: Parses "1h 30m"
    run: |
      node goal.js
      echo done
    hidden: yes
    files:
      test/goal.js: |
        if (!ok) {
          process.exit(1);
        }
tasks:
  - { id: parse, spec: Parse it., check: npm test -- parse }
`;
const read = (text) => parsePlan(text, 'plan.yaml');
const CHECK = { id: 'a', about: 'It holds.', run: 'true' };

test.each([
  ['LF', PLAN],
  ['CRLF', PLAN.replaceAll('\n', '\r\n')],
  ['what export prints', formatPlan(read(PLAN))],
])('a plan in %s has its checks as written', (_, text) => {
  const { checks, tasks } = read(text);
  const files = { 'test/goal.js': 'if (!ok) {\n  process.exit(1);\n}\n' };
  expect(checks).toEqual([
    { id: 'compound', about: 'Parses "1h 30m"', run: 'node goal.js\necho done', hidden: true, files },
  ]);
  expect(tasks[0].check).toBe('npm test -- parse');
});

test.each([
  ['a misspelt hidden', PLAN.replace('hidden:', 'hiden:'), /:8: .*"hiden".*hidden/],
  ['lines that YAML would join', PLAN.replace('run: |', 'run:'), /would join the lines of run/],
  ['a check of a feature', `${PLAN}  - { id: part, parent: parse }\n`, /:15: check would never run/],
])('a plan is refused for %s', (_, text, cause) => expect(refusalOf(() => read(text))).toMatch(cause));

test.each([
  ['no command', [{ ...CHECK, run: ' ' }], /check "a": run is required/],
  ['one id twice', [CHECK, CHECK], /earlier check/],
  ['too many', Array.from({ length: 51 }, (_, n) => ({ ...CHECK, id: `c${n}` })), /50 checks/],
  ['a command that Linux would refuse', [{ ...CHECK, run: 'x'.repeat(70_000) }], /64 KiB/],
  ['a command that a terminal would show in part', [{ ...CHECK, run: 'true \x1b]; false \x07' }], /control character/],
  ['such a file', [{ ...CHECK, files: { a: '\x1b[8m' } }], /control character/],
  ['a file in a file', [{ ...CHECK, files: { a: '', 'a/b': '' } }], /as a file and as a folder/],
])('checks are refused for %s', (_, checks, cause) => expect(refusalOf(() => parseChecks(checks))).toMatch(cause));

test.each([
  '/etc/a',
  '../a',
  'a/../../b',
  'a//b',
  'a/',
  '.git/config',
  'a/.GIT/b',
  '.jj/a',
  'a\\b',
  'a\nb',
  'a\0',
  'a'.repeat(256),
])('a check cannot bring the file %j', (path) =>
  expect(refusalOf(() => parseChecks([{ ...CHECK, files: { [path]: '' } }]))).toContain('relative paths'),
);
