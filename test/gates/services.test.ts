// Services beside one command, in each real sandbox.
import { chmodSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { parseConfig } from '../../lib/config/config.ts';
import { runShell } from '../../lib/gates/run-command.ts';
import { withServices } from '../../lib/gates/services.ts';
import { Root } from '../../lib/root/root.ts';
import {
  finish,
  folder,
  KINDS,
  listen,
  open,
  processesWith,
  sandboxSpec,
  uniqueSeconds,
  until,
} from '../sandbox/world.ts';
import { POSTGRES, proposedFor, REDIS } from '../support/services.ts';

const configOf = (settings) =>
  parseConfig(
    JSON.stringify({ gates: { test: 'true' }, agents: { a: { driver: 'pi' } }, review: { families: 0 }, ...settings }),
    'fleet.yaml',
  );

const sandboxes = {};

/** Runs scripts as gates, one workspace and one home for all. */
async function gates(kind, services, { sandbox = {}, limits = {}, userEnv = {} } = {}) {
  const stop = new AbortController();
  const context = {
    worker: { root: new Root(folder()) },
    step: { instanceId: 'p', folder: 'job', name: 'test' },
    sandbox: await (sandboxes[kind] ??= open(kind)),
    signal: stop.signal,
    config: configOf({ services, limits, sandbox: { kind, image: 'any', ...sandbox } }),
    checkout: folder(),
    userEnv: () => userEnv,
    resources: { repository: { objectFolders: () => [] } },
  };
  const mounts = { workspace: folder(), home: folder(), layers: {}, caches: {} };
  return { ...mounts, stop, run: (script, more = {}) => runShell(context, { name: 'test', script, mounts, ...more }) };
}

const GREEN = { answered: true, reached: [], ms: expect.any(Number) };
const FILL = `psql -v ON_ERROR_STOP=1 "$DATABASE_URL" -c 'CREATE TABLE t AS SELECT 1'`;

describe.each(KINDS)('in the sandbox %s', (kind) => {
  test('the proposed PostgreSQL and Redis are private, start empty, and leave nothing in the workspace', async () => {
    const services = await proposedFor({ POSTGRES, REDIS }, kind);
    const meeting = folder();
    const both = await Promise.all([1, 2].map(() => gates(kind, services, { sandbox: { write: [meeting] } })));
    const use = `${FILL}\ntest "$(redis-cli -u "$REDIS_URL" incr runs)" = 1\nredis-cli -u "$REDIS_URL" save`;
    const meet = (index) => `touch ${meeting}/${index}; until [ -e ${meeting}/${1 - index} ]; do sleep 0.05; done`;
    const together = both.map(({ run }, index) => run(`trap '${meet(index)}' EXIT\n${use}`));

    expect(await Promise.all(together)).toEqual([GREEN, GREEN]);
    expect(await both[0].run(use)).toEqual(GREEN);
    expect(readdirSync(both[0].workspace)).toEqual([]);
  });

  test.each(['its end', 'a timeout', 'a stop'])(
    'a service and its detached child go with the gate at %s',
    async (end) => {
      const seconds = uniqueSeconds();
      const service = { run: `setsid sleep ${seconds} & sleep ${seconds} # {port}`, ready: 'true' };
      const limits = end === 'a timeout' ? { gate_timeout: '3s' } : {};
      const { run, stop, workspace } = await gates(kind, { service }, { limits });
      const running = run('until [ -e go ]; do sleep 0.05; done').catch(() => 'stopped');
      await until(() => processesWith(`sleep\0${seconds}`).length === 2);
      if (end === 'its end') writeFileSync(join(workspace, 'go'), '');
      if (end === 'a stop') stop.abort();

      const timedOut = { answered: false, failure: expect.stringContaining('gate_timeout'), reached: [] };
      expect(await running).toEqual({ 'its end': GREEN, 'a timeout': timedOut, 'a stop': 'stopped' }[end]);
      await until(() => processesWith(seconds).length === 0);
    },
  );
});

describe('a gate is red, and has not answered, if its service', () => {
  const redBecause = (cause, ...lines) => ({
    answered: false,
    failure: expect.stringMatching(new RegExp([`^test failed: the service db ${cause}\n`, ...lines].join('[^]*'))),
    reached: [],
  });

  test('ends as it starts', async () => {
    const db = { run: 'echo no room\nfalse\nsleep 300', ready: 'false' };
    const { run, workspace } = await gates('bwrap', { db });
    expect(await run('touch ran')).toEqual(redBecause('ended with exit code 1', 'db: no room'));
    expect(readdirSync(workspace)).toEqual([]);
  });

  test('is not installed', async () => {
    const { run } = await gates('bwrap', { db: { run: 'no-such-server', ready: 'false' } });
    expect(await run('exit 1')).toEqual(redBecause('ended with exit code 127', 'no-such-server: not found'));
  });

  test.each(['echo refused; false', 'echo refused; sleep 300'])('never passes `%s`', async (ready) => {
    const { run } = await gates('bwrap', { db: { run: 'sleep 300', ready } }, { limits: { gate_timeout: '8s' } });
    expect(await run('true')).toEqual(redBecause('was not ready after 4 s'));
  });

  test.each([0, 1])('ends under a command that then exits with %d', async (code) => {
    const db = { run: 'until [ -e go ]; do sleep 0.05; done; exit 3', ready: 'true' };
    const { run } = await gates('bwrap', { db });
    const script = `touch go; until [ -s ~/.fleet-services/db/failed ]; do sleep 0.05; done; exit ${code}`;
    expect(await run(script)).toEqual(redBecause('ended with exit code 3'));
  });

  test("finds its port taken by one that is forwarded to the user's own server", async () => {
    let connections = 0;
    const port = await listen(createServer(() => connections++));
    const { postgres: db } = await proposedFor({ db: { ...POSTGRES, ports: [`${port}:5432`] } });
    const { run } = await gates('bwrap', { db }, { sandbox: { network: [`localhost:${port}`] } });
    expect(await run(FILL)).toEqual(redBecause('ended with exit code 1', 'Address already in use'));
    expect(connections).toBe(0);
  });
});

test("beside a service that works, the exit code is the command's own answer", async () => {
  const { run } = await gates('bwrap', { db: { run: 'sleep 300 &', ready: 'true' } });
  expect(await run('exit 3')).toMatchObject({ answered: true, failure: 'test failed with exit code 3' });
});

test('each starts once the one before is ready, and has a port and an empty folder of its own', async () => {
  const service = (name, first) => ({
    run: `${first}\ntest -z "$(ls -A "$FLEET_SERVICE_DIR")"\nmkdir -m 0 "$FLEET_SERVICE_DIR/locked"\necho {port} >/tmp/${name}`,
    ready: `test -s /tmp/${name}`,
    env: { [name]: "it's {port}, not ${port}" },
  });
  const services = { A: service('A', 'sleep 0.2'), B: service('B', 'test -s /tmp/A') };
  const { run } = await gates('bwrap', services, { sandbox: { env: ['A'] }, userEnv: { A: "the user's own" } });
  const script = `test "$A" = "it's $(cat /tmp/A), not \\\${port}" && test "$A" != "$B"`;
  expect([await run(script), await run(script)]).toEqual([GREEN, GREEN]);
});

test('an install gets no services, and without any a command is left as it is', async () => {
  const { run } = await gates('bwrap', { db: { run: 'false', ready: 'false' } });
  expect(await run('true', { network: { hosts: [], installs: true } })).toEqual(GREEN);
  expect(await withServices(configOf({}), ['make'], 'gate')).toEqual({ command: ['make'], env: {} });
});

test('an agent runs without a service that fails, with its whole input and the later services', async () => {
  const services = { db: { run: 'echo {}; false', ready: 'false' }, cache: { run: 'touch up', ready: 'test -e up' } };
  const { command } = await withServices(configOf({ services }), ['cat', 'up', '-'], 'agent');
  const sandbox = await (sandboxes.bwrap ??= open('bwrap'));
  expect(await finish(await sandbox.start(command, sandboxSpec()), 'The prompt.')).toEqual({
    code: 0,
    stdout: 'The prompt.',
    stderr: 'db: {}\n\nThe service db ended with exit code 1.\n',
  });
});

test('the proposed PostgreSQL runs for root and for an ordinary user, and leaves no process or shared memory', async () => {
  const db = { image: 'postgres', environment: { POSTGRES_DB: 'it\'s a "`name`" \\t' } };
  const config = configOf({ services: await proposedFor({ db }, 'none') });
  const script = `${FILL} -q && psql -Atc 'SELECT current_database()' && cat ~/.fleet-services/postgres/data/postmaster.pid`;
  const nobody = ['setpriv', '--reuid=65534', '--regid=65534', '--clear-groups'];
  for (const as of [[], process.getuid() === 0 ? nobody : ['unshare', '--map-root-user']]) {
    const { command, env } = await withServices(config, ['sh', '-c', script], 'gate');
    const spec = sandboxSpec({ env });
    for (const path of [spec.home, spec.workspace]) chmodSync(path, 0o777);
    const sandbox = await (sandboxes.none ??= open('none'));
    const { code, stdout, stderr } = await finish(await sandbox.start([...as, ...command], spec));
    const [name, pid, , , , , , memory] = stdout.split('\n');

    expect({ code, stderr, name }).toEqual({ code: 0, stderr: '', name: db.environment.POSTGRES_DB });
    const segment = new RegExp(`^ *\\d+ +${memory.trim().split(/ +/)[1]} `, 'm');
    await until(
      () => !processesWith('postgres').includes(pid) && !segment.test(readFileSync('/proc/sysvipc/shm', 'utf8')),
    );
  }
});
