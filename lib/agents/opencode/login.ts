import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import * as z from 'zod';
import { FleetError } from '../../errors.ts';
import { pick } from '../../sandbox/variables.ts';
import type { AgentOptions } from '../driver.ts';
import { type Access, hostsFor, type Login, optionIn, secretsIn } from '../logins/access.ts';
import { chooseProvider, familyReached, providerOf } from '../logins/providers.ts';
import { sandboxCopy, type StoredLogin, storedLogins } from '../logins/stored.ts';
import { inHome, mapStrings, parseUserText, readUserFile } from '../logins/user-files.ts';
import { knownProviders } from './providers.ts';

const providerConfig = z.looseObject({
  api: z.string().optional(),
  env: z.array(z.string()).optional(),
  options: z
    .looseObject({ baseURL: z.string(), endpoint: z.string(), apiKey: z.string(), region: z.string() })
    .partial()
    .optional(),
  models: z.record(z.string(), z.unknown()).optional(),
});
type OpencodeProvider = z.infer<typeof providerConfig>;

/** What tunes the model of opencode's main agent. */
const tuning = z
  .object({ variant: z.string(), reasoningEffort: z.string(), thinking: z.unknown(), options: z.unknown() })
  .partial();

const config = z.object({
  model: z.string().optional(),
  agent: z.object({ build: tuning.extend({ model: z.string().optional() }).optional() }).optional(),
  provider: z.record(z.string(), providerConfig).default({}),
});
const recents = z.object({ recent: z.array(z.object({ providerID: z.string(), modelID: z.string() })).default([]) });
/** opencode's own copy of its list of providers. */
const catalogue = z.record(z.string(), z.object({ env: z.array(z.string()).default([]), api: z.string().optional() }));

const INLINE_CONFIG = 'OPENCODE_CONFIG_CONTENT';
const BASE_URLS: Record<string, string> = { anthropic: 'ANTHROPIC_BASE_URL', openai: 'OPENAI_BASE_URL' };

interface OpencodeSettings {
  /** The models that the user chose or used, best first. */
  models: string[];
  /** The model that the user's config names. */
  usual?: string;
  tuning: z.infer<typeof tuning>;
  /** What each config file says of providers. The last one wins. */
  layers: { file: string; provider: Record<string, OpencodeProvider> }[];
  stored: Record<string, StoredLogin>;
  authFile: string;
}

function folder(env: NodeJS.ProcessEnv, variable: string, standard: string): string {
  return join(env[variable] || inHome(env, standard), 'opencode');
}

async function readSettings(env: NodeJS.ProcessEnv): Promise<OpencodeSettings> {
  const names = ['config.json', 'opencode.json', 'opencode.jsonc'];
  const within = (path?: string): string[] => (path ? names.map((name) => join(path, name)) : []);
  const files = [
    ...within(folder(env, 'XDG_CONFIG_HOME', '.config')),
    env.OPENCODE_CONFIG,
    ...within(env.OPENCODE_CONFIG_DIR),
  ];
  const read = files
    .flatMap((file) => file || [])
    .map(async (file) => ({ file, ...(await readUserFile(file, config)) }));
  const layers = await Promise.all(read);
  layers.push({ file: INLINE_CONFIG, ...parseUserText(INLINE_CONFIG, env[INLINE_CONFIG] ?? '', config) });
  const { recent } = await readUserFile(join(folder(env, 'XDG_STATE_HOME', '.local/state'), 'model.json'), recents);
  const chosen = [...layers.map(({ model }) => model), ...layers.map(({ agent }) => agent?.build?.model)]
    .filter((model) => model !== undefined)
    .reverse();
  const models = [
    ...chosen,
    ...recent.map(({ providerID, modelID }) => `${providerID}/${modelID}`),
    ...layers.flatMap(({ provider }) =>
      Object.entries(provider).flatMap(([id, { models = {} }]) => Object.keys(models).map((name) => `${id}/${name}`)),
    ),
  ];
  const authFile = join(folder(env, 'XDG_DATA_HOME', '.local/share'), 'auth.json');
  return {
    models,
    usual: chosen[0],
    tuning: layers.reduce((all, { agent }) => ({ ...all, ...tuning.parse(agent?.build ?? {}) }), {}),
    layers,
    stored: await readUserFile(authFile, storedLogins),
    authFile,
  };
}

