import { join } from 'node:path';
import * as z from 'zod';
import { familyOfModel } from '../../../config/model-families.ts';
import { FleetError } from '../../../errors.ts';
import { pick } from '../../../sandbox/variables.ts';
import type { AgentOptions } from '../../driver.ts';
import { type Access, hostsFor, type Login, modelOption, secretsIn, unsupportedLogin } from '../../logins/access.ts';
import { inHome, readUserFile } from '../../logins/user-files.ts';
import { withHomeVariables } from '../home-variables.ts';

const text = z.string().optional();
const generationConfig = z.looseObject({}).optional();
const modelEntry = z.looseObject({ id: z.string(), baseUrl: text, envKey: text, generationConfig });
const settingsFile = z.object({
  security: z.object({ auth: z.object({ selectedType: text, apiKey: text, baseUrl: text }).prefault({}) }).prefault({}),
  model: z.object({ name: text, baseUrl: text, generationConfig }).catch({}),
  modelProviders: z.record(z.string(), z.array(modelEntry).catch([])).default({}),
  providerProtocol: z.record(z.string(), z.string()).default({}),
  env: z.record(z.string(), z.string()).default({}),
});

/** By the API that a provider speaks: the start of its variables' names, and its host, if only one serves it. */
const APIS: Record<string, { prefix: string; url?: string } | undefined> = {
  openai: { prefix: 'OPENAI' },
  anthropic: { prefix: 'ANTHROPIC', url: 'https://api.anthropic.com' },
  gemini: { prefix: 'GEMINI', url: 'https://generativelanguage.googleapis.com' },
};

/** The user's provider for one model. The agent gets no other's key. */
async function accessFor(
  wanted: string | undefined,
  userEnv: NodeJS.ProcessEnv,
): Promise<(Access & { source: string; model: string }) | undefined> {
  const folder = userEnv.QWEN_HOME?.replace(/^~(?=\/|$)/, () => inHome(userEnv, '')) || inHome(userEnv, '.qwen');
  const file = join(folder, 'settings.json');
  const settings = await readUserFile(file, settingsFile);
  const variables = withHomeVariables(userEnv, [join(folder, '.env'), inHome(userEnv, '.env')]);
  const env = { ...settings.env, ...variables.env };
  const { auth } = settings.security;
  // OPENAI_API_KEY alone is some other program's login.
  const usual = auth.selectedType ?? (env.OPENAI_BASE_URL ? 'openai' : undefined);
  const entriesFor = (api: string, model?: string): z.infer<typeof modelEntry>[] =>
    Object.entries(settings.modelProviders).flatMap(([name, entries]) =>
      (settings.providerProtocol[name] ?? name) === api ? entries.filter(({ id }) => id === model) : [],
    );
  const lists = (api: string): boolean => entriesFor(api, wanted).length > 0;
  const selectedType = [usual ?? [], Object.keys(APIS)].flat().find(lists) ?? usual;
  if (!selectedType) return undefined;
  const api = APIS[selectedType];
  if (!api) throw unsupportedLogin('qwen', selectedType);

  const model = wanted ?? settings.model.name ?? (env[`${api.prefix}_MODEL`] || env.QWEN_MODEL);
  const entries = entriesFor(selectedType, model);
  const entry = entries.find(({ baseUrl }) => baseUrl === settings.model.baseUrl) ?? entries[0];
  const envKey = entry?.envKey ?? `${api.prefix}_API_KEY`;
  // The key and the URL in `auth` are one provider's. Neither may be paired with that of another.
  const isOwn = selectedType === usual && (entry?.baseUrl ? entry.baseUrl === auth.baseUrl : !entry?.envKey);
  const own = isOwn ? auth : {};
  const keys = pick({ [envKey]: own.apiKey, ...env }, [envKey]);
  const baseUrl = entry?.baseUrl ?? (env[`${api.prefix}_BASE_URL`] || own.baseUrl || api.url);
  if (!model || !keys[envKey] || !baseUrl) return undefined;
  // With retries it waits out a rate limit in silence for ten minutes, which would look like an idle agent.
  const tuning = { ...(entry ?? settings.model).generationConfig, maxRetries: 0 };
  const provider = { ...entry, id: model, baseUrl, envKey, generationConfig: tuning };
  return {
    model,
    modelArgs: [],
    source: variables.env[envKey] ? variables.sourceOf(envKey) : file,
    env: keys,
    settings: {
      security: { auth: { selectedType } },
      model: { name: model },
      modelProviders: { [selectedType]: [provider] },
    },
    hosts: hostsFor([baseUrl], []),
    secrets: [...Object.values(keys), ...secretsIn(tuning)],
  };
}

export async function findLogins(userEnv: NodeJS.ProcessEnv): Promise<Login[]> {
  const found = await accessFor(undefined, userEnv);
  return found
    ? [{ provider: 'qwen', source: found.source, model: found.model, family: familyOfModel(found.model) }]
    : [];
}

export async function resolveAccess(agent: AgentOptions, userEnv: NodeJS.ProcessEnv): Promise<Access> {
  const wanted = modelOption(agent) ?? agent.model;
  const access = await accessFor(wanted, userEnv);
  if (!access) throw new FleetError(`qwen has no login for ${wanted ?? 'its model'}.`);
  return access;
}
