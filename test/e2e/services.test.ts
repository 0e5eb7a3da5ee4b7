// Real PostgreSQL and Redis beside agents, gates and checks, under the `fleet` command.
import { appendFileSync } from 'node:fs';
import { processesWith, uniqueSeconds } from '../sandbox/world.ts';
import { runThenSay } from '../support/model-server.ts';
import { answer, eventually } from '../support/project.ts';
import { POSTGRES, proposedFor, REDIS } from '../support/services.ts';
import { useRealAgents } from './agents/real-fleet.ts';

const { fleet, models, agents } = await useRealAgents();
fleet.env.DATABASE_URL = 'the-database-of-the-user';

const MIGRATE = 'cat migrations/*.sql | psql -q -v ON_ERROR_STOP=1 "$DATABASE_URL"';
const NAMES = `psql -Atc "SELECT string_agg(name, ' ' ORDER BY name) FROM items"`;

test('three parallel tasks each migrate and fill their own PostgreSQL, and so do the gates and the check', async () => {
  const ids = ['a', 'b', 'c'];
  const project = fleet.project({
    files: { 'migrations/0.sql': 'CREATE TABLE items (name text PRIMARY KEY);\n' },
    config: { services: await proposedFor({ POSTGRES }), waves: { concurrency: 3 } },
    gates: { test: MIGRATE },
    tasks: ids.map((id) => ({
      id,
      scope: [`migrations/${id}.sql`, `${id}.txt`],
      does: `echo "INSERT INTO items VALUES ('${id}');" >migrations/${id}.sql
        ${MIGRATE} && touch $NOTES/${id}.signal || exit
        await a; await b; await c
        ${NAMES} >${id}.txt`,
    })),
  });
  const check = { id: 'all', about: 'It has all three.', run: `${MIGRATE} && test "$(${NAMES})" = 'a b c'` };
  appendFileSync(project.plan, `checks: ${JSON.stringify([check])}`);
  const { state, checks, tasks } = await project.run();

  expect(state).toBe('awaiting_merge');
  expect(ids.map((id) => project.read(`${id}.txt`))).toEqual(ids);
  expect(tasks.map(({ attempts }) => attempts)).toEqual([1, 1, 1]);
  expect(checks).toMatchObject([{ onBase: 'red', now: 'green' }]);
  expect(project.git('diff', '--name-only', project.base, project.branch).split('\n').sort()).toEqual(
    ids.flatMap((id) => [`${id}.txt`, `migrations/${id}.sql`]).sort(),
  );
});

test.each(['pi', 'codex'])(
  "the shell tool of %s reaches the service, and not the user's own server",
  async (driver) => {
    models[driver].script = runThenSay(
      ['redis-cli -u "$REDIS_URL" incr runs >seen; echo "$DATABASE_URL" >>seen'],
      'Done.',
    );
    const { redis } = await proposedFor({ REDIS });
    const services = { redis: { ...redis, env: { ...redis.env, DATABASE_URL: 'that-of-the-service' } } };
    const project = fleet.project({
      config: { services, agents: { [driver]: agents[driver] }, sandbox: { env: ['DATABASE_URL'] } },
      tasks: [{ id: 'work' }],
    });
    await project.run();

    expect(project.read('seen')).toBe('1\nthat-of-the-service');
    expect(models[driver].requests[0].text).toMatch(/- redis: .*REDIS_URL, DATABASE_URL/);
  },
);

test('a repro whose service does not start confirms nothing, and the finding goes to a judge', async () => {
  const finding = { title: 'Wrong', file: 'a.txt', detail: 'It is wrong.', repro: 'false' };
  const project = fleet.project({
    config: { roles: { verifier: 'worker' } },
    tasks: [{ id: 'a' }],
    scripts: {
      verify: `touch $NOTES/down; ${answer({ findings: [finding] })}`,
      confirm: `rm $NOTES/down; ${answer({ confirmed: false, reason: 'It is right.' })}`,
    },
  });
  const db = { run: `test ! -e ${project.notes}/down && touch /tmp/up`, ready: 'test -e /tmp/up' };
  project.reconfigure({ services: { db } });
  project.commit({}, 'Add a service');
  const { state, tasks } = await project.run();

  expect([state, tasks.length, project.calls('confirm')]).toEqual(['awaiting_merge', 1, 1]);
});

test.each(['bwrap', 'none'])(
  'P10: PostgreSQL ends with a supervisor that is killed, in the sandbox %s',
  async (kind) => {
    const mark = uniqueSeconds();
    const { postgres } = await proposedFor({ POSTGRES }, kind);
    const project = fleet.project({
      config: { services: { db: { ...postgres, run: `${postgres.run} -c cluster_name=${mark}` } }, sandbox: { kind } },
      tasks: [{ id: 'a', does: `psql -c 'SELECT pg_sleep(300)'` }],
    });
    await project.start();
    await eventually('the query', () =>
      processesWith(`postgres: ${mark}: shop`).some((pid) => processesWith('SELECT').includes(pid)),
    );
    await fleet.crash();
    await eventually('PostgreSQL to end', () => processesWith(mark).length === 0);
    await project.do('cancel', project.name);
  },
);
