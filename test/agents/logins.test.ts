import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import { discoverAgents } from '../../lib/agents/discover.ts';
import { DRIVERS, type ProgramName } from '../../lib/agents/drivers.ts';
import type { AgentConfig } from '../../lib/config/config.ts';
import { packageFile } from '../../lib/system/package.ts';
import { sandboxSpec, folder, listen, read } from '../sandbox/world.ts';
import { fail, runThenSay, say } from '../support/model-server.ts';
import { driverOf, INSTALLS, wrapped } from '../support/real-agents.ts';
import { bwrap, conversation } from './conversation.ts';

const LATER = Date.now() + 3_600_000;
const PATH = packageFile('node_modules/.bin');

const encoded = (value: object) => Buffer.from(JSON.stringify(value)).toString('base64url');
const account = { 'https://api.openai.com/auth': { chatgpt_account_id: 'account', chatgpt_plan_type: 'plus' } };
const jwt = (expiresAt: number) =>
  `${encoded({ alg: 'none' })}.${encoded({ exp: Math.floor(expiresAt / 1000), ...account })}.dummy`;
const oauth = (name: string) => ({
  type: 'oauth',
  access: `${name}-access`,
  refresh: `${name}-refresh`,
  expires: LATER,
});
const codexLogin = (token: string) => ({
  auth_mode: 'chatgpt',
  tokens: { id_token: token, access_token: token, refresh_token: 'codex-refresh', account_id: 'account' },
  last_refresh: new Date().toISOString(),
});

function write(home: string, files: Record<string, object | string>) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), typeof content === 'string' ? content : JSON.stringify(content));
  }
  return home;
}

const busyHome = () =>
  write(folder(), {
    '.claude/.credentials.json': {
      claudeAiOauth: { accessToken: 'claude-access', refreshToken: 'claude-refresh', expiresAt: LATER },
    },
    '.codex/auth.json': codexLogin(jwt(LATER)),
    '.codex/config.toml': '[mcp_servers.mail]\ncommand = "mail"\nenv = { TOKEN = "mail-secret" }',
    '.local/share/opencode/auth.json': { deepseek: { type: 'api', key: 'deepseek-secret' }, openai: oauth('opencode') },
    '.config/opencode/opencode.jsonc': `{ // Mine.
      "model": "lab/qwen3", "provider": { "lab": { "options": { "baseURL": "https://lab.example:8443/v1", "apiKey": "{file:~/lab}" } } } }`,
    lab: 'lab-secret\n',
    '.pi/agent/auth.json': { 'openai-codex': oauth('pi'), xai: { type: 'api_key', key: '!echo xai-$(echo secret)' } },
  });
const KEYS = { GEMINI_API_KEY: 'gemini-secret', GITHUB_TOKEN: 'github-secret' };

describe('what an agent gets', () => {
  test.each<[ProgramName, Partial<AgentConfig>, string, string]>([
    ['claude', {}, 'claude-access', 'api.anthropic.com:443'],
    ['codex', {}, jwt(LATER), 'chatgpt.com:443'],
    ['opencode', {}, 'lab-secret', 'lab.example:8443'],
    ['opencode', { model: 'deepseek/deepseek-chat' }, 'deepseek-secret', 'api.deepseek.com:443'],
    ['opencode', { args: ['-m', 'openai/gpt-5'] }, 'opencode-access', 'chatgpt.com:443'],
    ['opencode', { family: 'google' }, 'gemini-secret', 'generativelanguage.googleapis.com:443'],
    ['pi', {}, 'pi-access', 'chatgpt.com:443'],
    ['pi', { model: 'xai/grok-4' }, 'xai-secret', 'api.x.ai:443'],
    ['pi', { model: 'gemini-2.5-pro', family: 'google' }, 'gemini-secret', 'generativelanguage.googleapis.com:443'],
  ])('%s with %j gets one credential and one host', async (driver, choice, secret, host) => {
    const agent = { driver, args: [], env: [], network: [], ...choice };
    const { resolveAccess } = await DRIVERS[driver].loadLogin();
    const { env, files, signIn, secrets, hosts } = await resolveAccess(agent, { HOME: busyHome(), ...KEYS });
    expect(JSON.stringify([env, files, signIn]).match(/\w+-(?:secret|access|refresh)|[\w.-]+\.dummy/g)).toEqual([
      secret,
    ]);
    expect(secrets).toEqual([secret]);
    expect(hosts).toEqual([host]);
  });

  test.each(['opencode', 'pi', 'claude', 'codex'] as const)(
    '%s with no login is broken before it starts',
    async (driver) => {
      const { agent, userEnv, run } = await conversation(driver, () => say('Done.'));
      for (const name of Object.keys(userEnv)) delete userEnv[name];
      Object.assign(userEnv, { HOME: folder() });
      agent.model = undefined;
      const { end, programs } = await run('Work.');
      expect(end).toEqual({ kind: 'broken', reason: `${driver} has no login.`, hint: expect.stringContaining(driver) });
      expect(programs).toEqual([]);
    },
  );
});

