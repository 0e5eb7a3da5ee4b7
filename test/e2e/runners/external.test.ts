// A Temporal server that is not Fleet's own.
import { externalEndpoint } from '../../../lib/root/supervisor-info.ts';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { run } from '../../../lib/system/run.ts';
import { checkNamespace } from '../../../workers/temporal/namespace.ts';
import { eventually, Fleet } from '../../support/project.ts';
import { Cluster, freePort } from './cluster.ts';
import { API_KEY, gatekeeper } from './gatekeeper.ts';

const plain = new Cluster();
let gate, secure, metricsPort;

beforeAll(async () => {
  await plain.open();
  gate = await gatekeeper(plain.folder, plain.env.TEMPORAL_ADDRESS);
  metricsPort = await freePort();
  plain.env.TEMPORAL_NAMESPACE = 'team';
  secure = new Fleet();
  secure.env = { ...plain.env, ...gate.env, FLEET_ROOT: secure.root, FLEET_METRICS_PORT: String(metricsPort) };
  await plain.temporal('operator', 'namespace', 'create', '--namespace', 'team');
});
afterAll(async () => {
  await secure.remove();
  gate.close();
  await plain.remove();
});

const check = (env) => checkNamespace(externalEndpoint(env), env);

test('missing search attributes get a command, which adds them', async () => {
  const { exitCode, stderr: said } = await plain.exec(['up']);
  expect(exitCode).toBe(1);
  expect(said).toContain('lacks the search attributes FleetRoot, FleetEpic, FleetTask, FleetState');
  await run('sh', ['-c', /Add them: (.*)/.exec(said)[1]], { env: { PATH: plain.env.PATH, HOME: plain.folder } });
  await eventually('the server to notice', () =>
    check(plain.env).then(
      () => true,
      () => false,
    ),
  );
});

test.each([
  [{ TEMPORAL_API_KEY: 'another' }, /wrong API key/],
  [{ TEMPORAL_TLS_SERVER_NAME: 'another.test' }, /another\.test/],
  [{ TEMPORAL_NAMESPACE: 'missing' }, /missing is not found/],
  [{ TEMPORAL_TLS_CLIENT_KEY_DATA: '' }, /both of its halves/],
  [{ TEMPORAL_TLS_SERVER_CA_CERT_PATH: '/no/such.pem' }, /TEMPORAL_TLS_SERVER_CA_CERT_PATH.*\/no\/such\.pem/],
])('%j is refused with the cause', async (env, cause) => {
  await expect(check({ ...secure.env, ...env })).rejects.toMatchObject({
    name: 'FleetError',
    message: expect.stringMatching(cause),
  });
});

test('two roots run an epic of one name in one namespace, one of them through TLS with a key', async () => {
  const projects = [plain, secure].map((fleet, index) =>
    fleet.project({ tasks: [{ id: 'same', does: `await go; echo ${index} >same.txt` }] }),
  );
  const [first, second] = projects;
  expect(first.name).toBe(second.name);
  await Promise.all(projects.map((project) => project.start().then(() => project.called('same'))));
  await first.do('cancel', first.name);
  await second.do('ask', `${second.name}/same`, 'Which?');
  const headers = { authorization: `Bearer ${readFileSync(join(secure.root, 'metrics.token'), 'utf8')}` };
  const metrics = async () => (await fetch(`http://127.0.0.1:${metricsPort}/metrics`, { headers })).text();
  await eventually('the ask to be counted', async () => /^fleet_open_asks\S* 1$/m.test(await metrics()));
  second.signal('go');

  expect([(await second.wait()).state, (await first.epic()).state]).toEqual(['awaiting_merge', 'cancelled']);
  expect([first.landed(), second.read('same.txt')]).toEqual([[], '1']);
  expect((await secure.status()).temporal).toEqual({ address: gate.env.TEMPORAL_ADDRESS, namespace: 'team', ui: null });
  for (const file of ['supervisor.log', 'supervisor.json'])
    expect(readFileSync(join(secure.root, file), 'utf8')).not.toMatch(new RegExp(`${API_KEY}|PRIVATE KEY`));

  await eventually('the landing to be counted', async () =>
    /^fleet_landings_total{epic="e1".* 1$/m.test(await metrics()),
  );
  expect(await metrics()).toMatch(/^fleet_stage_seconds_bucket{.*stage="agent".*le="3600"} 1$/m);
  await eventually('the gate on the base to be counted', async () =>
    /^fleet_gate_seconds_count{.*purpose="base".* 1$/m.test(await metrics()),
  );
  expect(await metrics()).toMatch(/^fleet_spend_tokens{epic="e1"/m);
  expect(await metrics()).toMatch(/^temporal_activity_execution_latency/m);
});

test("the manual's queries work", async () => {
  const manual = readFileSync('docs/operations.md', 'utf8');
  const queries = [...manual.matchAll(/^\| [^|]+ \| `((?:Fleet|Workflow)\w+ [^`]+)` \|$/gm)].map(([, query]) => query);
  expect(queries.length).toBeGreaterThan(3);
  const count = (query) => plain.temporal('workflow', 'count', '--query', query);
  await Promise.all(queries.map(count));
  // Temporal's lists lag behind its workflows.
  await eventually('the waiting epic to be listed', async () => (await count(queries[0])).includes('Total: 1'));
});
