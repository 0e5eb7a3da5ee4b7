// The cloud platforms through which Claude Code can reach a model.
// Their general credentials give access to far more than a model, so only the agent's `env` passes those on.
import { pick, pickLike } from '../../sandbox/variables.ts';
import type { Environment } from '../../system/process.ts';
import { hostsFor } from '../logins/access.ts';
import { awsRegion } from '../logins/aws.ts';

interface Cloud {
  /** Its API keys. */
  keys?: string[];
  settings: Environment;
  /** The variable that replaces its hosts. */
  baseUrl: string;
  hosts: string[];
  /** Where its general credentials are exchanged for a token. */
  loginHosts?: string[];
}

const GOOGLE_PROJECT = ['GOOGLE_CLOUD_PROJECT', 'GCLOUD_PROJECT'];
const GOOGLE_LOGIN = ['oauth2.googleapis.com'];

const regionOf = (env: NodeJS.ProcessEnv): string => awsRegion(env) ?? 'us-east-1';
const awsDomain = (region: string): string => (region.startsWith('cn-') ? 'amazonaws.com.cn' : 'amazonaws.com');

function vertexHost(region: string): string {
  if (region === 'global') return 'aiplatform.googleapis.com';
  return region === 'us' || region === 'eu'
    ? `aiplatform.${region}.rep.googleapis.com`
    : `${region}-aiplatform.googleapis.com`;
}

/** By the NAME in CLAUDE_CODE_USE_NAME and CLAUDE_CODE_SKIP_NAME_AUTH. */
const CLOUDS: Record<string, (env: NodeJS.ProcessEnv) => Cloud> = {
  BEDROCK(env) {
    const regions = [regionOf(env), env.ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION || []].flat();
    return {
      keys: ['AWS_BEARER_TOKEN_BEDROCK'],
      settings: { AWS_REGION: regionOf(env), ...pickLike(env, /^ANTHROPIC_BEDROCK_(?:REGION_PREFIX|SERVICE_TIER)$/) },
      baseUrl: 'ANTHROPIC_BEDROCK_BASE_URL',
      hosts: regions.flatMap((region) =>
        ['bedrock-runtime', 'bedrock'].map((name) => `${name}.${region}.${awsDomain(region)}`),
      ),
    };
  },
  MANTLE: (env) => ({
    keys: ['AWS_BEARER_TOKEN_BEDROCK'],
    settings: { AWS_REGION: regionOf(env) },
    baseUrl: 'ANTHROPIC_BEDROCK_MANTLE_BASE_URL',
    hosts: [`bedrock-mantle.${regionOf(env)}.api.aws`],
  }),
  ANTHROPIC_AWS: (env) => ({
    keys: ['ANTHROPIC_AWS_API_KEY'],
    settings: { AWS_REGION: regionOf(env), ...pick(env, ['ANTHROPIC_AWS_WORKSPACE_ID']) },
    baseUrl: 'ANTHROPIC_AWS_BASE_URL',
    hosts: [`aws-external-anthropic.${regionOf(env)}.api.aws`],
  }),
  VERTEX(env) {
    const ofModels = pickLike(env, /^VERTEX_REGION_/);
    return {
      settings: { ...ofModels, ...pick(env, ['CLOUD_ML_REGION', 'ANTHROPIC_VERTEX_PROJECT_ID', ...GOOGLE_PROJECT]) },
      baseUrl: 'ANTHROPIC_VERTEX_BASE_URL',
      hosts: [env.CLOUD_ML_REGION || 'us-east5', ...Object.values(ofModels)].map(vertexHost),
      loginHosts: GOOGLE_LOGIN,
    };
  },
  ANTHROPIC_GOOGLE_CLOUD: (env) => ({
    settings: { ...pickLike(env, /^ANTHROPIC_GOOGLE_CLOUD_/), ...pick(env, GOOGLE_PROJECT) },
    baseUrl: 'ANTHROPIC_GOOGLE_CLOUD_BASE_URL',
    hosts: ['claude.googleapis.com'],
    loginHosts: GOOGLE_LOGIN,
  }),
  FOUNDRY: (env) => ({
    keys: ['ANTHROPIC_FOUNDRY_API_KEY', 'ANTHROPIC_FOUNDRY_AUTH_TOKEN'],
    settings: pick(env, ['ANTHROPIC_FOUNDRY_RESOURCE']),
    baseUrl: 'ANTHROPIC_FOUNDRY_BASE_URL',
    hosts: [`${env.ANTHROPIC_FOUNDRY_RESOURCE}.services.ai.azure.com`],
  }),
};

/** Switches that are named like a platform's, and choose no login. */
const FEATURES = ['POWERSHELL_TOOL', 'NATIVE_FILE_SEARCH', 'COWORK_PLUGINS', 'CCR_V2'];

const isOn = (value = ''): boolean => /^(?:1|true|yes|on)$/i.test(value.trim());
const cloudName = (variable: string): string => variable.replace('CLAUDE_CODE_USE_', '');

/** The variables that choose a platform, whether or not Fleet knows it. */
export function cloudSwitches(env: NodeJS.ProcessEnv): string[] {
  const switches = Object.keys(pickLike(env, /^CLAUDE_CODE_USE_/));
  return switches.filter((name) => isOn(env[name]) && !FEATURES.includes(cloudName(name)));
}

export interface CloudAccess {
  keys: Environment;
  settings: Environment;
  hosts: string[];
  /** Whether a gateway is in front of the platform, with a token of its own. */
  hasGateway: boolean;
}

/** What the platform of this switch needs, if Fleet knows it. */
export function cloudAccess(variable: string, env: NodeJS.ProcessEnv): CloudAccess | undefined {
  const cloud = CLOUDS[cloudName(variable)]?.(env);
  if (!cloud) return undefined;
  const { keys = [], settings, baseUrl, hosts, loginHosts = [] } = cloud;
  const skipAuth = `CLAUDE_CODE_SKIP_${cloudName(variable)}_AUTH`;
  return {
    keys: pick(env, keys),
    settings: { ...settings, ...pick(env, [variable, skipAuth, baseUrl]) },
    hosts: [...hostsFor([env[baseUrl]], hosts), ...hostsFor([], isOn(env[skipAuth]) ? [] : loginHosts)],
    hasGateway: isOn(env[skipAuth]) || !!env[baseUrl],
  };
}