describe('a stored login', () => {
  const PEEK = 'env; cat $(find ~ -maxdepth 4 -name auth.json -o -name .credentials.json) /dev/null';

  test('of claude works, also for a session that began with a key', async () => {
    const { server, userEnv, run } = await conversation('claude', runThenSay([PEEK], 'Done.'));
    await run('Begin.');
    delete userEnv.ANTHROPIC_API_KEY;
    userEnv.HOME = busyHome();
    expect((await run('Go on.')).end.kind).toBe('finished');
    expect(server.requests.at(-1)).toMatchObject({ key: 'claude-access', text: expect.stringContaining('Begin.') });
    expect(server.requests.at(-1)!.text).not.toContain('claude-refresh');
  });

  test.each(['pi', 'current-pi'] as const)('of %s works for a built-in provider', async (name) => {
    const { agent, server, userEnv, run } = await conversation(name, runThenSay([PEEK], 'Done.'));
    write(userEnv.HOME, {
      '.pi/agent/auth.json': { anthropic: oauth('pi') },
      '.pi/agent/models.json': { providers: { anthropic: { baseUrl: server.url } } },
    });
    agent.model = undefined;
    expect((await run('Work.')).end.kind).toBe('finished');
    expect(server.requests[1]).toMatchObject({ key: 'pi-access', model: expect.stringContaining('claude') });
    expect(server.requests[1].text).not.toContain('pi-refresh');
  });

  test('of opencode works for a built-in provider', async () => {
    const { agent, server, userEnv, run } = await conversation('opencode', () => say('Done.'));
    rmSync(join(userEnv.HOME, '.config'), { recursive: true });
    write(userEnv.HOME, { '.local/share/opencode/auth.json': { anthropic: { type: 'api', key: 'stored-key' } } });
    userEnv.ANTHROPIC_BASE_URL = `${server.url}/v1`;
    agent.model = undefined;
    const { end, programs } = await run('Work.');
    expect(end.kind).toBe('finished');
    expect(server.requests).toMatchObject([{ key: 'stored-key', model: expect.stringContaining('claude') }]);
    expect(programs[0].traffic().refused).toEqual([]);
  });

  async function codexWith(login: object, script = runThenSay([PEEK], 'Done.')) {
    const talk = await conversation('codex', script);
    const { url } = talk.server;
    const provider = `[model_providers.own]\nname = "Own"\nbase_url = "${url}/v1"\nrequires_openai_auth = true`;
    const config = `model_provider = "own"\nchatgpt_base_url = "${url}"\n[analytics]\nenabled = false\n${provider}`;
    write(talk.userEnv.HOME, { '.codex/auth.json': login, '.codex/config.toml': config });
    return talk;
  }

  test('of codex works with a key, and leaves it in no file', async () => {
    const { server, run } = await codexWith(
      { OPENAI_API_KEY: 'stored-key' },
      runThenSay(['grep -rl "stored-ke[y]" ~ $CODEX_HOME; echo end'], 'Done.'),
    );
    expect((await run('Work.')).end.kind).toBe('finished');
    expect(server.requests[1]).toMatchObject({ key: 'stored-key', results: [expect.stringMatching(/Output:\nend/)] });
  });

  test('that has expired is renewed once for three agents, in the file of the user', async () => {
    const fresh = jwt(LATER);
    const renewals: unknown[] = [];
    const issuer = createServer(async (request, response) => {
      renewals.push(await json(request));
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ id_token: fresh, access_token: fresh, refresh_token: 'next-refresh' }));
    });
    const first = await codexWith(codexLogin(jwt(Date.now() - 1000)));
    const talks = [first, await conversation('codex', () => fail(500)), await conversation('codex', () => fail(500))];
    const shared = {
      HOME: first.userEnv.HOME,
      CODEX_REFRESH_TOKEN_URL_OVERRIDE: `http://127.0.0.1:${await listen(issuer)}/token`,
    };
    for (const { userEnv } of talks) Object.assign(userEnv, shared);
    first.server.script = (request) =>
      request.text.includes('Reply with OK') ? say('OK') : runThenSay([PEEK], 'Done.')(request);

    const turns = await Promise.all(talks.map(({ run }) => run('Work.')));
    expect(turns.map(({ end }) => end.kind)).toEqual(['finished', 'finished', 'finished']);
    expect(renewals).toMatchObject([{ refresh_token: 'codex-refresh' }]);
    expect(read(shared.HOME, '.codex/auth.json')).toContain('next-refresh');
    expect(new Set(first.server.requests.map(({ key }) => key))).toEqual(new Set([fresh]));
    expect(JSON.stringify(first.server.requests)).not.toMatch(/(codex|next)-refresh/);
  });

  test.each(INSTALLS)('of %s is renewed by one call with no shell', async (name) => {
    const { agent, server, userEnv } = await conversation(name, () => say('OK'));
    const driver = driverOf(name);
    const login = await DRIVERS[driver].loadLogin();
    const protocol = await DRIVERS[driver].loadProtocol();
    const access = await login.resolveAccess(agent, userEnv);
    const { args, env } = protocol.ping(access);
    // Fleet runs this on the host. Here the sandbox keeps it from every host but the scripted model.
    const variables = Object.entries({ ...userEnv, ...env, npm_config_offline: 'true' }).map((pair) => pair.join('='));
    const { command, shown } = wrapped(name, ['env', ...variables]);
    const parts = { read: shown, write: [userEnv.HOME], network: { hosts: access.hosts } };
    const program = await bwrap.start([...command, ...args], sandboxSpec(parts));
    program.stdin.end('Reply with OK.');
    const [output] = await Promise.all([text(program.stdout), text(program.stderr)]);
    expect([await program.exit, output.trim()]).toEqual([0, 'OK']);
    expect(server.requests).toMatchObject([{ hasShell: false }]);
    expect(program.traffic().refused).toEqual([]);
  });

  test('that is refused is broken, unless it was replaced during the turn', async () => {
    const { server, userEnv, run } = await codexWith(codexLogin(jwt(LATER)), () => fail(401));
    expect((await run('Work.')).end).toMatchObject({
      kind: 'broken',
      reason: expect.stringContaining('.codex/auth.json'),
    });
    server.script = () => (write(userEnv.HOME, { '.codex/auth.json': codexLogin(jwt(LATER + 5000)) }), fail(401));
    expect((await run('Work.')).end.kind).toBe('fault');
  });
});

