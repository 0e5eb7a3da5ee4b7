import { userInfo } from 'node:os';
import { join } from 'node:path';
import * as z from 'zod';
import { FleetError } from '../../errors.ts';
import { sha256 } from '../../root/blobs.ts';
import { pick } from '../../sandbox/variables.ts';
import type { Environment } from '../../system/process.ts';
import type { AgentOptions } from '../driver.ts';
import { type Access, hostsFor, type Login, secretsIn, singleLogin, unsupportedLogin } from '../logins/access.ts';
import { type KeychainItem, keychainSource, readKeychain } from '../logins/keychain.ts';
import { inHome, keyFrom, parseUserText, readUserFile } from '../logins/user-files.ts';
import { cloudAccess, cloudSwitches } from './cloud-logins.ts';
import { type ClaudeSettings, readClaudeSettings } from './settings.ts';

const stateFile = z.object({ primaryApiKey: z.string().optional() });
const credentialsFile = z.object({
  claudeAiOauth: z
    .object({
      accessToken: z.string(),
      expiresAt: z.number().nullish(),
      subscriptionType: z.string().nullish(),
      rateLimitTier: z.string().nullish(),
    })
    .nullish(),
});

/** The plan decides which model Claude Code takes by default. */
const PLAN = ['CLAUDE_CODE_SUBSCRIPTION_TYPE', 'CLAUDE_CODE_RATE_LIMIT_TIER'];
const CLIENT_CERTIFICATE = ['CLAUDE_CODE_CLIENT_CERT', 'CLAUDE_CODE_CLIENT_KEY'];
/** Logins that Claude Code prefers to a stored one, and that cannot be passed to a sandbox. */
const UNSUPPORTED = [
  ...['ANTHROPIC_PROFILE', 'ANTHROPIC_FEDERATION_RULE_ID', 'ANTHROPIC_UNIX_SOCKET'],
  ...['CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR', 'CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR'],
];

interface ClaudeCredential extends Pick<Access, 'subscription'> {
  source: string;
  /** A function, since only a turn may run the user's key helper. */
  keys(): Environment | Promise<Environment>;
  settings?: Environment;
  /** Set where it is not for Anthropic's own API. */
  hosts?: string[];
}

/** In Claude Code's own order of preference. */
async function findCredential(settings: ClaudeSettings): Promise<ClaudeCredential | undefined> {
  const { env, gatewayIn } = settings;
  const cloud = cloudCredential(settings);
  if (cloud) return cloud;
  if (gatewayIn) throw unsupportedLogin('claude', `forceLoginGatewayUrl in ${gatewayIn}`);
  const given = apiKey(settings) ?? variable(env, 'CLAUDE_CODE_OAUTH_TOKEN');
  if (given) return given;
  const unsupported = UNSUPPORTED.find((name) => env[name]);
  if (unsupported) throw unsupportedLogin('claude', unsupported);
  return storedCredential(settings);
}

/** Bedrock and its Mantle endpoint can be on together, so each platform that is on gets what it needs. */
function cloudCredential(settings: ClaudeSettings): ClaudeCredential | undefined {
  const switches = cloudSwitches(settings.env);
  if (switches.length === 0) return undefined;
  const clouds = switches.map((name) => {
    const cloud = cloudAccess(name, settings.env);
    if (!cloud) throw unsupportedLogin('claude', name);
    return cloud;
  });
  const gateway = clouds.some(({ hasGateway }) => hasGateway) ? apiKey(settings) : undefined;
  const merged = (part: 'keys' | 'settings'): Environment =>
    clouds.reduce((all, cloud) => ({ ...all, ...cloud[part] }), {});
  return {
    source: switches.join(' and '),
    keys: async () => ({ ...merged('keys'), ...(await gateway?.keys()) }),
    settings: merged('settings'),
    hosts: [...new Set(clouds.flatMap(({ hosts }) => hosts))],
  };
}

const variable = (env: NodeJS.ProcessEnv, name: string): ClaudeCredential | undefined =>
  env[name] ? { source: name, keys: () => pick(env, [name]) } : undefined;

function apiKey({ env, helper }: ClaudeSettings): ClaudeCredential | undefined {
  const given = variable(env, 'ANTHROPIC_AUTH_TOKEN') ?? variable(env, 'ANTHROPIC_API_KEY');
  if (given || !helper) return given;
  return {
    source: helper.file,
    async keys() {
      const key = await keyFrom(['/bin/sh', '-c', helper.command], env);
      // Claude Code sends a helper's key in both headers.
      return { ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: key };
    },
  };
}

