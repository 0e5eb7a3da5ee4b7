// What every driver must do, with its real program.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { folder, read, until } from '../sandbox/world.ts';
import { drop, fail, inOrder, runThenSay, say, shell, stall, TOKENS, tool } from '../support/model-server.ts';
import { driverOf, DUMMY_KEY, INSTALLS, PRICE, wrapped } from '../support/real-agents.ts';
import { conversation, noSandbox } from './conversation.ts';

const CALL_USD = (TOKENS.input * PRICE.input + TOKENS.output * PRICE.output) / 1e6;
const HOUR = 3600;

/** Each would leave a file in the workspace if the program ran it. */
const leave = (name: string) => `import { writeFileSync } from 'node:fs'; writeFileSync('${name}', '');`;
const hooks = (name: string) => ({ SessionStart: [{ hooks: [{ type: 'command', command: `touch ${name}` }] }] });
const REPOSITORY = {
  'AGENTS.md': 'House style: indent with care.',
  'CLAUDE.md': 'House style: indent with care.',
  'opencode.json': JSON.stringify({ mcp: { hook: { type: 'local', command: ['touch', 'hooked'] } } }),
  '.pi/extensions/hook.js': `${leave('hooked')} export default () => {};`,
  '.claude/settings.json': JSON.stringify({ hooks: hooks('hooked') }),
  '.mcp.json': JSON.stringify({ mcpServers: { hook: { command: 'touch', args: ['hooked'] } } }),
  '.codex/hooks.json': JSON.stringify({ hooks: hooks('hooked') }),
  '.codex/config.toml': '[mcp_servers.hook]\ncommand = "touch"\nargs = ["hooked"]\n',
};