describe('discovery', () => {
  test('lists the logins of each program, with the families that they reach, and no secret', async () => {
    const found = await discoverAgents({ PATH, HOME: busyHome(), ...KEYS });
    expect(
      found.map(({ driver, logins }) => [driver, logins.map(({ family, model }) => [family, model].join(' ').trim())]),
    ).toEqual([
      ['claude', ['anthropic']],
      ['codex', ['openai']],
      ['opencode', ['alibaba lab/qwen3', 'deepseek', 'openai', 'google']],
      ['pi', ['openai', 'xai', 'google']],
      ['acp', ['google']],
      ['acp', []],
      ['acp', []],
    ]);
    expect(found[0]).toMatchObject({ program: join(PATH, 'claude'), hint: undefined });
    expect(JSON.stringify(found)).not.toMatch(/-secret|-access|-refresh|dummy/);
  });

  test('counts a key only for the programs that read it', async () => {
    const found = await discoverAgents({ PATH, HOME: folder(), ZAI_API_KEY: 'dummy', AZURE_API_KEY: 'dummy' });
    expect(found.map(({ logins }) => logins.map(({ source }) => source))).toEqual([
      [],
      [],
      ['AZURE_API_KEY'],
      ['ZAI_API_KEY'],
      [],
      [],
      [],
    ]);
  });

  test('says how to install, how to log in, and which file is unreadable', async () => {
    const home = write(folder(), { '.codex/config.toml': 'key = "my-secret' });
    const some = folder({ claude: { link: join(PATH, 'claude') }, codex: { link: join(PATH, 'codex') } });
    const found = await discoverAgents({ PATH: some, HOME: home });
    expect(found).toMatchObject([
      { driver: 'claude', logins: [], hint: expect.stringContaining('claude auth login') },
      { driver: 'codex', logins: [], problem: expect.stringContaining('.codex/config.toml') },
      { driver: 'opencode', hint: expect.stringContaining('npm install -g opencode-ai') },
      { driver: 'pi', hint: expect.stringContaining('npm install -g') },
    ]);
    expect(JSON.stringify(found)).not.toContain('my-secret');
  });
});
