// The real programs under the `fleet` command: Temporal, sandbox, gates and barrier. Only the model is scripted.
import { fail, inOrder, runThenSay, say, shell, stall, TOKENS } from '../../support/model-server.ts';
import { eventually } from '../../support/project.ts';
import { DUMMY_KEY, PRICE, PROGRAMS } from '../../support/real-agents.ts';
import { useRealAgents } from './real-fleet.ts';

const CALL_USD = (TOKENS.input * PRICE.input + TOKENS.output * PRICE.output) / 1e6;
/** Longer than a program is left to wait by itself. */
const RESET_SECONDS = 17;

const { fleet, models, agents } = await useRealAgents();
beforeEach(() => PROGRAMS.forEach((driver) => (models[driver].requests.length = 0)));

const writes = (name) => runThenSay([`echo ${name} >${name}.txt`], 'Done.');
const json = (value) => say(JSON.stringify(value));
const priced = (calls) => ({ tokens: calls * TOKENS.total, usd: expect.closeTo(calls * CALL_USD, 6) });
const unpriced = (calls) => ({ tokens: calls * TOKENS.total, usd: null });

/** An epic with a task for each of these agents, named after it. */
function taskEach(scripts, config = {}) {
  for (const [driver, script] of Object.entries(scripts)) models[driver].script = script;
  const tasks = Object.keys(scripts).map((driver) => ({ id: driver, agent: driver }));
  return fleet.project({ tasks, config: { agents, ...config } });
}

test('each program lands a task, and status has what each one spent', async () => {
  const project = taskEach(Object.fromEntries(PROGRAMS.map((driver) => [driver, writes(driver)])));
  const { state, task, spend } = await project.run();
  expect(state).toBe('awaiting_merge');
  expect(project.landed().sort()).toEqual([...PROGRAMS].sort());
  expect(project.files()).toEqual(['README.md', 'claude.txt', 'codex.txt', 'fleet.yaml', 'opencode.txt', 'pi.txt']);
  for (const driver of PROGRAMS) {
    expect(project.read(`${driver}.txt`)).toBe(driver);
    expect(models[driver].requests[0]).toMatchObject({
      key: DUMMY_KEY,
      text: expect.stringContaining(`Make ${driver}.`),
    });
    expect(task[driver].spend).toMatchObject(driver === 'codex' ? unpriced(2) : priced(2));
  }
  expect(spend).toEqual({ ...priced(6), tokens: 8 * TOKENS.total, unpriced: true });
  const shown = await project.do('status', project.name);
  expect(shown).toMatch(/^codex .*2,200 tokens, cost unknown/m);
  expect(shown).toContain('Spend: 8,800 tokens, at least $0.03');
});

test('agent_steps ends an endless loop, and agent_idle a stalled stream', async () => {
  const looping = taskEach(
    { pi: () => shell('echo again >>log') },
    { limits: { attempts: 1, repairs: 0, agent_steps: 3 } },
  );
  // The silence counts from before the program starts, and it has to reach the model within it.
  const stalled = taskEach({ claude: () => stall }, { limits: { attempts: 1, repairs: 0, agent_idle: '15s' } });
  const [loop, silence] = await Promise.all([looping.run(), stalled.run()]);

  expect(loop.task.pi).toMatchObject({ failures: 1, reason: expect.stringContaining('limits.agent_steps (3)') });
  expect(models.pi.requests).toHaveLength(4);
  expect(await looping.do('diff', looping.name, 'pi')).toContain('+again');
  expect(silence.task.claude).toMatchObject({
    failures: 1,
    reason: expect.stringContaining('limits.agent_idle (15s)'),
  });
  expect(models.claude.requests).toHaveLength(1);
  expect([loop.state, silence.state]).toEqual(['waiting_on_human', 'waiting_on_human']);
});

test('agent_steps counts across the 429s of one turn', async () => {
  // Three refusals outlast the program's own retries, so it is started anew after every second paid call.
  const round = [shell('true'), shell('true'), ...Array(3).fill(fail(429, { retryAfterSeconds: 1 }))];
  const claude = () => round[(models.claude.requests.length - 1) % round.length];
  const project = taskEach({ claude }, { limits: { attempts: 1, repairs: 0, agent_steps: 5 } });
  const { task } = await project.run();

  expect(task.claude).toMatchObject({ reason: expect.stringContaining('limits.agent_steps (5)'), spend: priced(6) });
  expect(await project.events('attempt_waiting')).not.toEqual([]);
});

