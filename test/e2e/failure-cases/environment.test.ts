import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pinEnvironment, requireSameAccount } from '../../../lib/sandbox/pinned-environment.ts';
import { useFleet } from '../../support/project.ts';

const URL = 'postgres://app:first-password@db/test';
const fleet = useFleet();
const seen = (project) => readFileSync(join(project.notes, 'seen'), 'utf8').trim().split('\n').at(-1);

test('Changing environment: an epic keeps its variables until --reload, and follows a renewed login', async () => {
  const project = fleet.project({
    config: { sandbox: { env: ['MODE', 'DATABASE', 'LATER', 'API_TOKEN'] } },
    gates: { test: 'echo "$MODE $DATABASE $TZ $API_TOKEN ${LATER:-unset}" >>$NOTES/seen' },
    tasks: [{ id: 'a', does: 'await a; touch a' }],
  });
  const addTask = async (id) => {
    await project.do('task', 'add', project.name, id, '--spec', 'Make it.', '--mode', 'auto');
    return project.wait();
  };
  Object.assign(fleet.env, { MODE: 'test', DATABASE: URL, TZ: 'UTC', API_TOKEN: 'old-token' });
  await project.start();
  await project.called('a');
  Object.assign(fleet.env, { MODE: 'live', DATABASE: 'db://a:b@c', TZ: 'CET', API_TOKEN: 'new-token', LATER: 'set' });
  await project.do('up');
  project.signal('a');
  await project.wait();
  expect(seen(project)).toBe(`test ${URL} UTC new-token unset`);

  const blobs = readdirSync(join(fleet.root, 'blobs'), { recursive: true, withFileTypes: true });
  const stored = blobs
    .filter((entry) => entry.isFile())
    .map((entry) => readFileSync(join(entry.parentPath, entry.name)));
  expect(stored.join()).not.toContain('first-password');

  // A value that is not stored is never replaced in silence.
  await project.do('down');
  expect(await addTask('b')).toMatchObject({ state: 'paused', reason: expect.stringContaining('DATABASE') });
  await project.do('resume', project.name, '--reload');
  await project.wait();
  expect(seen(project)).toBe('live db://a:b@c CET new-token set');
});

test('work does not move to another account because a variable is gone, and a password is not stored', () => {
  const config = { sandbox: { env: ['AUTH_MODE', 'CONNECTION'] }, agents: {} };
  const env = { CLAUDE_CODE_USE_BEDROCK: '1', AUTH_MODE: 'off', CONNECTION: 'host=db password=x' };
  const pinned = pinEnvironment(config, env);
  expect(pinned.values).toEqual({ AUTH_MODE: 'off' });
  expect(() => requireSameAccount(pinned, { driver: 'claude' }, {})).toThrow('CLAUDE_CODE_USE_BEDROCK');
  expect(() => requireSameAccount(pinned, { driver: 'claude' }, env)).not.toThrow();
  expect(() => requireSameAccount(pinned, { driver: 'codex' }, {})).not.toThrow();
});
