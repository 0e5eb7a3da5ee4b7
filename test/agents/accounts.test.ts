// Which account, host, model and effort an agent gets. Company endpoints are mocked on loopback, or never called.
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DRIVERS } from '../../lib/agents/drivers.ts';
import { folder, listen } from '../sandbox/world.ts';
import { fail, say, shell } from '../support/model-server.ts';
import { conversation } from './conversation.ts';

const json = JSON.stringify;
const subscription = (subscriptionType) => ({
  '.claude/.credentials.json': json({
    claudeAiOauth: { accessToken: 'personal', expiresAt: Date.now() + 3_600_000, subscriptionType },
  }),
});

/** What Fleet would pass to the program, for a user who also has personal logins. */
async function accessOf(driver, env, files = {}, checkout?) {
  const HOME = folder({ ...subscription('max'), ...files });
  const agent = { driver, args: [], env: [], network: [] };
  const { resolveAccess } = await DRIVERS[driver].loadLogin();
  return resolveAccess(agent, { HOME, OPENAI_API_KEY: 'personal', ...env }, checkout);
}

describe('a login that Fleet cannot pass on is refused, never replaced', () => {
  test.each([
    ['claude', 'CLAUDE_CODE_USE_NEW_CLOUD', { CLAUDE_CODE_USE_NEW_CLOUD: 'yes' }, {}],
    [
      'claude',
      'CLAUDE_CODE_USE_GATEWAY',
      {},
      { '.claude/settings.json': json({ env: { CLAUDE_CODE_USE_GATEWAY: 1 } }) },
    ],
    ['claude', 'ANTHROPIC_PROFILE', { ANTHROPIC_PROFILE: 'work' }, {}],
    ['codex', 'CODEX_ACCESS_TOKEN', { CODEX_ACCESS_TOKEN: 'work' }, {}],
    ['codex', 'agentIdentity', {}, { '.codex/auth.json': json({ auth_mode: 'agentIdentity' }) }],
    ['codex', 'personal_access_token', {}, { '.codex/auth.json': json({ personal_access_token: 'work' }) }],
    ['codex', 'keyring', {}, { '.codex/config.toml': 'cli_auth_credentials_store = "keyring"' }],
    ['codex', 'forced_login_method', {}, { '.codex/config.toml': 'forced_login_method = "chatgpt"' }],
    ['codex', 'new-cloud', {}, { '.codex/config.toml': 'model_provider = "new-cloud"' }],
    ['pi', 'google-vertex', {}, { '.pi/agent/settings.json': json({ defaultProvider: 'google-vertex' }) }],
    ['opencode', 'amazon-bedrock', {}, { '.config/opencode/opencode.json': json({ model: 'amazon-bedrock/opus' }) }],
  ])('%s with %s', async (driver, cause, env, files) => {
    await expect(accessOf(driver, env, files)).rejects.toMatchObject({
      name: 'FleetError',
      message: expect.stringContaining(cause),
    });
  });

  test('claude with one that only the checkout chooses', async () => {
    const checkout = folder({ '.claude/settings.local.json': json({ env: { CLAUDE_CODE_USE_BEDROCK: '1' } }) });
    await expect(accessOf('claude', {}, {}, checkout)).rejects.toThrow(/settings.local.json .*CLAUDE_CODE_USE_BEDROCK/);
    const agreed = await accessOf('claude', { CLAUDE_CODE_USE_BEDROCK: 'true' }, {}, checkout);
    expect(agreed.source).toBe('CLAUDE_CODE_USE_BEDROCK');
  });

  test('but a switch that is off, or that is no login, changes nothing', async () => {
    const env = { CLAUDE_CODE_USE_BEDROCK: '0', CLAUDE_CODE_USE_NATIVE_FILE_SEARCH: '1' };
    expect((await accessOf('claude', env)).secrets).toEqual(['personal']);
  });
});

