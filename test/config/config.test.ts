import { configJsonSchema, parseConfig } from '../../lib/config/config.ts';
import { refusalOf } from './refusal.ts';

const LEAST = { gates: '{ test: npm test }', agents: '{ coder: { driver: claude } }', review: '{ families: 0 }' };

/** A config that starts with these lines, and has the least that it needs for the rest. */
function configWith(lines: string) {
  const rest = Object.entries(LEAST).filter(([key]) => !new RegExp(`^${key}:`, 'm').test(lines));
  return parseConfig([lines, ...rest.map((entry) => entry.join(': '))].join('\n'), 'fleet.yaml');
}

test('fills in the defaults', () => {
  expect(configWith('')).toStrictEqual({
    sync: 'auto',
    gates: { test: 'npm test' },
    agents: { coder: { driver: 'claude', family: 'anthropic', args: [], env: [], network: [] } },
    roles: { escalate: [] },
    commits: {},
    review: { reviewers: [], families: 0 },
    waves: { schedule: 'rolling', concurrency: 3 },
    limits: {
      repairs: 2,
      fix_rounds: 2,
      max_files: 50,
      agent_timeout: 1_800_000,
      agent_idle: 600_000,
      agent_steps: 300,
      gate_timeout: 1_200_000,
      history_events: 3000,
    },
    protect: [],
    sandbox: { kind: 'auto', read: [], write: [], cache: [], copy: [], env: [], network: [] },
  });
});

test.each([
  ['base: 1.10', { base: '1.10' }],
  ['gates: { test: true, lint: }', { gates: { test: 'true' } }],
  ['gates:\n  test: |\n    a\n    b', { gates: { test: 'a\nb' } }],
  ['gates:\n  test: echo "a" #quick', { gates: { test: 'echo "a"' } }],
  ['waves:\nlimits:\n  attempts:\nprotect:', { waves: { concurrency: 3 }, limits: { repairs: 2 }, protect: [] }],
  ['waves: { schedule: LockStep, size: "08" }', { waves: { schedule: 'lockstep', size: 8 } }],
  ['limits: { agent_idle: 1h 30m, gate_timeout: 1.5 seconds }', { limits: { agent_idle: 5.4e6, gate_timeout: 1500 } }],
  ['limits: { budget_usd: 7.50, budget_tokens: 1_000_000 }', { limits: { budget_usd: 7.5, budget_tokens: 1e6 } }],
  ['protect: docs/*.{md,txt}, LICENSE', { protect: ['docs/*.{md,txt}', 'LICENSE'] }],
  [
    'sandbox: { cache: ./target/, env: A B, read: [~] }',
    { sandbox: { cache: ['target'], env: ['A', 'B'], read: ['~'] } },
  ],
  ['sandbox: { network: ["*.Example.com", "[::1]:5432"] }', { sandbox: { network: ['*.example.com', '[::1]:5432'] } }],
  [
    'agents: { a: { driver: command, command: ./run, args: [-n, 007, null, ""] } }',
    { agents: { a: { command: ['./run'], args: ['-n', '007', 'null', ''] } } },
  ],
  [
    'agents: { a: &a { driver: pi, model: x }, b: { model: y, <<: *a } }',
    { agents: { b: { driver: 'pi', model: 'y' } } },
  ],
])('reads %j', (lines, expected) => expect(configWith(lines)).toMatchObject(expected));

