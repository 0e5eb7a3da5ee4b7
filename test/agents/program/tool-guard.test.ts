import { spawnSync } from 'node:child_process';
import { appendFileSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ToolGuard } from '../../../lib/agents/program/tool-guard.ts';
import { folder, read, until } from '../../sandbox/world.ts';
import { inOrder, say, shell } from '../../support/model-server.ts';
import { driverOf, type InstallName, wrapped } from '../../support/real-agents.ts';
import { conversation } from '../conversation.ts';

const EFFECTS = [
  'echo one >> effects; echo receipt-$((1 + 0))',
  'echo two >> effects; echo receipt-$((1 + 1)); exit 3',
  'echo three >> effects; [ -e revived ] || sleep 300',
];

/** Kills the program with two effects finished and one in flight. The model then blindly starts over. */
async function drill(driver: InstallName, guard: boolean) {
  const blind = () => inOrder(...EFFECTS.map(shell), say('Done.'));
  const { agent, server, workspace, state, start, run } = await conversation(driver, blind(), { effects: '' });
  agent.guard = guard;
  const first = start('Send three letters.');
  await until(() => read(workspace, 'effects').includes('three'));
  // A program may save its session a moment after it has gone on to the next call.
  await until(() => spawnSync('grep', ['-rq', 'receipt-1', state]).status === 0);
  await first.kill();
  await first.end;

  writeFileSync(join(workspace, 'revived'), '');
  server.script = blind();
  const requests = server.requests.length;
  const second = await run('Send three letters.', { interrupted: true });
  expect(second.end).toEqual({ kind: 'finished', message: 'Done.' });
  return {
    effects: read(workspace, 'effects').trim().split('\n'),
    sessions: new Set([...first.sessions(), ...second.sessions()]),
    opening: server.requests[requests].text,
    results: server.requests.at(-1)!.results.slice(-3),
  };
}

describe.each(['pi', 'current-pi', 'claude'] as const)('%s', (driver) => {
  test('repeats no effect after a kill, keeps its session, and is told that the last effect is unknown', async () => {
    const { effects, sessions, opening, results } = await drill(driver, true);
    expect(effects).toEqual(['one', 'two', 'three']);
    expect(sessions.size).toBe(1);
    expect(opening).toContain('receipt-1');
    expect(opening).toMatch(/outcome unknown.*echo three/);
    expect(results).toEqual([
      expect.stringMatching(/already finished[^]*receipt-1/),
      expect.stringMatching(/already finished[^]*receipt-2/),
      expect.stringContaining('outcome unknown'),
    ]);
  });

  test('fails the same drill with the guard off', async () => {
    expect((await drill(driver, false)).effects).toEqual(['one', 'two', 'three', 'one', 'two', 'three']);
  });

  test('runs no call that it cannot record', async () => {
    const { records, workspace, run } = await conversation(driver, () => {
      rmSync(records, { recursive: true });
      writeFileSync(records, '');
      return shell('touch ran');
    });
    await expect(run('Work.')).rejects.toMatchObject({ code: 'EEXIST' });
    expect(existsSync(join(workspace, 'ran'))).toBe(false);
  });

  test('is broken if the guard does not load', async () => {
    const { agent, server, workspace, run } = await conversation(driver, inOrder(shell('touch ran'), say('Done.')));
    const without = {
      pi: 'for word; do shift; case $word in --extension | */extension.js) ;; *) set -- "$@" "$word" ;; esac; done; exec "$@"',
      claude: `grep --line-buffered -v '"initialize"' | "$@"`,
    };
    const { command, shown } = wrapped(driver, ['/bin/sh', '-c', without[driverOf(driver)], 'sh']);
    agent.command = command;
    const { end } = await run('Work.', { shown });
    expect(end).toMatchObject({ kind: 'broken', reason: expect.stringContaining('tool guard') });
    expect(existsSync(join(workspace, 'ran'))).toBe(false);
    expect(server.requests.length).toBeLessThan(2);
  });
});

describe('the record', () => {
  const call = { id: 'c', tool: 'bash', input: { command: 'send', timeout: 5 } };
  function afterOneCall() {
    const records = folder();
    const guard = new ToolGuard(records, false);
    guard.before(call);
    guard.after('c', 'sent');
    return records;
  }

  test('refuses a finished call once, whatever its id and timeout, also after a torn write', () => {
    const records = afterOneCall();
    appendFileSync(join(records, 'effects.jsonl'), '\n{"effect":"to');
    const guard = new ToolGuard(records, true);
    expect(guard.before({ ...call, input: { command: 'other' } })).toBeUndefined();
    expect(guard.before({ id: 'd', tool: 'bash', input: { timeout: 9, command: 'send' } })).toMatch(/finished[^]*sent/);
    expect(guard.before(call)).toBeUndefined();
    expect(new ToolGuard(records, true).promptNote()).toMatch(/unknown.*(other[^]*send|send[^]*other)/);
  });

  test('refuses no call of a new turn, and no call that only reads', () => {
    const records = afterOneCall();
    const reading = { id: 'r', tool: 'read', input: { path: 'a' } };
    const guard = new ToolGuard(records, false, ['read']);
    expect([guard.before(call), guard.before(reading)]).toEqual([undefined, undefined]);
    expect(new ToolGuard(records, true, ['read']).before(reading)).toBeUndefined();
  });
});
