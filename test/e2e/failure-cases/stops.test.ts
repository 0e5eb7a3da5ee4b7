// Each stop names its cause and what mends it. What cannot work is refused before anything starts.
import { existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import YAML from 'yaml';
import { parseConfig } from '../../../lib/config/config.ts';
import { useFleet } from '../../support/project.ts';

const fleet = useFleet();
const start = (project) => project.refusal('run', '--plan', project.plan);
const tasks = [{ id: 'a' }];

describe('before anything starts', () => {
  afterEach(() => expect(existsSync(fleet.root)).toBe(false));

  test('a SHA-256 repository is refused', async () => {
    const project = fleet.project({ tasks });
    rmSync(join(project.repo, '.git'), { recursive: true });
    project.git('init', '--quiet', '--object-format=sha256');
    project.git('-c', 'user.name=T', '-c', 'user.email=t@example.invalid', 'commit', '--allow-empty', '-m', 'Start');
    expect(await start(project)).toMatch(/SHA-256.*SHA-1 copy/s);
  });

  test('a local host without a port is refused', async () => {
    const project = fleet.project({ tasks, config: { sandbox: { network: ['localhost'] } } });
    expect(await start(project)).toMatch(/fleet\.yaml:\d+: .*local port.*"localhost"/);
  });

  test.each([
    ['an escalation', { roles: { escalate: ['spare'] } }, {}],
    ['a fallback', {}, { fallback: 'spare' }],
  ])('%s agent that is not installed is refused', async (_, config, worker) => {
    const project = fleet.project({ tasks, config });
    const spare = { driver: 'command', command: [join(project.folder, 'missing')] };
    project.reconfigure({ agents: { worker: { ...project.config.agents.worker, ...worker }, spare } });
    expect(await start(project)).toContain('missing does not exist');
  });

  test('a plan in Windows-1252 is refused at its line', async () => {
    const project = fleet.project();
    writeFileSync(project.plan, 'name: e\ntasks:\n  - { id: a, spec: Men\u00fc }\n', 'latin1');
    expect(await start(project)).toContain('plan.yaml:3: this plan is not UTF-8');
  });
});

describe('a command over several lines', () => {
  const rest = 'agents: { a: { driver: claude } }\nreview: { families: 0 }\n';
  const long = `npm run build && ${'npx jest test/some/long/path.test.js '.repeat(5)}--ci`;

  test.each([
    [YAML.stringify({ gates: { test: long } }), long],
    ['gates:\n  test:\n    make &&\n    make check\n      -j2\n', 'make && make check -j2'],
  ])('is read where it is plainly one: %j', (text, command) => {
    expect(parseConfig(text + rest, 'fleet.yaml').gates.test).toBe(command);
  });

  test.each([
    'gates:\n  test: make\n    make check\n',
    `gates:\n  test:\n    ${long}\n    make check\n`,
    'gates:\n  test: make \\\n    -j2\n',
  ])('is refused where joining would change it: %j', (text) =>
    expect(() => parseConfig(text + rest, 'fleet.yaml')).toThrow('would join the lines'),
  );
});

test("status and logs give the whole of a stuck task's reason", async () => {
  const project = fleet.project({
    tasks,
    config: { limits: { attempts: 1, repairs: 0 } },
    gates: { test: 'test ! -e a.txt || { yes padding | head -60; echo "the remedy is at the end"; exit 1; }' },
  });
  await project.run();
  expect(await project.do('status', project.name)).toMatch(/a is stuck:.*remedy is at the end.*fleet task edit/s);
  expect(await project.do('logs', project.name, 'a')).toMatch(/a\/1\/escalated\nIt failed 1 attempt/);
});
