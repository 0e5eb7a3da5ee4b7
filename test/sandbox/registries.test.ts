import { join } from 'node:path';
import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { registrySettings } from '../../lib/sandbox/registries/settings.ts';
import { run } from '../../lib/system/run.ts';
import { type Files, folder } from './world.ts';

const settingsOf = (files: Files, env = {}) => registrySettings({ HOME: folder(files), ...env });

test('a home without settings gives none, and no other variable comes along', async () => {
  const env = {
    ...{ ANTHROPIC_API_KEY: 'k', OPENAI_API_KEY: 'k', CARGO_REGISTRY_TOKEN: 'k', UV_PUBLISH_TOKEN: 'k' },
    ...{ npm_config_prefix: '/usr', npm_config_cache: '/c', npm_config_yes: 'true', npm_config_proxy: 'http://p.test' },
  };
  const settings = await settingsOf({ '.netrc': 'machine a.test password p' }, env);
  expect(settings).toEqual({ env: {}, files: {}, secrets: [], hosts: [] });
});

describe('npm', () => {
  const npmrc = [
    '; a comment',
    'registry = https://npm.test/all/ # ours',
    '@team:registry="https://team.test:8443/"',
    '//npm.test/all/:_authToken=${CI_TOKEN}',
    '//team.test:8443/:_password="c2Vj;cmV0"',
    '//publish.test/:always-auth=true',
    'prefix=/somewhere',
    'https-proxy=http://proxy.test',
    '',
  ].join('\n');

  test('registries and their tokens are taken, paths and proxies are not', async () => {
    const { files, secrets, hosts, env } = await settingsOf({ '.npmrc': npmrc }, { CI_TOKEN: 'tok-1' });
    expect([env, secrets, hosts]).toEqual([{}, ['tok-1', 'c2Vj;cmV0'], ['npm.test', 'team.test:8443']]);
    expect(files['.npmrc']).toContain('//npm.test/all/:_authToken=tok-1\n');
    expect(files['.npmrc']).not.toMatch(/prefix|proxy/);
  });

  test('a file saved on Windows gives the same', async () => {
    const clean = npmrc.replace('; a comment\n', '');
    const windows = `\uFEFF${clean.replaceAll('\n', '\r\n')}`;
    expect(await settingsOf({ '.npmrc': windows })).toEqual(await settingsOf({ '.npmrc': clean }));
  });

  test('npm reads the result, with its certificates and the variables that a shell would drop', async () => {
    const { files, env } = await settingsOf(
      { '.npmrc': `${npmrc}cafile=~/ca.pem`, 'ca.pem': 'PEM' },
      { NPM_CONFIG_STRICT_SSL: 'false', 'npm_config_@other:registry': 'https://other.test/' },
    );
    const HOME = folder(files);
    const keys = ['registry', '@team:registry', '@other:registry', 'strict-ssl', 'cafile'];
    const { stdout } = await run('npm', ['config', 'get', ...keys], {
      cwd: folder(),
      env: { ...env, HOME, PATH: process.env.PATH, npm_config_update_notifier: 'false' },
    });
    expect(stdout.trim().split('\n')).toEqual([
      'registry=https://npm.test/all/',
      '@team:registry=https://team.test:8443/',
      '@other:registry=https://other.test/',
      'strict-ssl=false',
      `cafile=${join(HOME, '.config/certificates/npm.pem')}`,
    ]);
    expect(files['.config/certificates/npm.pem']).toBe('PEM');
  });

  test('a local registry is a host only on a port that can be forwarded', async () => {
    const { hosts } = await settingsOf({ '.npmrc': 'registry=http://localhost:4873\n@a:registry=http://localhost/' });
    expect(hosts).toEqual(['localhost:4873']);
  });
});

