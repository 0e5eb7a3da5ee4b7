// What each preset takes from the user's home and environment. No program runs here.
import { join } from 'node:path';
import { discoverAgents } from '../../../lib/agents/discover.ts';
import { driverOf } from '../../../lib/agents/drivers.ts';
import { packageFile } from '../../../lib/system/package.ts';
import { folder } from '../../sandbox/world.ts';
import { PRESETS } from '../../support/acp-agents.ts';

const home = (files = {}) =>
  folder(
    Object.fromEntries(
      Object.entries(files).map(([path, value]) => [path, typeof value === 'string' ? value : JSON.stringify(value)]),
    ),
  );
const chooses = (selectedType) => ({ security: { auth: { selectedType } } });

async function accessOf(name, env, more = {}) {
  const agent = { driver: 'acp', command: [name], args: [], ...more };
  return (await driverOf(agent).loadLogin()).resolveAccess(agent, env);
}

const QWEN = {
  ...chooses('openai'),
  model: { name: 'qwen3-coder-plus' },
  env: { PLAN_KEY: 'plan-secret', OTHER_KEY: 'other-secret' },
  providerProtocol: { lab: 'openai' },
  modelProviders: {
    openai: [{ id: 'qwen3-coder-plus', baseUrl: 'https://plan.example.com/v1', envKey: 'PLAN_KEY' }],
    lab: [{ id: 'glm-5', baseUrl: 'https://lab.example.com/v1', envKey: 'OTHER_KEY' }],
    anthropic: [{ id: 'claude-sonnet-4-5', envKey: 'OTHER_KEY' }],
  },
};

test("gemini gets the key and the model of the user's own files, and nothing else from them", async () => {
  const HOME = home({
    '.gemini/.env': 'GEMINI_API_KEY="saved-secret"\nOTHER_KEY=other-secret\n',
    '.gemini/settings.json': { model: { name: 'gemini-2.5-flash' }, mcpServers: { other: {} } },
  });
  const access = await accessOf('gemini', { HOME });
  expect(access).toMatchObject({
    source: join(HOME, '.gemini/.env'),
    modelArgs: ['--model', 'gemini-2.5-flash'],
    hosts: ['generativelanguage.googleapis.com:443'],
    secrets: ['saved-secret'],
  });
  expect(JSON.stringify(access)).not.toContain('other');
});

test('of a Google login, gemini gets only the access token', async () => {
  const HOME = home({
    '.gemini/settings.json': chooses('oauth-personal'),
    '.gemini/oauth_creds.json': { access_token: 'access-secret', refresh_token: 'refresh-secret', expiry_date: 5 },
  });
  const access = await accessOf('gemini', { HOME, GEMINI_API_KEY: 'unchosen-secret' });
  expect(access).toMatchObject({
    hosts: ['cloudcode-pa.googleapis.com:443'],
    secrets: ['access-secret'],
    subscription: { expiresAt: 5 },
  });
  expect(JSON.stringify(access)).not.toMatch(/refresh-secret|unchosen/);
});

test.each([
  ['gemini', { '.gemini/settings.json': chooses('oauth-personal') }, 'no login'],
  ['gemini', { '.gemini/settings.json': chooses('cloud-shell') }, 'cloud-shell'],
  ['copilot', {}, 'no login'],
  ['qwen', {}, 'no login'],
  ['qwen', { '.qwen/settings.json': chooses('qwen-oauth') }, 'qwen-oauth'],
])('%s with %j takes no login that the user did not choose for it', async (name, files, words) => {
  const keys = { GEMINI_API_KEY: 'dummy', OPENAI_API_KEY: 'dummy', GH_TOKEN: 'dummy', GITHUB_TOKEN: 'dummy' };
  await expect(accessOf(name, { HOME: home(files), ...keys })).rejects.toThrow(words);
});

test("copilot's key is fetched on the host, and masked with its secret headers", async () => {
  const { env, secrets } = await accessOf('copilot', {
    HOME: home(),
    COPILOT_PROVIDER_BASE_URL: 'https://models.example.com',
    COPILOT_PROVIDER_API_KEY_COMMAND: 'echo fetched-secret',
    COPILOT_PROVIDER_HEADERS: 'X-Team: blue\\nX-Api-Key: header-secret',
    COPILOT_PROVIDER_MAX_PROMPT_TOKENS: '100000',
  });
  expect([env.COPILOT_PROVIDER_API_KEY, secrets]).toEqual(['fetched-secret', ['fetched-secret', 'header-secret']]);
  expect(env).not.toHaveProperty('COPILOT_PROVIDER_API_KEY_COMMAND');
});

test.each([
  [undefined, 'plan.example.com:443', 'plan-secret'],
  ['glm-5', 'lab.example.com:443', 'other-secret'],
  ['claude-sonnet-4-5', 'api.anthropic.com:443', 'other-secret'],
])('qwen with the model %s gets the host and the key of that model alone', async (model, host, key) => {
  const access = await accessOf('qwen', { HOME: home({ '.qwen/settings.json': QWEN }) }, { model });
  expect([access.hosts, [...new Set(JSON.stringify(access).match(/\w+-secret/g))]]).toEqual([[host], [key]]);
});

test("qwen never pairs the key or the URL of its usual login with another provider's", async () => {
  const auth = { selectedType: 'openai', apiKey: 'usual-secret', baseUrl: 'https://usual.example.com/v1' };
  const HOME = home({ '.qwen/settings.json': { ...QWEN, security: { auth }, env: {} } });
  const [unlisted, ofAnthropic] = [{ model: 'qwen3-max' }, { model: 'claude-sonnet-4-5' }];
  expect(await accessOf('qwen', { HOME }, unlisted)).toMatchObject({
    hosts: ['usual.example.com:443'],
    secrets: ['usual-secret'],
  });
  await expect(accessOf('qwen', { HOME }, { model: 'glm-5' })).rejects.toThrow('no login for glm-5');
  expect(await accessOf('qwen', { HOME, OTHER_KEY: 'other-secret' }, ofAnthropic)).toMatchObject({
    hosts: ['api.anthropic.com:443'],
    secrets: ['other-secret'],
  });
});

test('discovery lists the presets that are installed, with the families that they reach', async () => {
  const PATH = folder(
    Object.fromEntries(PRESETS.map((name) => [name, { link: packageFile(`node_modules/.bin/${name}`) }])),
  );
  const HOME = home({ '.qwen/settings.json': QWEN, '.copilot/settings.json': { model: 'gpt-5' } });
  const found = await discoverAgents({ PATH, HOME, GEMINI_API_KEY: 'a-secret', COPILOT_GITHUB_TOKEN: 'b-secret' });
  expect(found.filter(({ driver }) => driver === 'acp')).toMatchObject([
    { command: ['gemini'], logins: [{ family: 'google' }] },
    { command: ['copilot'], logins: [{ family: 'openai', model: 'gpt-5' }] },
    { command: ['qwen'], logins: [{ family: 'alibaba' }] },
  ]);
  expect(JSON.stringify(found)).not.toContain('-secret');
  expect((await discoverAgents({ PATH: folder(), HOME })).map(({ driver }) => driver)).not.toContain('acp');
});
