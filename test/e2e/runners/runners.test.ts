// What works for an attempt at home works for one on a runner.
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { inOrder, say, shell, startModelServer, TOKENS } from '../../support/model-server.ts';
import { eventually, writeFiles } from '../../support/project.ts';
import { realAgent } from '../../support/real-agents.ts';
import { Cluster, runnersOf } from './cluster.ts';

const cluster = new Cluster();
let model, claude, runner;

beforeAll(async () => {
  [model] = await Promise.all([startModelServer(), cluster.open()]);
  const home = join(cluster.folder, 'home');
  mkdirSync(home);
  // Only the runner has the agent's key.
  claude = realAgent('claude', model, home);
  const project = cluster.remoteProject({});
  [runner] = await Promise.all([cluster.runner(project, 'one', { slots: 2, env: claude.env }), project.do('up')]);
});
afterAll(() => Promise.all([model.close(), cluster.remove()]));

const onRemote = (...args) => execFileSync('git', ['-C', cluster.exchange, ...args], { encoding: 'utf8' });
const logsOf = (project, task) => project.do('logs', project.name, task, '--prompts');

test('asks, long messages, lessons, setup, logs and diffs', async () => {
  const project = cluster.remoteProject({
    tasks: [
      {
        id: 'asks',
        spec: 'A private spec.',
        does: `if [ $CALL = 1 ]; then echo early >asks.txt; echo working; await ask; echo 'FLEET-ASK: Which?'
               else cat deps/lib local.env >>asks.txt; fi`,
      },
      { id: 'red', does: 'echo "bad $CALL" >red.txt' },
      // Its second turn makes a commit with nothing in it, which must travel all the same.
      { id: 'blocked', does: '[ $CALL = 1 ] && exit 75; echo "BLOCKED: no idea"' },
    ],
    files: { '.gitignore': 'deps\nlocal.env\n' },
    gates: { test: 'if [ -e red.txt ]; then echo the gate objects; exit 1; fi' },
    config: { setup: 'mkdir deps; echo installed >deps/lib', sandbox: { copy: ['local.env'] } },
  });
  writeFiles(project.repo, { '.fleet/lessons.md': 'An uncommitted lesson.', 'local.env': 'home\n' });
  writeFiles(join(cluster.folder, 'one/runner/checkout'), { 'local.env': 'runner\n' });
  await project.start();
  await eventually('the log of a running turn', async () => /^working$/m.test(await logsOf(project, 'asks')));
  project.signal('ask');

  const [ask] = await eventually('the ask', async () => {
    const { asks } = await cluster.status();
    return asks.length > 0 && asks;
  });
  expect(await project.do('diff', project.name, 'asks')).toContain('+early');
  // Together these are too large for history.
  const long = ['x', 'y', 'z'].map((letter) => letter.repeat(60_000));
  for (const text of long) await project.do('inject', ask.node, text);
  await project.do('inject', ask.node, 'The blue one.', '--token', ask.token);

  const epic = await project.wait();
  expect(epic.task.blocked.reason).toContain('no idea');
  expect([epic.task.asks.state, epic.task.red.failures]).toEqual(['done', 2]);
  expect(project.read('asks.txt')).toBe('early\ninstalled\nrunner');
  for (const text of ['The blue one.', 'An uncommitted lesson.', 'A private spec.', ...long])
    expect(project.prompt('asks', 2).includes(text)).toBe(true);
  // The second call is a repair on the runner, and the third begins the next attempt.
  expect(project.prompt('red', 2)).toContain('the gate objects');
  expect(project.prompt('red', 3)).toContain('+bad 2');
  expect(await project.do('diff', project.name, 'red', '--attempt', '1')).toContain('+bad 2');
  expect(await logsOf(project, 'red')).toMatch(/It runs on one\.[^]*Make red\.[^]*the gate objects/);
  // Only the base is left.
  await eventually('the bundles to go', () => onRemote('for-each-ref').trim().split('\n').length === 1);
});

