import { join } from 'node:path';
import { z } from 'zod';
import { pick } from '../../sandbox/variables.ts';
import type { AgentOptions } from '../driver.ts';
import { type Access, hostsFor, type Login, optionIn, secretsIn } from '../logins/access.ts';
import { chooseProvider, familyReached, providerOf, type Providers } from '../logins/providers.ts';
import { sandboxCopy, type StoredLogin, storedLogins } from '../logins/stored.ts';
import { inHome, keyFrom, mapStrings, readUserFile } from '../logins/user-files.ts';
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
  thinkingBudgets: z.unknown().optional(),
});

/** The provider's library must not silently wait for a long Retry-After, and an error must come as an HTTP response. */
const SETTINGS = { steeringMode: 'all', transport: 'sse', retry: { baseDelayMs: 1000, provider: { maxRetries: 0 } } };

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
      (apiKey && (env[apiKey] ? apiKey : join(folder, 'models.json')));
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
  const { defaultProvider, defaultModel = '', defaultThinkingLevel, thinkingBudgets } = setup.settings;
  const usual = defaultProvider && `${defaultProvider}/${defaultModel}`;
  const criteria = { named: wanted, family: agent.family, usual };
  const { provider, login } = chooseProvider('pi', loginsIn(setup, env), criteria);
  const model = named ?? login?.model;

  // A key may be a command or the name of a variable, and neither would work in the sandbox.
  const fill = async (value: string): Promise<string> =>
    value.startsWith('!') ? keyFrom(['/bin/sh', '-c', value.slice(1)], env) : env[value] || value;
  const known = setup.known.get(provider);
  const [stored, own] = [setup.stored[provider], setup.configured[provider]];
  const config = own && { ...own, ...(await mapStrings({ apiKey: own.apiKey, headers: own.headers }, fill)) };
  const filled = stored && { ...stored, key: stored.key && (await fill(stored.key)) };
  const { copy, subscription } = filled ? sandboxCopy(provider, filled, join(setup.folder, 'auth.json')) : {};
  const keys = pick(env, stored ? [] : (known?.keys ?? []));
  const ofModel = config?.models?.find(({ id }) => model === id || model === `${provider}/${id}`);
  const azureUrl = pick(env, provider === 'azure-openai-responses' ? ['AZURE_OPENAI_BASE_URL'] : []);
  return {
    // With no model, pi takes its default for the one provider that it has a login for.
    modelArgs: model ? ['--provider', provider, '--model', model] : [],
    source: login?.source,
    env: { ...keys, ...azureUrl, ...known?.settings },
    files: {
      '.pi/agent/settings.json': JSON.stringify({ ...SETTINGS, defaultThinkingLevel, thinkingBudgets }),
      '.pi/agent/models.json': JSON.stringify({ providers: { [provider]: config } }),
      '.pi/agent/auth.json': JSON.stringify({ [provider]: copy }),
    },
    hosts: hostsFor([ofModel?.baseUrl ?? config?.baseUrl ?? azureUrl.AZURE_OPENAI_BASE_URL], known?.hosts ?? []),
    secrets: secretsIn([keys, copy, { apiKey: config?.apiKey }, config?.headers]),
    subscription,
  };
}