function loginsIn({ models, layers, stored, authFile }: OpencodeSettings, env: NodeJS.ProcessEnv): Login[] {
  const known = knownProviders(env);
  const ids = new Set([...models.flatMap((model) => providerOf(model) ?? []), ...Object.keys(stored), ...known.keys()]);
  return [...ids].flatMap((provider) => {
    const source =
      (stored[provider] && authFile) ??
      known.get(provider)?.keys.find((key) => env[key]) ??
      layers.findLast((layer) => Object.hasOwn(layer.provider, provider))?.file;
    const model = models.find((name) => providerOf(name) === provider);
    return source ? [{ provider, model, source, family: familyReached(known.get(provider), model) }] : [];
  });
}

export async function findLogins(env: NodeJS.ProcessEnv): Promise<Login[]> {
  return loginsIn(await readSettings(env), env);
}

export async function resolveAccess(agent: AgentOptions, env: NodeJS.ProcessEnv): Promise<Access> {
  const setup = await readSettings(env);
  const inArgs = optionIn(agent.args, '-m', '--model');
  const named = inArgs ?? agent.model;
  if (named && !providerOf(named)) {
    throw new FleetError(`opencode needs a model as provider/model, not "${named}".`, 'To list them: opencode models');
  }
  const criteria = { named: providerOf(named), family: agent.family, usual: setup.usual };
  const { provider, login } = chooseProvider('opencode', loginsIn(setup, env), criteria);
  const model = named ?? login?.model;

  const catalogueFile = join(folder(env, 'XDG_CACHE_HOME', '.cache'), 'models.json');
  const listed = (await readUserFile(catalogueFile, catalogue))[provider];
  const settings = await mergedSettings(setup, provider, env);
  const stored = setup.stored[provider];
  const { copy, subscription } = stored ? sandboxCopy(provider, stored, setup.authFile) : {};
  const baseUrl = pick(env, [BASE_URLS[provider] ?? '']);
  const region = settings?.options?.region;
  const known = knownProviders(region ? { ...env, AWS_REGION: region } : env).get(provider);
  const keys = pick(env, stored ? [] : (settings?.env ?? known?.keys ?? listed?.env ?? []));
  const ownHosts = provider === 'openai' && subscription ? ['chatgpt.com'] : known?.hosts;
  const url = settings?.options?.endpoint ?? settings?.options?.baseURL ?? settings?.api ?? Object.values(baseUrl)[0];
  return {
    modelArgs: model && !inArgs ? ['--model', model] : [],
    source: login?.source ?? Object.keys(keys)[0],
    env: {
      ...keys,
      ...baseUrl,
      ...known?.settings,
      ...(listed && { OPENCODE_MODELS_PATH: catalogueFile }),
    },
    files: {
      '.config/opencode/opencode.json': JSON.stringify({
        enabled_providers: [provider],
        provider: { [provider]: settings },
        // Those options are one model's, and another may refuse them.
        agent: { build: !setup.usual || model === setup.usual ? setup.tuning : {} },
      }),
      '.local/share/opencode/auth.json': JSON.stringify({ [provider]: copy }),
    },
    read: listed ? [catalogueFile] : [],
    hosts: hostsFor([url ?? (ownHosts ? undefined : listed?.api)], ownHosts ?? []),
    secrets: secretsIn([keys, copy, settings?.options]),
    subscription,
  };
}

/** The user's variables and files are not in the sandbox, so `{env:NAME}` and `{file:path}` are filled in here. */
async function mergedSettings(
  { layers }: OpencodeSettings,
  id: string,
  env: NodeJS.ProcessEnv,
): Promise<OpencodeProvider | undefined> {
  let merged: OpencodeProvider | undefined;
  for (const { file, provider } of layers) {
    const settings = Object.hasOwn(provider, id) && provider[id];
    if (!settings) continue;
    const filled = await mapStrings(settings, async (text) => {
      const expanded = text.replace(/\{env:([^}]+)\}/g, (_, name: string) => env[name] ?? '');
      const [reference, path] = /\{file:([^}]+)\}/.exec(expanded) ?? [];
      if (!reference || !path) return expanded;
      const target = path.startsWith('~/') ? inHome(env, path.slice(2)) : resolve(dirname(file), path);
      if (!existsSync(target)) throw new FleetError(`${file} refers to ${target}, which does not exist.`);
      const content = (await readFile(target, 'utf8')).trim();
      return expanded.replace(reference, () => content);
    });
    merged = {
      ...merged,
      ...filled,
      options: { ...merged?.options, ...filled.options },
      models: { ...merged?.models, ...filled.models },
    };
  }
  return merged;
}
