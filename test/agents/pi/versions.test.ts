// What differs between the current pi and the one for Node 20.
import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { findLogins } from '../../../lib/agents/pi/login.ts';
import { folder, read } from '../../sandbox/world.ts';
import { fail, inOrder, runThenSay, say, shell, TOKENS } from '../../support/model-server.ts';
import { DUMMY_KEY, node22, programOf, realAgent } from '../../support/real-agents.ts';
import { conversation, PATH } from '../conversation.ts';

const DONE = { kind: 'finished', message: 'Done.' };

function setKey({ HOME }, apiKey) {
  const file = join(HOME, '.pi/agent/models.json');
  const { scripted } = JSON.parse(read(file)).providers;
  writeFileSync(file, JSON.stringify({ providers: { scripted: { ...scripted, apiKey } } }));
}

describe('a key', () => {
  test.each([
    ['current-pi', 'pre-${PART}$$', 'pre-!a$HOME$'],
    ['current-pi', '$PART', '!a$HOME'],
    ['current-pi', 'pa$$word', 'pa$word'],
    ['pi', 'PART', '!a$HOME'],
    ['pi', 'pa$$wo$rd', 'pa$$wo$rd'],
  ] as const)('that %s has as %s is sent and masked as %s', async (name, written, sent) => {
    const { server, userEnv, run } = await conversation(name, () => say('Done.'));
    userEnv.PART = '!a$HOME';
    setKey(userEnv, written);
    const { secrets } = await run('Work.');
    expect(server.requests[0].key).toBe(sent);
    expect(secrets).toContain(sent);
  });

  test('in a variable that is not set is no login', async () => {
    const { server, userEnv, run } = await conversation('current-pi', () => say('Done.'));
    expect(await findLogins(userEnv)).toMatchObject([{ source: 'SCRIPTED_API_KEY' }]);
    delete userEnv.SCRIPTED_API_KEY;
    expect(await findLogins(userEnv)).toEqual([]);
    expect((await run('Work.')).end).toMatchObject({ kind: 'broken', reason: expect.stringContaining('no login') });
    expect(server.requests).toEqual([]);
  });
});

test.each([
  ['pi', 'azure-openai-responses', false],
  ['current-pi', 'azure', false],
  ['current-pi', 'azure', true],
] as const)('%s reaches %s (with a stored login: %s)', async (name, provider, isStored) => {
  const { agent, server, userEnv, run } = await conversation(name, () => fail(400));
  const env = { AZURE_OPENAI_BASE_URL: `${server.url}/v1` };
  const stored = { [provider]: { type: 'api_key', key: DUMMY_KEY, env } };
  if (isStored) writeFileSync(join(userEnv.HOME, '.pi/agent/auth.json'), JSON.stringify(stored));
  else Object.assign(userEnv, env, { AZURE_OPENAI_API_KEY: DUMMY_KEY });
  agent.model = `${provider}/gpt-5.4`;
  const { hosts } = await run('Work.');
  expect(hosts).toEqual([new URL(server.url).host]);
  expect(server.requests).toMatchObject([{ model: 'gpt-5.4' }]);
});

test('the current pi has the price of a model that only its stored catalogue lists', async () => {
  const { agent, server, userEnv, run } = await conversation('current-pi', () => say('Done.'));
  const cost = { input: 1000, output: 0, cacheRead: 0, cacheWrite: 0 };
  const model = { id: 'newest', name: 'Newest', provider: 'groq', api: 'openai-completions', input: ['text'], cost };
  const files = {
    'models.json': { providers: { groq: { baseUrl: `${server.url}/v1` } } },
    'models-store.json': {
      groq: { lastModified: 2 ** 45, models: [{ ...model, contextWindow: 1e5, maxTokens: 1e4 }] },
    },
  };
  for (const [name, value] of Object.entries(files))
    writeFileSync(join(userEnv.HOME, '.pi/agent', name), JSON.stringify(value));
  userEnv.GROQ_API_KEY = DUMMY_KEY;
  agent.model = 'groq/newest';
  expect((await run('Work.')).usage()).toEqual([{ tokens: TOKENS.total, usd: 1 }]);
});

