// The model providers that opencode and pi have built in.
import { FleetError } from '../../errors.ts';
import { familyOf } from '../../config/model-families.ts';
import type { Environment } from '../../system/process.ts';
import { type Login, pick } from './access.ts';
import { awsRegion } from './aws.ts';

export interface Provider {
  /** Any one of these variables is a login. */
  keys: string[];
  /** Variables that go with it. */
  settings?: Environment;
  hosts: string[];
  /** Set if it serves only its own models. */
  family?: string;
}

type Providers = Record<string, Provider>;

const GOOGLE = 'generativelanguage.googleapis.com';

const simple = (key: string, host: string, family?: string): Provider => ({ keys: [key], hosts: [host], family });
const bedrock = (region: string): Provider => ({
  keys: ['AWS_BEARER_TOKEN_BEDROCK'],
  settings: { AWS_REGION: region },
  hosts: [`bedrock-runtime.${region}.amazonaws.com`],
});
const azure = (resource?: string): string[] => (resource ? [`${resource}.openai.azure.com`] : []);

const shared = (env: NodeJS.ProcessEnv): Providers => ({
  anthropic: simple('ANTHROPIC_API_KEY', 'api.anthropic.com', 'anthropic'),
  openai: simple('OPENAI_API_KEY', 'api.openai.com', 'openai'),
  google: simple('GEMINI_API_KEY', GOOGLE, 'google'),
  // Not GITHUB_TOKEN: that one can push to the user's repositories.
  'github-copilot': { keys: [], hosts: ['*.githubcopilot.com', 'api.github.com'] },
  xai: simple('XAI_API_KEY', 'api.x.ai', 'xai'),
  deepseek: simple('DEEPSEEK_API_KEY', 'api.deepseek.com', 'deepseek'),
  mistral: simple('MISTRAL_API_KEY', 'api.mistral.ai', 'mistral'),
  moonshotai: simple('MOONSHOT_API_KEY', 'api.moonshot.ai', 'moonshot'),
  'moonshotai-cn': simple('MOONSHOT_API_KEY', 'api.moonshot.cn', 'moonshot'),
  minimax: simple('MINIMAX_API_KEY', 'api.minimax.io', 'minimax'),
  xiaomi: simple('XIAOMI_API_KEY', 'api.xiaomimimo.com', 'xiaomi'),
  openrouter: simple('OPENROUTER_API_KEY', 'openrouter.ai'),
  opencode: simple('OPENCODE_API_KEY', 'opencode.ai'),
  'opencode-go': simple('OPENCODE_API_KEY', 'opencode.ai'),
  groq: simple('GROQ_API_KEY', 'api.groq.com'),
  cerebras: simple('CEREBRAS_API_KEY', 'api.cerebras.ai'),
  huggingface: simple('HF_TOKEN', 'router.huggingface.co'),
  'amazon-bedrock': bedrock(awsRegion(env) ?? 'us-east-1'),
});

/** What each names or reads in its own way. */
const OWN = {
  opencode: (env: NodeJS.ProcessEnv): Providers => ({
    google: {
      keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
      hosts: [GOOGLE],
      family: 'google',
    },
    zai: simple('ZHIPU_API_KEY', 'api.z.ai', 'zhipu'),
    'zai-coding-plan': simple('ZHIPU_API_KEY', 'api.z.ai', 'zhipu'),
    'fireworks-ai': simple('FIREWORKS_API_KEY', 'api.fireworks.ai'),
    vercel: simple('AI_GATEWAY_API_KEY', 'ai-gateway.vercel.sh'),
    azure: {
      keys: ['AZURE_API_KEY'],
      settings: pick(env, ['AZURE_RESOURCE_NAME']),
      hosts: azure(env.AZURE_RESOURCE_NAME),
    },
  }),
  pi: (env: NodeJS.ProcessEnv): Providers => ({
    anthropic: {
      keys: ['ANTHROPIC_OAUTH_TOKEN', 'ANTHROPIC_API_KEY'],
      hosts: ['api.anthropic.com'],
      family: 'anthropic',
    },
    'openai-codex': { keys: [], hosts: ['chatgpt.com'], family: 'openai' },
    zai: simple('ZAI_API_KEY', 'api.z.ai', 'zhipu'),
    'kimi-coding': simple('KIMI_API_KEY', 'api.kimi.com', 'moonshot'),
    'minimax-cn': simple('MINIMAX_CN_API_KEY', 'api.minimaxi.com', 'minimax'),
    fireworks: simple('FIREWORKS_API_KEY', 'api.fireworks.ai'),
    'vercel-ai-gateway': simple('AI_GATEWAY_API_KEY', 'ai-gateway.vercel.sh'),
    'azure-openai-responses': {
      keys: ['AZURE_OPENAI_API_KEY'],
      settings: pick(env, [
        'AZURE_OPENAI_RESOURCE_NAME',
        'AZURE_OPENAI_API_VERSION',
        'AZURE_OPENAI_DEPLOYMENT_NAME_MAP',
      ]),
      hosts: azure(env.AZURE_OPENAI_RESOURCE_NAME),
    },
  }),
};

/** In the order of preference, for an agent with no model. */
export function knownProviders(program: keyof typeof OWN, env: NodeJS.ProcessEnv): Map<string, Provider> {
  return new Map(Object.entries({ ...shared(env), ...OWN[program](env) }));
}

/** Who made the model that a login reaches, where that is certain. */
export function familyReached(provider: Provider | undefined, model: string | undefined): string | undefined {
  return familyOf({ driver: '', model, args: [] }) ?? provider?.family;
}

/** The provider in `provider/model`. */
export const providerOf = (model?: string): string | undefined => /^([^/]+)\//.exec(model ?? '')?.[1];

/**
 * The login for a provider; or with none named, the first that reaches the family that the agent is counted as.
 *
 * @param usual The model that the user set the program to. No other provider's login stands in for its own.
 */
export function chooseLogin(
  logins: Login[],
  provider: string | undefined,
  family: string | undefined,
  usual: string | undefined,
): Login | undefined {
  if (provider) return logins.find((login) => login.provider === provider);
  const wanted = providerOf(usual);
  const applies = !family || family === familyReached(undefined, usual);
  if (wanted && applies && !logins.some((login) => login.provider === wanted)) {
    throw new FleetError(
      `The agent's program is set to the provider ${wanted}. Fleet finds no login for that, and takes no other in its place.`,
      "Name the agent's `model` in fleet.yaml, with the `env` and `network` that its provider needs.",
    );
  }
  return logins.find((login) => !family || login.family === family) ?? logins.find((login) => !login.family);
}
