// npm, pnpm, Bun and both Yarns.
import { join } from 'node:path';
import { parse, stringify } from 'yaml';
import { pickLike } from '../variables.ts';
import { type Collector, pickKeys } from './collector.ts';

// Not every `npm_config_*` variable: `npm run` and `npx` export their own prefix, cache and flags that way.
const NPM_KEYS = [
  ...['(@.+:)?registry', '//.+:(_authToken|_auth|_password|username|email|always-auth)', '_auth(Token)?'],
  ...['always-auth', 'ca(\\[\\])?', 'cafile', 'strict-ssl', 'fetch-.+', 'network-timeout', 'maxsockets'],
  ...['replace-registry-host', 'omit-lockfile-registry-resolved', 'legacy-peer-deps', 'ignore-scripts'],
  ...['min(imum)?-release-age', 'nodedir', 'disturl', '.+[-_]mirror'],
];
const NPM_KEY = new RegExp(`^(${NPM_KEYS.join('|')})$`, 'i');
const BERRY_KEY = /^(npm(Registry|Registries|Scopes|Auth|Always)|enableStrictSsl|unsafeHttpWhitelist|httpsCaFilePath)/;

export async function npmSettings(collector: Collector): Promise<void> {
  await npmrc(collector);
  await classicYarnrc(collector);
  await berryYarnrc(collector);
  // The first two are what a project's own .npmrc refers to, by convention.
  collector.copyVariables(/^(NPM_TOKEN|NODE_AUTH_TOKEN|BUN_CONFIG_(REGISTRY|TOKEN))$/);
  collector.copyVariables(
    /^(YARN_(REGISTRY|NPM_(REGISTRY_SERVER|AUTH_\w+|ALWAYS_AUTH))|COREPACK_(NPM_\w+|INTEGRITY_KEYS))$/,
  );
}

async function npmrc(collector: Collector): Promise<void> {
  const { userEnv, home, configHome } = collector;
  const own = userEnv.npm_config_userconfig || userEnv.NPM_CONFIG_USERCONFIG || join(home, '.npmrc');
  const text = `${await collector.read(join(configHome, 'pnpm/rc'))}\n${await collector.read(own)}`;
  const settings: [string, string][] = [];
  for (const [, key = '', value = ''] of text.matchAll(/^[ \t]*([^\s#;=]+)[ \t]*=(.*)$/gm)) {
    if (NPM_KEY.test(key)) settings.push([collector.expand(key), collector.expand(unquoted(value.trim()))]);
  }
  for (const [name, value] of Object.entries(pickLike(userEnv, /^npm_config_/i))) {
    const rest = name.slice('npm_config_'.length);
    const key = rest.startsWith('//') ? rest : rest.replace(/(?!^)_/g, '-').toLowerCase();
    if (!NPM_KEY.test(key)) continue;
    // A variable overrides the project's .npmrc, so it stays one where it can. Shells drop names such as `@scope:…`.
    if (/^\w+$/.test(name) && key !== 'cafile') collector.setVariable(name, value);
    else settings.push([key, value]);
  }
  for (const setting of settings) {
    if (setting[0] === 'cafile') setting[1] = `~/${await collector.copyCertificates(setting[1], 'npm')}`;
  }
  const lines = settings.map(([key, value]) => `${key}=${/[\s#;"']/.test(value) ? JSON.stringify(value) : value}\n`);
  collector.setFile('.npmrc', lines.join(''), Object.fromEntries(settings));
}

function unquoted(value: string): string {
  const [, , quoted] = /^(["'])(.*)\1$/.exec(value) ?? [];
  return quoted?.replaceAll('\\n', '\n') ?? value.replace(/\s*[#;].*/, '');
}

async function classicYarnrc(collector: Collector): Promise<void> {
  const text = await collector.read(join(collector.home, '.yarnrc'));
  const settings = [...text.matchAll(/^"?([^\s"#]+)"? +(.+)$/gm)]
    .map(([line, key = '', value = '']) => ({ line, key, value: unquoted(value.trim()) }))
    .filter(({ key }) => NPM_KEY.test(key) && key !== 'cafile');
  const kept = settings.map(({ line }) => `${line}\n`).join('');
  collector.setFile('.yarnrc', kept, Object.fromEntries(settings.map(({ key, value }) => [key, value])));
}

async function berryYarnrc(collector: Collector): Promise<void> {
  // Every value is read as text, as Yarn does: a token may look like a number.
  const read = (text: string): unknown =>
    parse(text, (_, value) => (typeof value === 'string' ? collector.expand(value) : value), {
      schema: 'failsafe',
      logLevel: 'error',
    });
  const settings = pickKeys(await collector.readTable(join(collector.home, '.yarnrc.yml'), read), BERRY_KEY);
  if (typeof settings.httpsCaFilePath === 'string') {
    settings.httpsCaFilePath = await collector.copyCertificates(settings.httpsCaFilePath, 'yarn');
  }
  collector.setFile('.yarnrc.yml', stringify(settings), settings);
}
