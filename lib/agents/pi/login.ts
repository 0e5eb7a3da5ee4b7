import { existsSync } from 'node:fs';
import { join } from 'node:path';
import * as z from 'zod';
import { pick } from '../../sandbox/variables.ts';
import type { AgentOptions } from '../driver.ts';
import { type Access, hostsFor, type Login, optionIn, secretsIn } from '../logins/access.ts';
import { chooseProvider, familyReached, providerOf, type Providers } from '../logins/providers.ts';
import { sandboxCopy, type StoredLogin, storedLogins } from '../logins/stored.ts';
import { inHome, mapStrings, readUserFile } from '../logins/user-files.ts';
import { ConfigValues, keySource } from './config-values.ts';
import { knownProviders } from './providers.ts';

const providerConfig = z.looseObject({
  baseUrl: z.string().optional(),
  apiKey: z.string().optional(),
  headers: z.record(z.string(), z.string()).optional(),
  models: z.array(z.looseObject({ id: z.string(), baseUrl: z.string().optional() })).optional(),
});

const modelsFile = z.object({ providers: z.record(z.string(), providerConfig).default({}) });
const settingsFile = z.object({
  defaultProvider: z.string().optional(),
  defaultModel: z.string().optional(),
  defaultThinkingLevel: z.string().optional(),
  modelThinkingLevels: z.unknown().optional(),
  thinkingBudgets: z.unknown().optional(),
});

/** The variables that a stored login may bring for its provider. */
const loginVariables = z.record(z.string(), z.string()).catch({});

const SETTINGS = {
  steeringMode: 'all',
  // An error must come as an HTTP response, and the provider's library must not silently wait for a long Retry-After.
  transport: 'sse',
  retry: { baseDelayMs: 1000, provider: { maxRetries: 0 } },
  // Otherwise pi leaves out the repository's skills and settings. `--no-extensions` keeps its code off.
  defaultProjectTrust: 'always',
  // These calls are paid for, and no event reports them.
  cacheWarming: 'off',
};

interface PiSettings {
  folder: string;
  settings: z.infer<typeof settingsFile>;
  configured: Record<string, z.infer<typeof providerConfig>>;
  stored: Record<string, StoredLogin>;
  known: Providers;
}

async function readSettings(env: NodeJS.ProcessEnv): Promise<PiSettings> {
  const folder = env.PI_CODING_AGENT_DIR?.replace(/^~(?=\/|$)/, () => inHome(env, '')) || inHome(env, '.pi/agent');
  return {
    folder,
    settings: await readUserFile(join(folder, 'settings.json'), settingsFile),
    configured: (await readUserFile(join(folder, 'models.json'), modelsFile)).providers,
    stored: await readUserFile(join(folder, 'auth.json'), storedLogins),
    known: knownProviders(env),
  };
}

function loginsIn({ folder, settings, configured, stored, known }: PiSettings, env: NodeJS.ProcessEnv): Login[] {
  const { defaultProvider, defaultModel } = settings;
  const ids = new Set([defaultProvider ?? [], Object.keys(stored), Object.keys(configured), [...known.keys()]].flat());
  return [...ids].flatMap((provider) => {
    const { apiKey, models } = configured[provider] ?? {};
    const source =
      (stored[provider] && join(folder, 'auth.json')) ??
      known.get(provider)?.keys.find((key) => env[key]) ??
      (apiKey && keySource(apiKey, join(folder, 'models.json'), env));
    const name = (provider === defaultProvider ? defaultModel : undefined) ?? models?.[0]?.id;
    const model = name && `${provider}/${name}`;
    return source ? [{ provider, model, source, family: familyReached(known.get(provider), model) }] : [];
  });
}

export async function findLogins(env: NodeJS.ProcessEnv): Promise<Login[]> {
  return loginsIn(await readSettings(env), env);
}

export async function resolveAccess(agent: AgentOptions, env: NodeJS.ProcessEnv): Promise<Access> {
  const setup = await readSettings(env);
  const named = optionIn(agent.args, '--model') ?? agent.model;
  const wanted = optionIn(agent.args, '--provider') ?? providerOf(named);
  const { defaultProvider, defaultModel = '', ...thinking } = setup.settings;
  const usual = defaultProvider && `${defaultProvider}/${defaultModel}`;
  const criteria = { named: wanted, family: agent.family, usual };
  const { provider, login } = chooseProvider('pi', loginsIn(setup, env), criteria);
  const model = named ?? login?.model;

  const [stored, own] = [setup.stored[provider], setup.configured[provider]];
  const providerEnv = { ...env, ...loginVariables.parse(stored?.env) };
  const known = knownProviders(providerEnv).get(provider);
  const values = new ConfigValues(providerEnv);
  const config = own && { ...own, ...(await mapStrings({ apiKey: own.apiKey, headers: own.headers }, values.fill)) };
  const filled = stored && { ...stored, key: stored.key && (await values.fill(stored.key)) };
  const { copy, subscription } = filled ? sandboxCopy(provider, filled, join(setup.folder, 'auth.json')) : {};
  const keys = pick(env, stored ? [] : (known?.keys ?? []));
  const ofModel = config?.models?.find(({ id }) => model === id || model === `${provider}/${id}`);
  // The models that pi has learnt of since its release. It would give one of those the price and limits of another.
  const catalogue = [join(setup.folder, 'models-store.json')].filter(existsSync);
  return {
    // With no model, pi takes its default for the one provider that it has a login for.
    modelArgs: model ? ['--provider', provider, '--model', model] : [],
    source: login?.source,
    env: { ...keys, ...known?.settings, ...values.env },
    files: {
      '.pi/agent/settings.json': JSON.stringify({ ...SETTINGS, ...thinking }),
      '.pi/agent/models.json': JSON.stringify({ providers: { [provider]: config } }),
      '.pi/agent/auth.json': JSON.stringify({ [provider]: copy }),
    },
    read: catalogue,
    hosts: hostsFor(
      [known?.settings?.AZURE_OPENAI_BASE_URL ?? ofModel?.baseUrl ?? config?.baseUrl],
      known?.hosts ?? [],
    ),
    secrets: secretsIn([keys, copy, { apiKey: config?.apiKey }, config?.headers]).flatMap(values.sentFor),
    subscription,
  };
}
