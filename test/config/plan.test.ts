import fc from 'fast-check';
import { formatPlan } from '../../lib/config/plan-format.ts';
import { parsePlan, parseTasks, planJsonSchema } from '../../lib/config/plan.ts';
import { FleetError } from '../../lib/errors.ts';
import { refusalOf } from './refusal.ts';

const CLEAN = `name: retry
goal: Retry failed uploads.
tasks:
  - id: uploads
  - id: backoff
    title: Add backoff
    parent: uploads
    mode: auto
    needs: [config]
    scope: [lib/retry/**]
    spec: |
      Wait longer each time.

      # Done when
      It waits.
`;

const read = (text: string) => parsePlan(text, 'plan.yaml', { agents: ['coder'] });
/** A plan whose task "a" goes on with these lines, from line 4. */
const planWith = (lines: string) => read(`name: e\ntasks:\n  - id: a\n    ${lines}\n`);

test('fills in the defaults', () => {
  expect(planWith('').tasks).toStrictEqual([
    {
      id: 'a',
      title: 'a',
      mode: 'manual',
      state: 'spec_needed',
      priority: 5,
      needs: [],
      scope: [],
      tests: true,
      may_touch: [],
    },
  ]);
});

test('a task takes from `defaults` what it does not set', () => {
  const { tasks } = read(
    'name: e\ndefaults: { mode: auto, spec: Go., scope: lib }\ntasks: [{ id: a, mode: }, { id: b, mode: manual, scope: [] }]',
  );
  expect(tasks).toMatchObject([
    { mode: 'auto', state: 'ready', scope: ['lib'] },
    { mode: 'manual', state: 'ready', scope: [] },
  ]);
});

test.each([
  ['CRLF', CLEAN.replaceAll('\n', '\r\n')],
  ['CR', CLEAN.replaceAll('\n', '\r')],
  ['a byte-order mark', `\ufeff${CLEAN}`],
  ['document markers', `---\n${CLEAN}---\n`],
  ['comments', CLEAN.replace(/(auto|Add backoff|uploads\.)$/gm, '$1 # a note')],
  ['JSON with tabs', JSON.stringify(read(CLEAN), null, '\t')],
])('%s makes no difference', (_name, text) => expect(read(text)).toEqual(read(CLEAN)));

test.each([
  ['needs: [1.10, 007, 1e3, no]', { needs: ['1.10', '007', '1e3', 'no'] }],
  ['needs: b', { needs: ['b'] }],
  ['needs: b, c,b', { needs: ['b', 'c'] }],
  ['needs:\n      - b\n      -', { needs: ['b'] }],
  ['needs: ~', { needs: [] }],
  ['mode: Auto+', { mode: 'auto+' }],
  ['state: Spec Needed', { state: 'spec_needed' }],
  ['tests: No', { tests: false }],
  ['priority: -1.5', { priority: -1.5 }],
  ['spec: " \\n"', { state: 'spec_needed' }],
  ['title: Port to C# 12', { title: 'Port to C# 12' }],
  ['title: "a\\n\\nFleet-Task: b\\e[2J"', { title: 'a Fleet-Task: b' }],
  ['scope: app/[id]/page.tsx', { scope: ['app/[id]/page.tsx'] }],
  ['scope: ["a, b.txt"]', { scope: ['a, b.txt'] }],
  ['<<: [{ mode: auto }, { mode: manual, id: b, priority: 1 }]', { id: 'a', mode: 'auto', priority: 1 }],
  ['state: ready\n  - { id: b, parent: a }', { state: 'ready' }],
  [`spec: "${'long '.repeat(30)}\\\n      \\x41"`, { spec: `${'long '.repeat(30)}A` }],
])('reads %j', (lines, expected) => expect(planWith(lines).tasks[0]).toMatchObject(expected));