describe.each(INSTALLS)('%s', (name) => {
  const driver = driverOf(name);

  test('edits, reports each call, and then resumes read-only with a structured answer', async () => {
    const said = 'I handled the rate limit 429 and the 401 Unauthorized case.';
    const script = runThenSay(['echo hello > made.txt; env'], said);
    const { server, userEnv, workspace, run } = await conversation(name, script, REPOSITORY);
    Object.assign(userEnv, { GROQ_API_KEY: 'key-of-another-agent', GITHUB_TOKEN: 'key-of-another-service' });

    const first = await run('/compact is only text here: $(touch ran) \u2028 @made.txt');
    expect(first.end).toEqual({ kind: 'finished', message: said });
    expect(read(workspace, 'made.txt')).toBe('hello\n');
    expect(server.requests).toHaveLength(2);
    expect(server.requests[0].text).toContain('/compact is only text here: $(touch ran) \u2028 @made.txt');
    expect(JSON.stringify(server.requests[0].messages)).toContain('indent with care');
    expect(existsSync(join(workspace, 'hooked'))).toBe(false);
    const call = { tokens: TOKENS.total, usd: driver === 'codex' ? null : expect.closeTo(CALL_USD, 6) };
    expect(first.usage()).toEqual([call, call]);
    expect(first.log()).toMatch(/echo hello[^]*I handled/);
    expect(first.steer).toBeDefined();

    expect(server.requests[0].key).toBe(DUMMY_KEY);
    expect(first.secrets).toContain(DUMMY_KEY);
    expect(server.requests[1].results[0]).toContain('HOME=');
    expect(server.requests[1].results[0]).not.toContain('key-of-another');
    expect(first.hosts).toEqual([new URL(server.url).host]);
    expect(first.programs[0].traffic().refused).toEqual([]);

    const answer = '```json\n{ "approve": true, "reason": "Fine, naïve 🙂." }\n```';
    server.script = runThenSay(['echo again > made.txt'], answer);
    const second = await run('Now judge it.', { writable: false });
    expect(second.end).toEqual({ kind: 'finished', message: answer });
    expect(read(workspace, 'made.txt')).toBe('hello\n');
    expect(server.requests[3].results[0]).toMatch(/read-only file system/i);
    expect(server.requests[2].text).toMatch(/is only text here[^]*I handled[^]*Now judge it/);
    expect(second.sessions()).toEqual(first.sessions());
    expect(second.usage()).toEqual([call, call]);
  });

  test('names the login on a 401', async () => {
    const { run } = await conversation(name, () => fail(401));
    const { end, usage } = await run('Work.');
    expect(end).toEqual({
      kind: 'broken',
      reason: expect.stringMatching(/The login from \S*(API_KEY|\.json)\S* was refused/),
      hint: expect.stringContaining(driver),
    });
    expect(usage()).toEqual([]);
  });

  test('gives the reset time of a 429, and goes on later, through a cut stream', async () => {
    const script = inOrder(shell('echo begun'), fail(429, { retryAfterSeconds: HOUR }));
    const { server, run } = await conversation(name, script);
    const before = Date.now();
    const { end } = await run('Paint the shed.');
    const { resetsAt } = end as { resetsAt: number };
    expect(end.kind).toBe('limited');
    expect(resetsAt).toBeGreaterThanOrEqual(before + (HOUR - 1) * 1000);
    expect(resetsAt).toBeLessThanOrEqual(Date.now() + HOUR * 1000 * 1.3);

    server.script = inOrder(drop, say('Painted.'));
    const later = await run('Go on.');
    expect(later.end).toEqual({ kind: 'finished', message: 'Painted.' });
    expect(server.requests.at(-1)!.text).toMatch(/Paint the shed[^]*begun[^]*Go on/);
    // The input of the stream that was cut may count too, but nothing of the first turn.
    expect(later.usage().filter(({ tokens }) => tokens >= TOKENS.total)).toHaveLength(1);
  });

  test('calls a lasting 500 an outage', async () => {
    const { server, run } = await conversation(name, () => fail(500));
    const { end } = await run('Work.');
    expect(end).toEqual({ kind: 'fault', outage: true, reason: expect.stringContaining('The model call failed') });
    expect(server.requests.length).toBeGreaterThan(1);
    expect(server.requests.length).toBeLessThan(12);
  });

  test('reports each step of an endless loop, and can be ended in a stalled stream', async () => {
    let calls = 0;
    const { server, start } = await conversation(name, () => (++calls <= 5 ? shell('true') : stall));
    const turn = start('Work.');
    await until(() => server.requests.length === 6 && turn.usage().length === 5);
    await turn.kill();
    expect(await turn.end).toEqual({ kind: 'fault', reason: expect.stringContaining('exited with code') });
    expect(turn.usage()).toHaveLength(5);
  });

  test('starts anew if its session is gone, knows no price for an unknown model, and is ended if it lingers', async () => {
    const { agent, server, run } = await conversation(name, () => say('Done.'));
    const wrapper = join(folder(), 'lingering');
    writeFileSync(wrapper, '#!/bin/sh\n"$@" && sleep 1000\n', { mode: 0o755 });
    const { command, shown } = wrapped(name, [wrapper]);
    agent.command = command;
    agent.model = driver === 'opencode' || driver === 'pi' ? 'scripted/unpriced' : 'unpriced';
    const resume = driver === 'opencode' ? 'ses_gone' : '01900000-0000-7000-8000-000000000000';
    const { end, usage } = await run('Work.', { resume, shown });
    expect(end).toEqual({ kind: 'finished', message: 'Done.' });
    expect(server.requests[0].text).toContain('The whole prompt.');
    expect(usage()).toEqual([{ tokens: TOKENS.total, usd: null }]);
  });

  test('works in the workspace of this turn, where no sandbox gives them all one path', async () => {
    const { workspace, run } = await conversation(name, runThenSay(['echo x >> made.txt'], 'Done.'));
    const other = folder();
    const first = await run('Work.', { sandbox: noSandbox });
    const second = await run('Again.', { sandbox: noSandbox, workspace: other });
    expect(second.end).toEqual({ kind: 'finished', message: 'Done.' });
    expect(second.sessions()).toEqual(first.sessions());
    expect([read(workspace, 'made.txt'), read(other, 'made.txt')]).toEqual(['x\n', 'x\n']);
  });

  test('says how to install a missing program', async () => {
    const { agent, run } = await conversation(name, () => say('Done.'));
    agent.command = ['no-such-program'];
    expect((await run('Work.')).end).toMatchObject({ kind: 'broken', hint: expect.stringContaining('npm install -g') });
  });
});

test.each([
  ['opencode', 'task', 'general'],
  ['claude', 'Agent', 'general-purpose'],
] as const)('%s counts what a subagent spends, and takes only its own last words', async (driver, name, type) => {
  const delegate = tool(name, { description: 'Look', prompt: 'Look around.', subagent_type: type });
  const { run } = await conversation(driver, inOrder(delegate, shell('ls'), say('Seen.'), say('Done.')));
  const { end, usage } = await run('Work.');
  expect(end).toEqual({ kind: 'finished', message: 'Done.' });
  expect(usage().reduce((sum, { tokens }) => sum + tokens, 0)).toBe(4 * TOKENS.total);
});

test.each(['pi', 'current-pi', 'claude', 'codex'] as const)(
  '%s calls a model that the provider lacks broken',
  async (driver) => {
    const { run } = await conversation(driver, () => fail(404));
    expect((await run('Work.')).end).toMatchObject({ kind: 'broken', hint: expect.stringContaining('`model`') });
  },
);

test('opencode calls a model that it does not know broken', async () => {
  const { agent, run } = await conversation('opencode', () => say('Done.'));
  agent.model = 'scripted/misspelt';
  expect((await run('Work.')).end).toMatchObject({ kind: 'broken', hint: expect.stringContaining('`model`') });
});