describe('a company login', () => {
  const KEY = { AWS_BEARER_TOKEN_BEDROCK: 'company' };
  const PROFILES = {
    '.aws/config': '[default]\nregion = us-west-1\n[profile work]\noutput = json\nregion = ap-south-1\n',
  };
  const bedrock = (region) => `bedrock-runtime.${region}.amazonaws.com`;

  test.each([
    ['claude', 'bedrock-mantle.eu-west-1.api.aws', { CLAUDE_CODE_USE_MANTLE: '1', AWS_REGION: 'eu-west-1' }, {}],
    ['claude', bedrock('eu-west-2'), { CLAUDE_CODE_USE_BEDROCK: '1', AWS_DEFAULT_REGION: 'eu-west-2' }, PROFILES],
    ['claude', bedrock('ap-south-1'), { CLAUDE_CODE_USE_BEDROCK: '1', AWS_PROFILE: 'work' }, PROFILES],
    ['claude', 'aiplatform.eu.rep.googleapis.com', { CLAUDE_CODE_USE_VERTEX: '1', CLOUD_ML_REGION: 'eu' }, {}],
    [
      'claude',
      'europe-west1-aiplatform.googleapis.com',
      { CLAUDE_CODE_USE_VERTEX: '1', VERTEX_REGION_CLAUDE_5_OPUS: 'europe-west1' },
      {},
    ],
    [
      'codex',
      'bedrock-mantle.us-west-1.api.aws',
      {},
      { ...PROFILES, '.codex/config.toml': 'model_provider = "amazon-bedrock"' },
    ],
    [
      'pi',
      bedrock('eu-west-2'),
      { AWS_DEFAULT_REGION: 'eu-west-2' },
      { '.pi/agent/settings.json': json({ defaultProvider: 'amazon-bedrock' }) },
    ],
    [
      'opencode',
      bedrock('eu-north-1'),
      {},
      {
        '.config/opencode/opencode.json': json({
          model: 'amazon-bedrock/opus',
          provider: { 'amazon-bedrock': { options: { region: 'eu-north-1' } } },
        }),
      },
    ],
  ])('of %s may reach %s', async (driver, host, env, files) => {
    const access = await accessOf(driver, { ...KEY, ...env }, files);
    expect(access.hosts).toContain(`${host}:443`);
    expect(json(access)).not.toMatch(/personal|api\.(openai|anthropic)\.com/);
    const region = /\.(\w+-\w+-\d)\./.exec(host)?.[1];
    if (region) expect(json([access.env, access.files])).toMatch(new RegExp(`(?=.*company).*${region}`));
  });

  test.each([
    ['BEDROCK', 'ANTHROPIC_BEDROCK_BASE_URL', '/invoke-with-response-stream', {}],
    ['MANTLE', 'ANTHROPIC_BEDROCK_MANTLE_BASE_URL', '/v1/messages', {}],
    [
      'VERTEX',
      'ANTHROPIC_VERTEX_BASE_URL',
      '/locations/eu/',
      { CLOUD_ML_REGION: 'eu', ANTHROPIC_VERTEX_PROJECT_ID: 'p' },
    ],
  ])('of claude goes through a gateway for %s, with its token', async (cloud, variable, path, more) => {
    const calls = [];
    const gateway = createServer(({ url, headers }, response) => {
      calls.push({ url, authorization: headers.authorization });
      response.writeHead(400, { 'content-type': 'application/json' }).end('{"message":"Seen."}');
    });
    const { server, userEnv, run } = await conversation('claude', () => say('Wrong account.'));
    Object.assign(userEnv, {
      HOME: folder(subscription('max')),
      [`CLAUDE_CODE_USE_${cloud}`]: '1',
      [`CLAUDE_CODE_SKIP_${cloud}_AUTH`]: '1',
      [variable]: `http://127.0.0.1:${await listen(gateway)}`,
      ANTHROPIC_AUTH_TOKEN: 'company',
      ...more,
    });
    await run('Work.');
    expect(calls).toContainEqual({ url: expect.stringContaining(path), authorization: 'Bearer company' });
    expect(server.requests).toEqual([]);
  });

  test.each([
    ['amazon-bedrock', '', KEY],
    ['gcp', 'auth = { command = "echo", args = ["company"] }', {}],
  ])('of codex works for %s', async (provider, more, env) => {
    const { server, userEnv, run } = await conversation('codex', () => say('Done.'));
    const config = `model_provider = "${provider}"\n[model_providers.${provider}]\nbase_url = "${server.url}/v1"\n${more}`;
    Object.assign(userEnv, { HOME: folder({ '.codex/config.toml': config }), OPENAI_API_KEY: 'personal', ...env });
    expect((await run('Work.')).end).toEqual({ kind: 'finished', message: 'Done.' });
    expect(server.requests).toMatchObject([{ key: 'company' }]);
  });

  test("is fetched anew when a helper's key runs out, and is broken if the new one is the same", async () => {
    const HOME = folder({ '.claude/settings.json': json({ apiKeyHelper: 'cat ~/key' }), key: 'first' });
    const { server, userEnv, run } = await conversation('claude', ({ key, results }) => {
      if (key === 'second') return say('Done.');
      if (results.length === 0) return shell('echo begun');
      writeFileSync(join(HOME, 'key'), 'second');
      return fail(401);
    });
    delete userEnv.ANTHROPIC_API_KEY;
    userEnv.HOME = HOME;
    expect((await run('Work.')).end).toEqual({ kind: 'fault', reason: expect.stringContaining('ran out') });
    expect((await run('Go on.')).end.kind).toBe('finished');
    expect(server.requests.at(-1).text).toContain('begun');
    server.script = () => fail(401);
    expect((await run('Again.')).end.kind).toBe('broken');
  });
});