test('both Yarns', async () => {
  const berry = 'yarnPath: /y\nnpmScopes:\n  a:\n    npmRegistryServer: https://berry.test\n    npmAuthToken: 0123\n';
  const { files, secrets, hosts } = await settingsOf(
    {
      '.yarnrc': 'registry "https://classic.test"\nlastUpdateCheck 1\n',
      '.yarnrc.yml': `${berry}npmAuthIdent: "\${LOGIN:-me:pw}"`,
    },
    { YARN_NPM_ALWAYS_AUTH: '1' },
  );
  expect(files['.yarnrc']).toBe('registry "https://classic.test"\n');
  expect(parseYaml(files['.yarnrc.yml']!)).toEqual({
    npmScopes: { a: { npmRegistryServer: 'https://berry.test', npmAuthToken: '0123' } },
    npmAuthIdent: 'me:pw',
  });
  expect([secrets, hosts]).toEqual([
    ['0123', 'me:pw'],
    ['classic.test', 'berry.test'],
  ]);
});

test('pip and uv, with only their entries of .netrc', async () => {
  const { files, env, secrets, hosts } = await settingsOf(
    {
      '.pip/pip.conf': '[global]\nindex-url = https://old.test\ncache-dir = /c\n[search]\ntimeout = 1',
      '.config/pip/pip.conf':
        '[global]\nindex_url: https://me:p%40ss@pip.test/simple\n[install]\nextra-index-url =\n  https://a.test\n# no\n  https://b.test\n',
      '.config/uv/uv.toml': 'cache-dir = "/c"\n[[index]]\nurl = "https://uv-token@uv.test/simple"',
      '.netrc':
        'machine a.test\n login me\n password netrc-pw\nmachine model.test login me password k\ndefault password d',
    },
    { UV_INDEX_CORP_PASSWORD: 'uv-pw' },
  );
  expect(files['.config/pip/pip.conf']).toBe(
    '[global]\nindex-url = https://me:p%40ss@pip.test/simple\nextra-index-url = https://a.test https://b.test\n',
  );
  expect(parseToml(files['.config/uv/uv.toml']!)).toEqual({ index: [{ url: 'https://uv-token@uv.test/simple' }] });
  expect(files['.netrc']).toBe('machine a.test\n login me\n password netrc-pw\n');
  expect(env).toEqual({ UV_INDEX_CORP_PASSWORD: 'uv-pw' });
  expect(secrets).toEqual(['p%40ss', 'p@ss', 'uv-token', 'uv-pw', 'netrc-pw']);
  expect(hosts).toEqual(['pip.test', 'a.test', 'b.test', 'uv.test']);
});

test('Cargo, without the token for publishing', async () => {
  const CARGO_HOME = folder({
    'config.toml': '[build]\ntarget-dir = "/t"\n[registries.corp]\nindex = "sparse+https://cargo.test/index/"',
    'credentials.toml': '[registry]\ntoken = "publish"\n[registries.corp]\ntoken = "Bearer corp-token"',
  });
  const { files, secrets, hosts } = await settingsOf({}, { CARGO_HOME });
  expect(Object.keys(files)).toEqual(['.cargo/config.toml', '.cargo/credentials.toml']);
  expect(JSON.stringify(files)).not.toMatch(/publish|target-dir/);
  expect([secrets, hosts]).toEqual([['Bearer corp-token', 'corp-token'], ['cargo.test']]);
});

test('Go, where a variable outranks what was saved', async () => {
  const { env, hosts } = await settingsOf(
    { '.config/go/env': 'GOPROXY=https://saved.test\nGOPRIVATE=corp.test/*\nGOBIN=/b\n' },
    { GOPROXY: 'https://one.test|https://two.test,direct' },
  );
  expect(env).toEqual({ GOPRIVATE: 'corp.test/*', GOPROXY: 'https://one.test|https://two.test,direct' });
  expect(hosts).toEqual(['one.test', 'two.test']);
});

test.each([
  ['.cargo/credentials.toml', '[registries.a]\ntoken = "hush'],
  ['.yarnrc.yml', 'npmAuthToken: "hush'],
])('a broken %s is named, and not quoted', async (name, text) => {
  const failure = await settingsOf({ [name]: text }).catch((error) => error);
  expect(failure).toMatchObject({ name: 'FleetError', message: expect.stringContaining(name) });
  expect(failure.message).not.toContain('hush');
});