/** Each folder that the user chose for Claude Code's logins has items of its own. */
function keychainItem(kind: '' | '-credentials', chosen: string | undefined, env: NodeJS.ProcessEnv): KeychainItem {
  const user = env.USER || (process.platform === 'darwin' ? userInfo().username : '');
  return {
    service: `Claude Code${kind}${chosen ? `-${sha256(chosen.normalize()).slice(0, 8)}` : ''}`,
    account: /^[\w.-]+$/.test(user) ? user : 'claude-code-user',
  };
}

/** On macOS each of the two logins is in the Keychain, and in its file only if that could not be written. */
async function storedCredential({ env, folder }: ClaudeSettings): Promise<ClaudeCredential | undefined> {
  const chosen = env.CLAUDE_SECURESTORAGE_CONFIG_DIR ?? env.CLAUDE_CONFIG_DIR;
  const file = join(chosen || inHome(env, '.claude'), '.credentials.json');
  const [item, keyItem] = [keychainItem('-credentials', chosen, env), keychainItem('', chosen, env)];
  const kept = await readKeychain(item, env, file);
  const { claudeAiOauth } = kept
    ? parseUserText(keychainSource(item), kept, credentialsFile)
    : await readUserFile(file, credentialsFile);
  if (claudeAiOauth?.accessToken) {
    const { accessToken: token, expiresAt, subscriptionType, rateLimitTier } = claudeAiOauth;
    return {
      source: kept ? keychainSource(item) : file,
      keys: () => ({ CLAUDE_CODE_OAUTH_TOKEN: token }),
      settings: {
        ...(subscriptionType && { CLAUDE_CODE_SUBSCRIPTION_TYPE: subscriptionType }),
        ...(rateLimitTier && { CLAUDE_CODE_RATE_LIMIT_TIER: rateLimitTier }),
      },
      subscription: { file, token, expiresAt: expiresAt ?? Infinity },
    };
  }
  const state = env.CLAUDE_CONFIG_DIR ? join(folder, '.claude.json') : inHome(env, '.claude.json');
  const keptKey = await readKeychain(keyItem, env, state);
  const key = keptKey ?? (await readUserFile(state, stateFile)).primaryApiKey;
  const source = keptKey ? keychainSource(keyItem) : state;
  return key ? { source, keys: () => ({ ANTHROPIC_API_KEY: key }) } : undefined;
}

const usualModel = ({ tuning, tuningEnv }: ClaudeSettings): string | undefined =>
  tuningEnv.ANTHROPIC_MODEL ?? tuning.model;

export async function findLogins(userEnv: NodeJS.ProcessEnv): Promise<Login[]> {
  const settings = await readClaudeSettings(userEnv);
  const credential = await findCredential(settings);
  return credential ? [singleLogin('anthropic', credential.source, 'anthropic', usualModel(settings))] : [];
}

export async function resolveAccess(
  agent: AgentOptions,
  userEnv: NodeJS.ProcessEnv,
  checkout?: string,
): Promise<Access> {
  const settings = await readClaudeSettings(userEnv, checkout);
  const credential = await findCredential(settings);
  if (!credential) throw new FleetError('claude has no login.');
  const { env, tuning, tuningEnv } = settings;
  const model = agent.model ?? usualModel(settings);
  const keys = { ...(await credential.keys()), ...pick(env, ['CLAUDE_CODE_CLIENT_KEY_PASSPHRASE']) };
  const certificate = pick(env, CLIENT_CERTIFICATE);
  const headers = env.ANTHROPIC_CUSTOM_HEADERS?.split('\n').map((line) => line.split(/:\s*(.*)/, 2)) ?? [];
  return {
    modelArgs: model ? ['--model', model] : [],
    source: credential.source,
    env: {
      ...tuningEnv,
      ...pick(env, ['ANTHROPIC_BASE_URL', 'ANTHROPIC_CUSTOM_HEADERS', ...PLAN]),
      ...certificate,
      ...credential.settings,
      ...keys,
    },
    settings: tuning,
    read: Object.values(certificate),
    hosts: credential.hosts ?? hostsFor([env.ANTHROPIC_BASE_URL], ['api.anthropic.com']),
    secrets: [...new Set(secretsIn([keys, Object.fromEntries(headers)]))],
    subscription: credential.subscription,
  };
}
