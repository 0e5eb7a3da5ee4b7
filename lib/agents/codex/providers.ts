// The hosts of the provider that Codex is set to, and what that provider needs besides an OpenAI login.
import * as z from 'zod';
import { pick } from '../../sandbox/variables.ts';
import type { Environment } from '../../system/process.ts';
import { hostsFor, unsupportedLogin } from '../logins/access.ts';
import { awsRegion } from '../logins/aws.ts';

export const providerConfig = z.looseObject({
  base_url: z.string().optional(),
  env_key: z.string().optional(),
  env_http_headers: z.record(z.string(), z.string()).optional(),
  requires_openai_auth: z.boolean().optional(),
  auth: z.object({ command: z.string(), args: z.array(z.string()).default([]) }).optional(),
  aws: z.looseObject({ region: z.string().optional(), profile: z.string().optional() }).optional(),
});
export type ProviderConfig = z.infer<typeof providerConfig>;

export interface ProviderAccess {
  /** Its entry in the agent's config.toml. */
  config?: object;
  keys: Environment;
  settings?: Environment;
  /** Missing if it is at OpenAI. */
  hosts?: string[];
}

const LOCAL: Record<string, string> = { ollama: 'http://localhost:11434', lmstudio: 'http://localhost:1234' };
const BEDROCK: Record<string, (region: string) => string> = {
  'amazon-bedrock': (region) => `bedrock-mantle.${region}.api.aws`,
  'amazon-bedrock-runtime': (region) => `bedrock-runtime.${region}.amazonaws.com`,
};

export const isBedrock = (id: string): boolean => Object.hasOwn(BEDROCK, id);

/** @param token What the provider's `auth` command printed. */
export function providerAccess(
  id: string,
  configured: ProviderConfig | undefined,
  token: string | undefined,
  env: NodeJS.ProcessEnv,
): ProviderAccess {
  const provider = { ...configured, auth: undefined };
  const { base_url: url, aws } = provider;
  // Codex refuses any change to a built-in provider but a few, so these get no retry settings and no token.
  const bedrockHost = BEDROCK[id];
  if (bedrockHost) {
    const region = aws?.region ?? awsRegion(env, aws?.profile) ?? 'us-east-1';
    return {
      config: { ...provider, aws: { ...aws, region } },
      keys: token ? { AWS_BEARER_TOKEN_BEDROCK: token } : pick(env, ['AWS_BEARER_TOKEN_BEDROCK']),
      hosts: hostsFor([url], [bedrockHost(region)]),
    };
  }
  if (id === 'gcp') {
    const auth = token && { command: 'printenv', args: ['FLEET_PROVIDER_TOKEN'] };
    return {
      config: { ...provider, auth },
      keys: token ? { FLEET_PROVIDER_TOKEN: token } : {},
      settings: pick(env, ['GOOGLE_CLOUD_PROJECT', 'GOOGLE_CLOUD_LOCATION']),
      hosts: [
        ...hostsFor([url], ['aiplatform.googleapis.com']),
        ...hostsFor([], token ? [] : ['oauth2.googleapis.com']),
      ],
    };
  }
  if (!configured) {
    if (id === 'openai') return { keys: {}, settings: pick(env, ['OPENAI_ORGANIZATION', 'OPENAI_PROJECT']) };
    if (!LOCAL[id]) throw unsupportedLogin('codex', `model_provider = "${id}"`);
    const settings = pick(env, ['CODEX_OSS_BASE_URL', 'CODEX_OSS_PORT']);
    const local = env.CODEX_OSS_BASE_URL || (env.CODEX_OSS_PORT ? `http://localhost:${env.CODEX_OSS_PORT}` : LOCAL[id]);
    return { keys: {}, settings, hosts: hostsFor([local], []) };
  }
  return {
    // Codex reports its retries of a stream, but not its retries of a request.
    config: {
      request_max_retries: 0,
      stream_max_retries: 2,
      ...provider,
      ...(token && { experimental_bearer_token: token }),
    },
    keys: pick(env, [provider.env_key ?? '', ...Object.values(provider.env_http_headers ?? {})]),
    hosts: url ? hostsFor([url], []) : undefined,
  };
}