test.each([
  ['mode: atuo', '4: mode cannot be "atuo"; did you mean "auto"?'],
  ['maxFiles: 2', '4: unknown key "maxFiles"; did you mean "max_files"?'],
  ['depends_on:', '4: unknown key "depends_on"; did you mean "needs"?'],
  ['__proto__: { mode: auto }', '4: unknown key "__proto__"'],
  ['agent: codr', '4: unknown agent "codr"; did you mean "coder"?'],
  ['state: in_progress', '4: state cannot be in_progress'],
  ['state: ready', '4: state is ready, but "a" has no spec'],
  ['priority: high', '4: priority must be a number, not "high"'],
  ['tests: maybe', '4: tests must be true or false'],
  ['title: Fix issue #42', '4: YAML drops "#42" from title'],
  ['title: #42 crashes', '4: YAML drops "#42 crashes" from title'],
  ['spec: Count the # of retries', '4: YAML drops "# of retries" from spec'],
  ['title: Fix: it', '4: the next line is indented too far, or a value has ": " in it'],
  ['title: "never closed\n    mode: auto\n    spec: x', '4: this quote is never closed'],
  ['title: &nbsp; x', '4: YAML takes "&nbsp;" for an anchor'],
  ['spec: !!omap [a: 1]', '4: YAML takes'],
  [`spec: "${'long '.repeat(30)}C:\\dir"`, '4: use single quotes around text with backslashes'],
  ['mode:auto', '4: expected "key: value"'],
  ['mode:\u00a0auto\n    spec: x', '4: this line has a no-break space'],
  ['spec: x\n\tmode: auto', '5: YAML cannot be indented with tabs'],
  ['spec: x\n<<<<<<< HEAD\n    mode: auto', '5: this is a marker of an unresolved merge conflict'],
  ['spec: x\n---\nname: f', '5: a second YAML document'],
  ['id: b', '4: duplicate key "id"'],
  ['scope: **/*.md', '4: "**/*.md" names no anchor; put quotes'],
  ['scope: &loop [*loop]', '4: "*loop" names no anchor'],
  ['scope: lib\\**', '4: an entry of scope ("lib\\**") has a backslash'],
  ['scope: [../x]', '4: an entry of scope ("../x") has a ..'],
  ['may_touch: ["!x"]', '4: an entry of may_touch ("!x") starts with !'],
  ['\n  - id: a b', '5: id must be 1 to 64 letters'],
  ['\n  - { id: b, title: One, two more }', '5: unknown key "two more"; write "key: value" with a space, and quote'],
  ['\n  - id: a', '5: duplicate task id "a"'],
  ['needs: b\n  - { id: b, needs: a }', '3: dependency cycle: a -> b -> a'],
  ['parent: f', '3: task "a" has an unknown parent'],
  ['\n  - { id: b, parent: a }\n  - { id: c, parent: b }', '5: too many levels'],
])('refuses %j', (lines, message) => expect(refusalOf(() => planWith(lines))).toContain(`plan.yaml:${message}`));

test.each([
  ['# nothing\n', '1: the file is empty'],
  ['- id: a', '1: the file must be keys and values'],
  ['name: My Plan\ntasks: [{ id: a }]', '1: name must fit in a branch name, as my-plan would'],
  ['name: e\ntasks: []', '2: tasks needs at least one task'],
  ['name: e\ndefaults: { agent: x }\ntasks: [{ id: a }]', '2: unknown agent "x"'],
  [Buffer.from(CLEAN, 'utf16le').toString(), '1: this is not UTF-8 text'],
])('refuses file %#', (text, message) => expect(refusalOf(() => read(text))).toContain(`plan.yaml:${message}`));

test('lists the problems in the order of their lines, up to twenty', () => {
  const lines = refusalOf(() => read(`tasks:\n${'  - { id: a, mode: x }\n'.repeat(24)}name: "-"`)).split('\n');
  expect(lines.slice(0, 2)).toEqual([
    expect.stringMatching(/^plan.yaml:2: mode/),
    expect.stringMatching(/^plan.yaml:3:/),
  ]);
  expect(lines.slice(20)).toEqual(['… and 5 more problems']);
});