test.each([
  ['gates:\n  lint: x', '1: gates.test is required'],
  ['gates:\n  test: x\n  lint-fix: y', '3: unknown key "lint-fix"; did you mean "lint_fix"?'],
  ['gates:\n  test: ! grep TODO', '2: YAML takes "!" for a tag'],
  ['gates:\n  test: [ -f built ]', '2: gates.test must be text (in quotes'],
  ['gates:\n  test: grep "a #b" c', '2: YAML drops "#b" c" from test'],
  ['gates:\n  test:\n    npm run a\n    npm run b', '3: YAML would join the lines of test'],
  ['setup: npm\u00a0ci', '1: setup has a no-break space'],
  ['base: --force', '1: base must be the name of a branch'],
  ['waves:\n  schedule: roling', '2: waves.schedule cannot be "roling"; did you mean "rolling"?'],
  ['waves: { size: 0 }', '1: waves.size must be a whole number from 1 up'],
  ['limits: { agent_idle: 30 }', '1: limits.agent_idle must be a duration with a unit'],
  ['limits: { agent_idle: 3 moons }', '1: limits.agent_idle must be a duration with a unit'],
  ['limits: { agent_idle: 1y }', '1: limits.agent_idle must be between 1ms and 24d'],
  ['limits: { budget_tokens: 1.000 }', '1: limits.budget_tokens must be a whole number'],
  ['protect: my docs', '1: protect has a space'],
  ['agents: {}', '1: agents needs at least one agent'],
  ['agents:\n  a: { driver: command }', '2: agent "a" has the command driver, so it needs command'],
  ['agents:\n  a: { driver: command, command: sh a.sh }', '2: agents.a.command must be a list'],
  ['agents:\n  a: { driver: command, command: [] }', '2: agents.a.command must start with a program'],
  ['agents:\n  2: { driver: pi }', "2: an agent's name is a letter"],
  ['roles:\n  worker: codr', '2: unknown agent "codr"; did you mean "coder"?'],
  ['review:\n  reviewers:\n    - coder\n    - constructor', '4: unknown agent "constructor"'],
  ['sandbox: { cache: [a/../../b] }', '1: an entry of sandbox.cache must be a relative path inside'],
  ['sandbox: { copy: /etc/hosts }', '1: an entry of sandbox.copy must be a relative path inside'],
  ['sandbox: { copy: ~/.npmrc }', '1: an entry of sandbox.copy must be a relative path inside'],
  ['sandbox: { cache: . }', '1: an entry of sandbox.cache must be a relative path inside'],
  ['sandbox: { cache: .git/hooks }', '1: an entry of sandbox.cache cannot be in .git'],
  ['sandbox: { network: "https://example.com" }', '1: an entry of sandbox.network must be host or host:port'],
  ['sandbox: { network: "*" }', '1: an entry of sandbox.network must be host or host:port'],
  ['sandbox: { network: "a:70000" }', '1: an entry of sandbox.network must be host or host:port'],
])('refuses %j', (lines, message) => expect(refusalOf(() => configWith(lines))).toContain(`fleet.yaml:${message}`));

test('does not repeat a secret that was written in place of a name', () => {
  const lines = 'sandbox: { env: [KEY=hunter2], network: ["https://me:hunter2@example.com"] }';
  expect(refusalOf(() => configWith(lines))).not.toContain('hunter2');
});

test('refuses a config over 1 MiB', () => {
  expect(refusalOf(() => configWith(`# ${'é'.repeat(2 ** 19)}`))).toContain('over the limit of 1 MiB');
});

describe('model families', () => {
  test.each([
    ['driver: codex', 'openai'],
    ['driver: claude, model: opus', 'anthropic'],
    ['driver: opencode, model: openrouter/google/gemini-2.5-pro', 'google'],
    ['driver: pi, model: azure/GPT-5', 'openai'],
    ['driver: claude, model: glm-4.6', 'zhipu'],
    ['driver: pi, model: gpt-5, family: Local', 'local'],
    ['driver: pi, family: Claude', 'anthropic'],
    ['driver: opencode', undefined],
    ['driver: opencode, model: openai/house-model', undefined],
    ['driver: pi, model: deepseek-r1-distill-llama-70b', undefined],
    ['driver: codex, args: [--oss]', undefined],
  ])('{ %s } is %s', (agent, family) =>
    expect(configWith(`agents: { a: { ${agent} } }`).agents.a?.family).toBe(family),
  );

  const agents =
    'agents: { a: { driver: claude }, b: { driver: pi, model: sonnet }, c: { driver: codex }, d: { driver: pi } }';

  test('one family counts once, an unknown one not at all, and the advice works', () => {
    const message = refusalOf(() => configWith(`${agents}\nreview: { reviewers: [a, b, c, d] }`));
    expect(message).toMatch(/^fleet.yaml:2: .*3 model families.* 2 \(anthropic, openai\).*family on d/);
    expect(configWith(`${agents}\n${/review: \{.*/.exec(message)?.[0]}`).review.families).toBe(2);
  });

  test('a config without reviewers is told how to do without', () => {
    expect(refusalOf(() => configWith('review:'))).toMatch(/review: \{ families: 0 \}$/);
  });
});

test('the JSON Schema has required keys, descriptions, choices and defaults', () => {
  expect(configJsonSchema()).toMatchObject({
    required: ['gates', 'agents'],
    additionalProperties: false,
    properties: {
      gates: { required: ['test'], description: expect.any(String) },
      waves: { properties: { schedule: { enum: ['rolling', 'lockstep'], default: 'rolling' } } },
      limits: { properties: { agent_idle: { default: '10m', description: expect.any(String) } } },
    },
  });
});