test('a message is steered into a remote turn, and the budget ends one', async () => {
  const perCall = TOKENS.total;
  const project = cluster.remoteProject({
    tasks: [{ id: 'steered' }, { id: 'endless', needs: ['steered'] }],
    config: { agents: { worker: claude.agent }, limits: { budget_tokens: 3.5 * perCall } },
  });
  const wait = `touch ${project.notes}/waiting; until [ -e ${project.notes}/go.signal ]; do sleep 0.05; done`;
  model.script = inOrder(shell(`echo made >steered.txt; ${wait}`), say('Done.'), shell('echo again >>endless.txt'));
  await project.start();
  await project.noted('waiting');
  await project.do('inject', `${project.name}/steered`, 'Mind the gap.');
  // Nothing outside the runner shows that the message has reached the program, until the model has seen it.
  await eventually('the steer to start', () => cluster.isRunning(`${project.name}/steered/1`, 'steerAgent'));
  project.signal('go');

  const epic = await project.wait();
  expect(project.landed()).toEqual(['steered']);
  expect(model.requests[1].text).toContain('Mind the gap.');
  expect(await project.events('message_delivered')).toMatchObject([{ tier: 'A' }]);
  expect(epic).toMatchObject({ state: 'paused', reason: expect.stringContaining('limits.budget_tokens') });
  expect(epic.spend.tokens).toBeGreaterThanOrEqual(4 * perCall);

  // A runner that has spent nothing itself is held to what the others have.
  const calls = model.requests.length;
  process.kill(runner.pid, 'SIGTERM');
  expect(await runner.exit).toBe(0);
  runner = await cluster.runner(project, 'two', { slots: 2, env: claude.env });
  await project.do('resume', project.name);
  expect(await project.wait()).toMatchObject({ state: 'paused', spend: epic.spend });
  expect([model.requests.length, await runnersOf(project, 'endless')]).toEqual([calls, ['one', 'two']]);
});

test('an attempt that no runner can keep pauses the epic with the cause, at no charge', async () => {
  const project = cluster.remoteProject({ tasks: [{ id: 'homeless' }] });
  project.git('-c', 'protocol.file.allow=always', 'submodule', 'add', cluster.project().repo, 'vendor');
  project.commit({});
  const epic = await project.run();
  expect(epic.state).toBe('paused');
  expect(epic.reason).toMatch(/lost its runner 5 times. The runner two gave it up: it lacks the submodule vendor/);
  expect([epic.task.homeless.failures, project.calls('homeless')]).toEqual([0, 0]);
});

test('a dropped task keeps its edits, SIGTERM lets the others finish, and a second one gives them up', async () => {
  const project = cluster.remoteProject({
    tasks: [
      { id: 'dropped', does: 'echo half >dropped.txt; touch $NOTES/edited; sleep 600' },
      { id: 'finishes', does: 'await go; echo whole >finishes.txt' },
      { id: 'waits', needs: ['finishes'], does: 'sleep 600' },
    ],
  });
  await project.start();
  await Promise.all([project.noted('edited'), project.called('finishes')]);
  process.kill(runner.pid, 'SIGTERM');
  await runner.says('Draining');
  await project.do('task', 'drop', project.name, 'dropped');
  project.signal('go');

  expect(await runner.exit).toBe(0);
  await eventually('the landing', () => project.landed().includes('finishes'));
  expect(await project.do('diff', project.name, 'dropped')).toContain('+half');
  expect(project.calls('waits')).toBe(0);

  runner = await cluster.runner(project, 'three');
  await project.called('waits');
  process.kill(runner.pid, 'SIGTERM');
  await runner.says('Draining');
  process.kill(runner.pid, 'SIGTERM');
  expect(await runner.exit).toBe(0);
  const gaveUp = ({ reason }) => reason === 'The runner three gave it up: it was told to stop';
  await eventually('the attempt to be free', async () => (await project.events('attempt_stopped')).some(gaveUp));
  await project.do('cancel', project.name);
  for (const line of runner.output.trim().split('\n')) expect(JSON.parse(line).message).not.toMatch(/Worker state/);
});

test('a runner that cannot start says why, and never shows its secret', async () => {
  const refusal = async (env, ...flags) => {
    const { exitCode, stderr } = await cluster.exec(['worker', ...flags], { env: { ...cluster.env, ...env } });
    expect([exitCode, stderr.includes(cluster.secret.slice(20, 60))]).toEqual([1, false]);
    return stderr;
  };
  const joined = { FLEET_JOIN: cluster.secret };
  expect(await refusal({})).toContain('fleet worker invite');
  expect(await refusal({ FLEET_JOIN: cluster.secret.slice(0, -9) })).toContain('not a whole join secret');
  expect(await refusal({ ...joined, TEMPORAL_ADDRESS: '' })).toContain('TEMPORAL_ADDRESS is not set');
  expect(await refusal(joined, '--remote', join(cluster.folder, 'missing.git'))).toContain('missing.git');
  // That one was started in the supervisor's root, and has left its projects alone.
  expect(readdirSync(join(cluster.root, 'projects'))).not.toEqual([]);
  expect(await cluster.project().refusal('worker', 'invite')).toContain('runners: { remote:');
});
