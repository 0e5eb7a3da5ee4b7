import { join } from 'node:path';
import { z } from 'zod';
import type { AgentConfig } from '../../../lib/core/config.ts';
import { FleetError } from '../../../lib/core/errors.ts';
import { familyOf } from '../../../lib/core/families.ts';
import type { Environment } from '../../../lib/host/process.ts';
import { type Access, hostsFor, type Login, pick, secretsIn, type Subscription } from './access.ts';
import { inHome, keyFrom, readUserFile } from './user-files.ts';

const settingsFile = z.object({
  model: z.string().optional(),
  apiKeyHelper: z.string().optional(),
  env: z.record(z.string(), z.coerce.string()).default({}),
});
const stateFile = z.object({ primaryApiKey: z.string().optional() });
const credentialsFile = z.object({
  claudeAiOauth: z.object({ accessToken: z.string(), expiresAt: z.number().nullish() }).nullish(),
});

const SETTINGS = [
  ...['ANTHROPIC_BASE_URL', 'ANTHROPIC_CUSTOM_HEADERS', 'ANTHROPIC_SMALL_FAST_MODEL', 'CLAUDE_CODE_SUBAGENT_MODEL'],
  ...['OPUS', 'SONNET', 'HAIKU'].map((size) => `ANTHROPIC_DEFAULT_${size}_MODEL`),
];

interface Credential {
  source: string;
  /** A function, since only a turn may run the user's key helper. */
  env(): Environment | Promise<Environment>;
  /** Set where it is not for Anthropic's own API. */
  endpoint?: { url?: string; hosts: string[] };
  subscription?: Subscription;
}

async function readSetup(
  userEnv: NodeJS.ProcessEnv,
): Promise<{ env: NodeJS.ProcessEnv; model?: string; credential?: Credential }> {
  const folder = userEnv.CLAUDE_CONFIG_DIR || inHome(userEnv, '.claude');
  const settings = await readUserFile(join(folder, 'settings.json'), settingsFile);
  const env = { ...userEnv, ...settings.env };
  const credential = cloudCredential(env) ?? (await ownCredential(env, folder, settings.apiKeyHelper));
  return { env, model: env.ANTHROPIC_MODEL || settings.model, credential };
}

/** AWS's and Google's general credentials open far more than a model, so only the agent's `env` hands them over. */
function cloudCredential(env: NodeJS.ProcessEnv): Credential | undefined {
  const cloud = (flag: string, names: string[], url: string | undefined, hosts: string[]): Credential | undefined =>
    /^(?:1|true)$/i.test(env[flag] ?? '')
      ? { source: flag, env: () => pick(env, [flag, ...names]), endpoint: { url, hosts } }
      : undefined;
  const [aws, google] = [env.AWS_REGION || 'us-east-1', env.CLOUD_ML_REGION || 'us-east5'];
  return (
    cloud(
      'CLAUDE_CODE_USE_BEDROCK',
      ['AWS_REGION', 'AWS_BEARER_TOKEN_BEDROCK', 'ANTHROPIC_BEDROCK_BASE_URL'],
      env.ANTHROPIC_BEDROCK_BASE_URL,
      [`bedrock-runtime.${aws}.amazonaws.com`, `bedrock.${aws}.amazonaws.com`],
    ) ??
    cloud(
      'CLAUDE_CODE_USE_VERTEX',
      ['CLOUD_ML_REGION', 'ANTHROPIC_VERTEX_PROJECT_ID', 'ANTHROPIC_VERTEX_BASE_URL'],
      env.ANTHROPIC_VERTEX_BASE_URL,
      [
        google === 'global' ? 'aiplatform.googleapis.com' : `${google}-aiplatform.googleapis.com`,
        'oauth2.googleapis.com',
      ],
    ) ??
    cloud(
      'CLAUDE_CODE_USE_FOUNDRY',
      ['ANTHROPIC_FOUNDRY_RESOURCE', 'ANTHROPIC_FOUNDRY_API_KEY', 'ANTHROPIC_FOUNDRY_BASE_URL'],
      env.ANTHROPIC_FOUNDRY_BASE_URL,
      [`${env.ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com`],
    )
  );
}

/** In Claude Code's own order of preference. */
async function ownCredential(env: NodeJS.ProcessEnv, folder: string, helper?: string): Promise<Credential | undefined> {
  const variable = (name: string): Credential | undefined =>
    env[name] ? { source: name, env: () => pick(env, [name]) } : undefined;
  const helped = (command: string): Credential => ({
    source: join(folder, 'settings.json'),
    async env() {
      const key = await keyFrom(['/bin/sh', '-c', command], env);
      // Claude Code sends a helper's key in both headers.
      return { ANTHROPIC_API_KEY: key, ANTHROPIC_AUTH_TOKEN: key };
    },
  });
  const given =
    variable('ANTHROPIC_AUTH_TOKEN') ??
    variable('ANTHROPIC_API_KEY') ??
    (helper ? helped(helper) : variable('CLAUDE_CODE_OAUTH_TOKEN'));
  if (given) return given;

  const file = join(folder, '.credentials.json');
  const { accessToken: token, expiresAt } = (await readUserFile(file, credentialsFile)).claudeAiOauth ?? {};
  if (token) {
    return {
      source: file,
      env: () => ({ CLAUDE_CODE_OAUTH_TOKEN: token }),
      subscription: { file, token, expiresAt: expiresAt ?? Infinity },
    };
  }
  const source = env.CLAUDE_CONFIG_DIR ? join(folder, '.claude.json') : inHome(env, '.claude.json');
  const { primaryApiKey } = await readUserFile(source, stateFile);
  return primaryApiKey ? { source, env: () => ({ ANTHROPIC_API_KEY: primaryApiKey }) } : undefined;
}

export async function claudeLogins(userEnv: NodeJS.ProcessEnv): Promise<Login[]> {
  const { model, credential } = await readSetup(userEnv);
  const family = familyOf({ driver: 'claude', model, args: [] });
  // Behind a gateway, Claude Code may be set to the model of another maker.
  return credential
    ? [{ provider: 'anthropic', source: credential.source, family, model: family === 'anthropic' ? undefined : model }]
    : [];
}

export async function claudeAccess(agent: AgentConfig, userEnv: NodeJS.ProcessEnv): Promise<Access> {
  const { env, model: usual, credential } = await readSetup(userEnv);
  if (!credential) throw new FleetError('claude has no login.');
  const model = agent.model ?? usual;
  const given = { ...pick(env, SETTINGS), ...(await credential.env()) };
  const { url, hosts } = credential.endpoint ?? { url: env.ANTHROPIC_BASE_URL, hosts: ['api.anthropic.com'] };
  const headers = given.ANTHROPIC_CUSTOM_HEADERS?.split('\n').map((line) => line.split(/:\s*(.*)/, 2)) ?? [];
  return {
    modelArgs: model ? ['--model', model] : [],
    source: credential.source,
    env: given,
    hosts: hostsFor([url], hosts),
    secrets: secretsIn([given, Object.fromEntries(headers)]),
    subscription: credential.subscription,
  };
}
