// Whatever keeps `fleet run` from starting also fails `fleet doctor`, and both name the cause.
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join } from 'node:path';
import { execa } from 'execa';
import { openDatabase } from '../../../lib/journal/database.ts';
import { TEMPORAL_SERVER } from '../../../lib/tools/pins.ts';
import { newFolder } from '../../support/newcomer.ts';
import { useFleet } from '../../support/project.ts';

const fleet = useFleet();
const project = fleet.project({ tasks: [{ id: 'a' }] });

async function expectBothToFail(check: string, cause: RegExp, given: object, { repo, plan } = project) {
  const options = { cwd: repo, env: { ...fleet.env, FLEET_ROOT: newFolder(fleet), ...given } };
  const doctor = await fleet.exec(['doctor', '--json'], options);
  const run = await fleet.exec(['run', '--plan', plan], options);
  await fleet.exec(['down'], options);
  const failed = JSON.parse(doctor.stdout).checks.filter(({ ok }) => !ok);
  expect(failed).toMatchObject([{ name: check, detail: expect.stringMatching(cause) }]);
  expect(run.stderr).toMatch(cause);
  expect([doctor.exitCode, run.exitCode]).toEqual([1, 1]);
}

/** The variables with which every Node process runs this code in place of loading a native module. */
function onLoading(module: string, code: string) {
  const file = join(newFolder(fleet), 'preload.cjs');
  writeFileSync(
    file,
    `const { dlopen } = process;
    process.dlopen = (target, path, ...rest) => (path.includes('${module}') ? ${code} : dlopen(target, path, ...rest));`,
  );
  return { NODE_OPTIONS: `--require ${file}` };
}

const NO_LIBRARY = 'dlopen(target, __filename)';

test('SQLite does not load', () =>
  expectBothToFail('root', /SQLite does not load.*ELF/, onLoading('sqlite', NO_LIBRARY)));

test("Temporal's native module does not load", () =>
  expectBothToFail('supervisor', /does not load.*ELF/, onLoading('core-bridge', NO_LIBRARY)));

test('the supervisor crashes', () =>
  expectBothToFail(
    'supervisor',
    /ended with SIGKILL.*\nlast words/,
    onLoading('core-bridge', `(console.error('last words'), process.kill(process.pid, 'SIGKILL'))`),
  ));

test('the port for metrics is taken', async () => {
  const holder = createServer().listen(0, '127.0.0.1');
  await once(holder, 'listening');
  const { port } = holder.address() as AddressInfo;
  await expectBothToFail('supervisor', new RegExp(`${port}`), { FLEET_METRICS_PORT: `${port}` }).finally(() =>
    holder.close(),
  );
});

test('the journal is from a newer Fleet', async () => {
  const FLEET_ROOT = newFolder(fleet);
  const db = openDatabase(join(FLEET_ROOT, 'fleet.sqlite'));
  db.exec('PRAGMA user_version = 99');
  db.close();
  await expectBothToFail('root', /schema version 99/, { FLEET_ROOT });
});

test('the journal was deleted under a supervisor', async () => {
  const FLEET_ROOT = newFolder(fleet);
  await fleet.exec(['up'], { cwd: project.repo, env: { ...fleet.env, FLEET_ROOT } });
  mkdirSync(join(FLEET_ROOT, 'projects'), { recursive: true });
  rmSync(join(FLEET_ROOT, 'fleet.sqlite'));
  await expectBothToFail('root', /journal is missing/, { FLEET_ROOT });
});

test.each([
  ['supervisor.lock', /supervisor\.lock is damaged/],
  ['mode.json', /JSON/],
])('%s is damaged', async (name, cause) => {
  const FLEET_ROOT = newFolder(fleet);
  writeFileSync(join(FLEET_ROOT, name), 'Overwritten. '.repeat(500));
  await expectBothToFail('root', cause, { FLEET_ROOT });
});

test("the root's history is damaged", async () => {
  const FLEET_ROOT = newFolder(fleet);
  mkdirSync(join(FLEET_ROOT, 'temporal'));
  writeFileSync(join(FLEET_ROOT, 'temporal/server-version.json'), JSON.stringify(TEMPORAL_SERVER));
  writeFileSync(join(FLEET_ROOT, 'temporal/history.sqlite'), 'This is no database. '.repeat(500));
  await expectBothToFail('server', /server did not start[^]*not a database/, { FLEET_ROOT });
});

test('a branch is named fleet', async () => {
  const other = fleet.project({ tasks: [{ id: 'a' }] });
  await execa('git', ['branch', 'fleet'], { cwd: other.repo });
  await expectBothToFail('base', /your branch "fleet"/, {}, other);
});