test('agent_timeout counts across the 429s of one turn', async () => {
  const round = [shell('sleep 4'), ...Array(3).fill(fail(429, { retryAfterSeconds: 1 }))];
  const before = models.claude.requests.length;
  const claude = () => round[(models.claude.requests.length - before - 1) % round.length];
  const project = taskEach({ claude }, { limits: { attempts: 1, repairs: 0, agent_timeout: '20s' } });
  expect((await project.run()).task.claude.reason).toContain('limits.agent_timeout');
});

test('a 429 is waited out, across a crash, and a 401 pauses and names the login; neither costs an attempt', async () => {
  const asked = [];
  const limited = inOrder(fail(429, { retryAfterSeconds: RESET_SECONDS }), writes('claude'));
  const project = taskEach({ claude: (request) => (asked.push(Date.now()), limited(request)), codex: () => fail(401) });
  const paused = await project.run();
  expect(paused).toMatchObject({ state: 'paused', next: `fleet resume ${project.name}` });
  expect(paused.reason).toMatch(/The login from SCRIPTED_API_KEY was refused[^]*codex login/);
  await eventually('the wait', async () => (await project.events('attempt_waiting')).length > 0);
  await fleet.crash();

  models.codex.script = writes('codex');
  await project.do('resume', project.name);
  const { state, task } = await project.wait();
  expect([state, project.landed().sort()]).toEqual(['awaiting_merge', ['claude', 'codex']]);
  expect([task.claude, task.codex]).toMatchObject([0, 0].map((failures) => ({ failures, attempts: 1 })));
  expect(await project.events('attempt_waiting')).toMatchObject([
    { task: 'claude', reason: expect.stringContaining('usage limit') },
  ]);
  expect(asked[1] - asked[0]).toBeGreaterThanOrEqual((RESET_SECONDS - 1) * 1000);
});

describe('a budget', () => {
  const project = fleet.project({
    config: {
      agents,
      roles: { worker: 'pi', architect: 'claude' },
      review: { reviewers: ['codex'], families: 0 },
      limits: { budget_tokens: 4 * TOKENS.total },
    },
  });
  const goOn = async (limits) => {
    project.reconfigure({ limits });
    await project.do('resume', project.name, '--reload');
    return project.wait();
  };

  test('of tokens counts the architect, stops a running turn and pauses the epic', async () => {
    models.claude.script = inOrder(
      json({ summary: 'A log.', scope: 'log', risks: [], approach: 'Append.' }),
      json({ tasks: [{ id: 'log', spec: 'Keep a log.', mode: 'auto' }] }),
    );
    models.pi.script = () => shell('echo entry >>log');
    models.codex.script = ({ text }) =>
      json(text.includes('"findings"') ? { findings: [] } : { approve: true, reason: 'Fine.' });

    await project.do('run', 'Keep a log', '--name', project.name);
    await project.do('approve', project.name);
    expect(await project.wait()).toMatchObject({
      state: 'paused',
      reason: expect.stringContaining('limits.budget_tokens is 4400'),
      next: `fleet resume ${project.name} --reload`,
      spendByRole: { architect: priced(2), worker: priced(2) },
    });
  });

  test('of dollars does the same', async () => {
    expect(await goOn({ budget_usd: 0.025 })).toMatchObject({
      state: 'paused',
      reason: expect.stringContaining('limits.budget_usd is 0.025'),
      spend: priced(6),
    });
  });

  test('costs the task neither an attempt nor its edits, and counts reviewers', async () => {
    models.pi.script = () => say('Done.');
    expect(await goOn({ budget_tokens: 8 * TOKENS.total })).toMatchObject({
      state: 'paused',
      task: { log: { state: 'done', attempts: 1, failures: 0, spend: priced(5) } },
      spendByRole: { reviewer: unpriced(1) },
    });
    expect(project.read('log')).toBe('entry\nentry');
  });

  test('of dollars alone does not go on once a call has had no price', async () => {
    expect((await goOn({ budget_usd: 100 })).reason).toContain('limits.budget_usd cannot bound it');
  });

  test('can be lifted, and status then has the spend of each role', async () => {
    expect(await goOn({})).toMatchObject({
      state: 'awaiting_merge',
      spendByRole: { reviewer: unpriced(1 + models.codex.requests.length) },
    });
    expect(await project.do('status', project.name)).toMatch(
      /architect +2,200 tokens, \$0\.01\n +worker +5,500 tokens, \$0\.02\n +reviewer +[\d,]+ tokens, cost unknown/,
    );
  });
});