describe('compaction', () => {
  const settings = (compaction) => ({ '.pi/settings.json': JSON.stringify({ compaction }) });

  test('between two calls does not end the turn of the current pi, and its calls are counted', async () => {
    const work = inOrder(shell('seq 500'), shell('seq 600'), say('Done.'));
    const script = (request) => (request.hasShell ? work(request) : say('A summary.'));
    const files = settings({ reserveTokens: 127_500, keepRecentTokens: 1 });
    const { server, run } = await conversation('current-pi', script, files);
    const { end, usage } = await run('Work.');
    expect(end).toEqual(DONE);
    const lastWork = server.requests.findLastIndex(({ hasShell }) => hasShell);
    expect(server.requests[lastWork].text).toContain('A summary.');
    expect(usage().reduce((sum, { tokens }) => sum + tokens, 0)).toBe((lastWork + 1) * TOKENS.total);
  });

  test.each(['pi', 'current-pi'] as const)('lets %s go on after one full context, and ends a second', async (name) => {
    const full = fail(400, { message: 'prompt is too long: 300000 tokens > 200000 maximum' });
    let work = inOrder(shell('seq 500'), full, say('Done.'));
    const script = (request) => (request.hasShell ? work(request) : say('A summary.'));
    const { run } = await conversation(name, script, settings({ keepRecentTokens: 1 }));
    expect((await run('Work.')).end).toEqual(DONE);
    work = () => full;
    expect((await run('Go on.')).end).toMatchObject({ kind: 'failed', reason: expect.stringContaining('too long') });
  });
});

test('the current pi resumes a session of the one for Node 20', async () => {
  const { agent, server, run } = await conversation('pi', runThenSay(['echo begun'], 'Done.'));
  const first = await run('Paint the shed.');
  agent.command = realAgent('current-pi', server, folder()).agent.command;
  const second = await run('Go on.');
  expect([second.end, second.sessions()]).toEqual([DONE, first.sessions()]);
  expect(server.requests[2].text).toMatch(/Paint the shed[^]*begun[^]*Go on/);
});

describe('the Node of the current pi', () => {
  test("is the one of pi's own installer, whose logins stay hidden, and the shell keeps the project's", async () => {
    const { agent, server, userEnv, run } = await conversation('current-pi', () => say('Done.'));
    const own = folder({
      'agent/bin/pi': '#!/bin/sh\nexit 1',
      'agent/auth.json': '{ "other": "other-secret" }',
      'agent/install/managed-install.json': '{}',
      'agent/install/current-version': '1.11.0\n',
      'agent/install/releases/1.11.0/node_modules/.bin/pi': { link: programOf('current-pi') },
      'bin/pi': { link: '../agent/bin/pi' },
      'data/pi-node/current': { link: dirname(dirname(node22())) },
    });
    Object.assign(userEnv, { PATH: `${own}/bin:${PATH}`, XDG_DATA_HOME: `${own}/data` });
    agent.command = undefined;
    server.script = runThenSay([`node --version; cat ${own}/agent/auth.json`], 'Done.');
    expect((await run('Work.')).end).toEqual(DONE);
    expect(server.requests[1].results[0]).toMatch(new RegExp(`${process.version}[^]*No such file`));
  });

  test('may be later on PATH', async () => {
    const { agent, userEnv, run } = await conversation('current-pi', () => say('Done.'));
    agent.command = [programOf('current-pi')];
    userEnv.PATH = `${PATH}:${dirname(node22())}`;
    expect((await run('Work.')).end).toEqual(DONE);
  });
});

test('a program that no Node is new enough for is refused, with the version that it needs', async () => {
  const { agent, run } = await conversation('pi', () => say('Done.'));
  const modules = folder({
    'node_modules/pi/package.json': JSON.stringify({ engines: { node: '>=100.2.0' } }),
    'node_modules/pi/cli.js': '#!/usr/bin/env node',
  });
  agent.command = [join(modules, 'node_modules/pi/cli.js')];
  const { end, programs } = await run('Work.');
  expect(end).toMatchObject({ kind: 'broken', reason: expect.stringContaining('needs Node 100.2.0 or newer') });
  expect(programs).toEqual([]);
});