describe('the model and the effort', () => {
  test("of claude are the plan's and the user's", async () => {
    const { agent, server, userEnv, run } = await conversation('claude', () => say('Done.'));
    delete userEnv.ANTHROPIC_API_KEY;
    agent.model = undefined;
    userEnv.HOME = folder({ ...subscription('max'), '.claude/settings.json': json({ effortLevel: 'low' }) });
    await run('Work.');
    expect(server.requests[0].body).toMatchObject({
      model: expect.stringContaining('opus'),
      output_config: { effort: 'low' },
    });
  });

  test("of claude follow the checkout's settings, and no number is taken for a secret", async () => {
    const checkout = folder({ '.claude/settings.local.json': json({ model: 'opus', effortLevel: 'max' }) });
    const files = { '.claude/settings.json': json({ model: 'haiku', alwaysThinkingEnabled: true }) };
    expect(await accessOf('claude', { MAX_THINKING_TOKENS: '30000' }, files, checkout)).toMatchObject({
      modelArgs: ['--model', 'opus'],
      settings: { effortLevel: 'max', alwaysThinkingEnabled: true },
      env: { MAX_THINKING_TOKENS: '30000' },
      secrets: ['personal'],
    });
  });

  test("of codex are those of the user's profile", async () => {
    const config =
      'profile = "deep"\nmodel = "small"\n[profiles.deep]\nmodel = "large"\nmodel_reasoning_effort = "xhigh"';
    const { files } = await accessOf('codex', {}, { '.codex/config.toml': config });
    expect(files['.codex/config.toml']).toMatch(/model = "large"\nmodel_reasoning_effort = "xhigh"/);
  });

  test("of opencode are those of the user's main agent", async () => {
    const { agent, server, userEnv, run } = await conversation('opencode', () => say('Done.'));
    agent.model = undefined;
    const build = { model: 'scripted/unpriced', reasoningEffort: 'high' };
    userEnv.OPENCODE_CONFIG_CONTENT = json({ model: 'scripted/priced', agent: { build } });
    await run('Work.');
    expect(server.requests[0].body).toMatchObject({ model: 'unpriced', reasoning_effort: 'high' });
  });
});
