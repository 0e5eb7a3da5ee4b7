import { join } from 'node:path';
import { stringify } from 'smol-toml';
import { z } from 'zod';
import type { AgentConfig } from '../../../lib/core/config.ts';
import { FleetError } from '../../../lib/core/errors.ts';
import { familyOf } from '../../../lib/core/families.ts';
import { inJson } from '../reading.ts';
import { type Access, hostsFor, type Login, pick, secretsIn } from './access.ts';
import { inHome, keyFrom, readUserFile } from './user-files.ts';

const providerConfig = z.looseObject({
  base_url: z.string().optional(),
  env_key: z.string().optional(),
  env_http_headers: z.record(z.string(), z.string()).optional(),
  requires_openai_auth: z.boolean().optional(),
  auth: z.object({ command: z.string(), args: z.array(z.string()).default([]) }).optional(),
});

/** What chooses and tunes the model. The user's MCP servers, hooks and trusted folders stay behind. */
const configFile = z.object({
  model: z.string().optional(),
  model_provider: z.string().optional(),
  model_reasoning_effort: z.string().optional(),
  model_context_window: z.number().optional(),
  openai_base_url: z.string().optional(),
  chatgpt_base_url: z.string().optional(),
  model_providers: z.record(z.string(), providerConfig).default({}),
});

const authFile = z.object({
  auth_mode: z.string().nullish(),
  OPENAI_API_KEY: z.string().nullish(),
  tokens: z.object({ access_token: z.string(), account_id: z.string().nullish() }).nullish(),
});

const SETTINGS = {
  cli_auth_credentials_store: 'ephemeral',
  check_for_update_on_startup: false,
  analytics: { enabled: false },
  features: { plugins: false, apps: false, hooks: false, unbounded_connection_retries: false },
  // A login shell would reset the PATH that holds the user's toolchains.
  allow_login_shell: false,
  // These two are meant for Codex alone.
  shell_environment_policy: { exclude: ['RUST_LOG', 'LOG_FORMAT'] },
};

const LOCAL_PROVIDERS: Record<string, string> = { ollama: 'http://localhost:11434', lmstudio: 'http://localhost:1234' };

type Credential = Pick<Access, 'signIn' | 'subscription'> & { source: string };

async function readSetup(
  env: NodeJS.ProcessEnv,
): Promise<{ config: z.infer<typeof configFile>; credential?: Credential }> {
  const folder = env.CODEX_HOME || inHome(env, '.codex');
  const source = join(folder, 'config.toml');
  const config = await readUserFile(source, configFile);
  const { model_provider: id = 'openai', model_providers } = config;
  const { env_key, requires_openai_auth } = model_providers[id] ?? {};
  if (env_key) return { config, credential: env[env_key] ? { source: env_key } : undefined };
  if (id !== 'openai' && !requires_openai_auth) return { config, credential: { source } };
  return { config, credential: await openaiCredential(env, join(folder, 'auth.json')) };
}

async function openaiCredential(env: NodeJS.ProcessEnv, file: string): Promise<Credential | undefined> {
  const key = (source: string, apiKey?: string | null): Credential | undefined =>
    apiKey ? { source, signIn: { type: 'apiKey', apiKey } } : undefined;
  if (env.CODEX_API_KEY) return key('CODEX_API_KEY', env.CODEX_API_KEY);
  const { auth_mode, OPENAI_API_KEY: stored, tokens } = await readUserFile(file, authFile);
  if (!tokens || (stored && auth_mode !== 'chatgpt'))
    return key(file, stored) ?? key('OPENAI_API_KEY', env.OPENAI_API_KEY);
  const token = tokens.access_token;
  const claims = inJson(z.object({ exp: z.number() })).safeParse(
    Buffer.from(token.split('.')[1] ?? '', 'base64url').toString(),
  );
  return {
    source: file,
    signIn: { type: 'chatgptAuthTokens', accessToken: token, chatgptAccountId: tokens.account_id ?? '' },
    subscription: { file, token, expiresAt: (claims.data?.exp ?? Infinity) * 1000 },
  };
}

export async function codexLogins(env: NodeJS.ProcessEnv): Promise<Login[]> {
  const { config, credential } = await readSetup(env);
  const { model, model_provider: provider = 'openai' } = config;
  const family = familyOf({ driver: 'codex', model, args: [] });
  return credential
    ? [{ provider, source: credential.source, family, model: family === 'openai' ? undefined : model }]
    : [];
}

export async function codexAccess(agent: AgentConfig, env: NodeJS.ProcessEnv): Promise<Access> {
  const { config, credential } = await readSetup(env);
  const { model_providers, ...choices } = config;
  const id = choices.model_provider ?? 'openai';
  const { auth, ...provider } = model_providers[id] ?? {};
  if (!credential)
    throw new FleetError(`codex has no login${provider.env_key ? `: ${provider.env_key} is not set` : ''}.`);

  const keys = pick(env, [provider.env_key ?? '', ...Object.values(provider.env_http_headers ?? {})]);
  const fetched = auth && { experimental_bearer_token: await keyFrom([auth.command, ...auth.args], env) };
  // Retries at the level of the stream are announced, and those beneath it are not.
  const custom = id in model_providers && {
    [id]: { request_max_retries: 0, stream_max_retries: 2, ...provider, ...fetched },
  };
  const url = provider.base_url ?? LOCAL_PROVIDERS[id] ?? choices.openai_base_url;
  const forPlan = credential.subscription ? hostsFor([choices.chatgpt_base_url], ['chatgpt.com']) : undefined;
  return {
    ...credential,
    modelArgs: [],
    env: keys,
    files: {
      '.codex/config.toml': stringify({
        ...choices,
        model: agent.model ?? choices.model,
        ...SETTINGS,
        model_providers: { ...custom },
      }),
    },
    hosts: [...new Set([...hostsFor([url], forPlan ? [] : ['api.openai.com']), ...(forPlan ?? [])])],
    secrets: [
      ...Object.values(keys),
      ...secretsIn([credential.signIn, fetched, { ...provider, env_key: undefined, env_http_headers: undefined }]),
    ],
  };
}