test('a damaged plan is read, or refused with a line; nothing else is thrown', () => {
  const edit = fc.tuple(
    fc.nat(CLEAN.length),
    fc.nat(3),
    fc.constantFrom('', ...'\n\t :-?,[]{}#&*!|>"\'%\x1b', '<<: ', '---\n'),
  );
  fc.assert(
    fc.property(fc.array(edit, { minLength: 1, maxLength: 4 }), (edits) => {
      try {
        read(edits.reduce((text, [at, drop, add]) => text.slice(0, at) + add + text.slice(at + drop), CLEAN));
      } catch (error) {
        expect(error).toBeInstanceOf(FleetError);
        expect((error as Error).message).toMatch(/^(?:plan\.yaml:\d+: \P{Cc}+\n?)+$/u);
      }
    }),
    { seed: 1, numRuns: 500 },
  );
});

describe('parseTasks', () => {
  test('applies the rules of a plan, but leaves the graph to the caller', () => {
    expect(
      parseTasks([{ id: 7, spec: 'Go.', mode: 'Auto', needs: 7, parent: 'f', agent: null, priority: '2' }]),
    ).toEqual([
      {
        ...planWith('').tasks[0],
        id: '7',
        title: '7',
        spec: 'Go.',
        state: 'ready',
        mode: 'auto',
        needs: ['7'],
        parent: 'f',
        priority: 2,
      },
    ]);
  });

  test('names the task and the field', () => {
    expect(refusalOf(() => parseTasks([{ id: 'a', max_files: 0 }, { spec: 'Go.' }]))).toMatch(
      /^task "a": max_files must be .*\ntask number 2: id is required$/,
    );
    expect(refusalOf(() => parseTasks({ id: 'a' }))).toContain('tasks must be a list');
  });
});

describe('formatPlan', () => {
  test('writes what a person would', () => expect(formatPlan(read(CLEAN))).toBe(CLEAN));

  test('any plan reads back the same', () => {
    const pieces = fc.constantFrom(
      ...'ab \n\n\t\r#:-"\'\\*&!|>%\0\x1b\x85\u00a0\u2028\ufeff😀',
      'null',
      '---',
      ' the ',
    );
    const text = fc.oneof(fc.string({ unit: pieces }), fc.string({ unit: pieces, size: 'medium' }));
    const globs = fc.array(fc.constantFrom('**/*.md', 'a b', 'a,b', '{a,b}', '[id]', '~', 'null', '#a', ' a', 'a\nb'), {
      maxLength: 2,
    });
    const task = fc.record(
      {
        id: fc.constantFrom('a', '007', '1.10', 'null', 'true', '0x1F'),
        title: text,
        spec: text,
        mode: fc.constantFrom('auto+', 'auto', 'manual'),
        state: fc.constantFrom('spec_needed', 'done', 'dropped'),
        priority: fc.constantFrom(0, 5, -1.5, 1e21, 1e-7),
        needs: fc.subarray(['x', '1.0', 'NULL', '~']),
        scope: globs,
        may_touch: globs,
        tests: fc.boolean(),
        max_files: fc.integer({ min: 1 }),
      },
      { requiredKeys: ['id'] },
    );
    fc.assert(
      fc.property(
        text,
        fc.uniqueArray(task, { minLength: 1, maxLength: 3, selector: ({ id }) => id }),
        (goal, tasks) => {
          const plan = { name: '1.0', goal: goal.trim() && goal, tasks: parseTasks(tasks) };
          expect(read(formatPlan(plan))).toEqual(plan);
        },
      ),
      { seed: 1, numRuns: 300 },
    );
  });
});

test('the JSON Schema describes a task', () => {
  expect(planJsonSchema()).toMatchObject({
    required: ['name', 'tasks'],
    properties: {
      tasks: {
        maxItems: 5000,
        items: { required: ['id'], properties: { mode: { enum: ['auto+', 'auto', 'manual'] } } },
      },
    },
  });
});
