import { join } from 'node:path';
import { stringify } from 'smol-toml';
import * as z from 'zod';
import { FleetError } from '../../errors.ts';
import type { AgentOptions } from '../driver.ts';
import { type Access, hostsFor, type Login, secretsIn, singleLogin, unsupportedLogin } from '../logins/access.ts';
import { inHome, keyFrom, parseUserText, readUserFile } from '../logins/user-files.ts';
import { inJson } from '../program/event-parsing.ts';
import { loginInKeychain } from './keychain.ts';
import { isBedrock, providerAccess, providerConfig } from './providers.ts';

/** What chooses and tunes the model. The user's MCP servers, hooks and trusted folders are not passed on. */
const choices = z
  .object({
    model: z.string(),
    model_provider: z.string(),
    model_reasoning_effort: z.string(),
    model_reasoning_summary: z.string(),
    model_verbosity: z.string(),
    model_context_window: z.number(),
    model_auto_compact_token_limit: z.number(),
    service_tier: z.string(),
    project_doc_max_bytes: z.number(),
    project_doc_fallback_filenames: z.array(z.string()),
    openai_base_url: z.string(),
    chatgpt_base_url: z.string(),
  })
  .partial();

const configFile = choices.extend({
  profile: z.string().optional(),
  profiles: z.record(z.string(), choices).default({}),
  model_providers: z.record(z.string(), providerConfig).default({}),
  cli_auth_credentials_store: z.string().optional(),
  forced_login_method: z.string().optional(),
});
type ConfigFile = z.infer<typeof configFile>;

const KNOWN_MODES = ['apikey', 'chatgpt', 'chatgptAuthTokens'];
const authFile = z.looseObject({
  bedrock_api_key: z.object({ api_key: z.string() }).nullish(),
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

type CodexCredential = Pick<Access, 'signIn' | 'subscription'> & { source: string; token?: string };

async function readSettings(env: NodeJS.ProcessEnv): Promise<{ config: ConfigFile; credential?: CodexCredential }> {
  const folder = env.CODEX_HOME || inHome(env, '.codex');
  const [source, logins] = [join(folder, 'config.toml'), join(folder, 'auth.json')];
  const written = await readUserFile(source, configFile);
  const config = { ...written, ...written.profiles[written.profile ?? ''] };
  const { model_provider: id = 'openai', model_providers } = config;
  const { env_key, requires_openai_auth } = model_providers[id] ?? {};
  if (env_key) return { config, credential: env[env_key] ? { source: env_key } : undefined };
  if (isBedrock(id)) {
    const { auth_mode, bedrock_api_key } = await readUserFile(logins, authFile);
    if (bedrock_api_key) return { config, credential: { source: logins, token: bedrock_api_key.api_key } };
    if (auth_mode?.startsWith('bedrock')) throw unsupportedLogin('codex', `${auth_mode} in ${logins}`);
  }
  if (id !== 'openai' && !requires_openai_auth) return { config, credential: { source } };
  const credential = await openaiCredential(env, logins, config);
  if (config.forced_login_method === (credential?.subscription ? 'api' : 'chatgpt') && credential) {
    throw new FleetError(
      `${source} has forced_login_method = "${config.forced_login_method}", which rules out the login from ${credential.source}.`,
    );
  }
  return { config, credential };
}

async function openaiCredential(
  env: NodeJS.ProcessEnv,
  file: string,
  config: ConfigFile,
): Promise<CodexCredential | undefined> {
  const key = (source: string, apiKey?: string | null): CodexCredential | undefined =>
    apiKey ? { source, signIn: { type: 'apiKey', apiKey } } : undefined;
  if (env.CODEX_API_KEY) return key('CODEX_API_KEY', env.CODEX_API_KEY);
  if (env.CODEX_ACCESS_TOKEN) throw unsupportedLogin('codex', 'CODEX_ACCESS_TOKEN');
  const store = config.cli_auth_credentials_store;
  const kept = await loginInKeychain(store, file, env);
  const source = kept?.source ?? file;
  const login = kept ? parseUserText(source, kept.text, authFile) : await readUserFile(file, authFile);
  const { auth_mode, OPENAI_API_KEY: stored, tokens, ...others } = login;
  if (!kept && (store === 'keyring' || (store === 'auto' && !stored && !tokens))) {
    throw new FleetError(
      'codex keeps its login in the system keyring, and Fleet found none that it can read there.',
      'Set CODEX_API_KEY. Or set cli_auth_credentials_store = "file" in its config.toml, then: codex login',
    );
  }
  const mode =
    auth_mode ??
    (stored || tokens ? undefined : Object.keys(others).find((name) => others[name] && name !== 'last_refresh'));
  if (mode && !KNOWN_MODES.includes(mode)) throw unsupportedLogin('codex', `${mode} in ${source}`);
  if (!tokens || (stored && auth_mode !== 'chatgpt'))
    return key(source, stored) ?? key('OPENAI_API_KEY', env.OPENAI_API_KEY);
  const token = tokens.access_token;
  const claims = inJson(z.object({ exp: z.number() })).safeParse(
    Buffer.from(token.split('.')[1] ?? '', 'base64url').toString(),
  );
  return {
    source,
    signIn: { type: 'chatgptAuthTokens', accessToken: token, chatgptAccountId: tokens.account_id ?? '' },
    subscription: { file, token, expiresAt: (claims.data?.exp ?? Infinity) * 1000 },
  };
}

export async function findLogins(env: NodeJS.ProcessEnv): Promise<Login[]> {
  const { config, credential } = await readSettings(env);
  const { model, model_provider: provider = 'openai' } = config;
  return credential ? [singleLogin(provider, credential.source, 'openai', model)] : [];
}

export async function resolveAccess(agent: AgentOptions, env: NodeJS.ProcessEnv): Promise<Access> {
  const { config, credential } = await readSettings(env);
  const id = config.model_provider ?? 'openai';
  const configured = config.model_providers[id];
  const { auth, env_key } = configured ?? {};
  if (!credential) throw new FleetError(`codex has no login${env_key ? `: ${env_key} is not set` : ''}.`);

  const { token: stored, ...login } = credential;
  const token = auth ? await keyFrom([auth.command, ...auth.args], env) : stored;
  const provider = providerAccess(id, configured, token, env);
  const forPlan = login.subscription ? hostsFor([config.chatgpt_base_url], ['chatgpt.com']) : undefined;
  const hosts = provider.hosts ?? hostsFor([config.openai_base_url], forPlan ? [] : ['api.openai.com']);
  return {
    ...login,
    modelArgs: [],
    env: { ...provider.settings, ...provider.keys },
    files: {
      '.codex/config.toml': stringify({
        ...choices.parse(config),
        model: agent.model ?? config.model,
        ...SETTINGS,
        model_providers: { [id]: provider.config },
      }),
    },
    hosts: [...new Set([...hosts, ...(forPlan ?? [])])],
    secrets: [
      ...Object.values(provider.keys),
      ...secretsIn([login.signIn, { ...provider.config, env_key: undefined, env_http_headers: undefined }]),
    ],
  };
}
