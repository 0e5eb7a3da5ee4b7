// Choosing a provider, for programs that can reach many, such as opencode and pi.
import { familyOfModel } from '../../config/model-families.ts';
import { FleetError } from '../../errors.ts';
import type { Environment } from '../../system/process.ts';
import type { Login } from './access.ts';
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

export type Providers = Map<string, Provider>;

export const keyProvider = (key: string, host: string, family?: string): Provider => ({
  keys: [key],
  hosts: [host],
  family,
});
const bedrock = (region: string): Provider => ({
  keys: ['AWS_BEARER_TOKEN_BEDROCK'],
  settings: { AWS_REGION: region },
  hosts: [`bedrock-runtime.${region}.amazonaws.com`],
});
export const azureHosts = (resource?: string): string[] => (resource ? [`${resource}.openai.azure.com`] : []);

/** The providers that such programs agree on. */
const commonProviders = (env: NodeJS.ProcessEnv): Record<string, Provider> => ({
  anthropic: keyProvider('ANTHROPIC_API_KEY', 'api.anthropic.com', 'anthropic'),
  openai: keyProvider('OPENAI_API_KEY', 'api.openai.com', 'openai'),
  google: keyProvider('GEMINI_API_KEY', 'generativelanguage.googleapis.com', 'google'),
  // Not GITHUB_TOKEN: that one can push to the user's repositories.
  'github-copilot': { keys: [], hosts: ['*.githubcopilot.com', 'api.github.com'] },
  xai: keyProvider('XAI_API_KEY', 'api.x.ai', 'xai'),
  deepseek: keyProvider('DEEPSEEK_API_KEY', 'api.deepseek.com', 'deepseek'),
  mistral: keyProvider('MISTRAL_API_KEY', 'api.mistral.ai', 'mistral'),
  moonshotai: keyProvider('MOONSHOT_API_KEY', 'api.moonshot.ai', 'moonshot'),
  'moonshotai-cn': keyProvider('MOONSHOT_API_KEY', 'api.moonshot.cn', 'moonshot'),
  minimax: keyProvider('MINIMAX_API_KEY', 'api.minimax.io', 'minimax'),
  xiaomi: keyProvider('XIAOMI_API_KEY', 'api.xiaomimimo.com', 'xiaomi'),
  openrouter: keyProvider('OPENROUTER_API_KEY', 'openrouter.ai'),
  opencode: keyProvider('OPENCODE_API_KEY', 'opencode.ai'),
  'opencode-go': keyProvider('OPENCODE_API_KEY', 'opencode.ai'),
  groq: keyProvider('GROQ_API_KEY', 'api.groq.com'),
  cerebras: keyProvider('CEREBRAS_API_KEY', 'api.cerebras.ai'),
  huggingface: keyProvider('HF_TOKEN', 'router.huggingface.co'),
  'amazon-bedrock': bedrock(awsRegion(env) ?? 'us-east-1'),
});

/** @param own The providers that one program names or reads in its own way. */
export const withCommonProviders = (env: NodeJS.ProcessEnv, own: Record<string, Provider>): Providers =>
  new Map(Object.entries({ ...commonProviders(env), ...own }));

/** Who made the model that a login reaches, where that is certain. */
export function familyReached(provider: Provider | undefined, model: string | undefined): string | undefined {
  return familyOfModel(model ?? '') ?? provider?.family;
}

/** The provider in `provider/model`. */
export const providerOf = (model?: string): string | undefined => /^([^/]+)\//.exec(model ?? '')?.[1];

interface ProviderCriteria {
  /** The provider that the agent's entry names. */
  named?: string;
  /** The model family that the agent is counted as. */
  family?: string;
  /** The model that the user set the program to. No other provider's login replaces a missing one for it. */
  usual?: string;
}

/** The provider that is named, or else the first whose login reaches the agent's family. */
export function chooseProvider(
  program: string,
  logins: Login[],
  { named, family, usual }: ProviderCriteria,
): { provider: string; login?: Login } {
  if (named) return { provider: named, login: logins.find(({ provider }) => provider === named) };
  const wanted = providerOf(usual);
  const applies = !family || family === familyReached(undefined, usual);
  if (wanted && applies && !logins.some(({ provider }) => provider === wanted)) {
    throw new FleetError(
      `The agent's program is set to the provider ${wanted}. Fleet finds no login for that, and takes no other in its place.`,
      "Name the agent's `model` in fleet.yaml, with the `env` and `network` that its provider needs.",
    );
  }
  const login = logins.find((each) => !family || each.family === family) ?? logins.find((each) => !each.family);
  // Left to itself, a program may send the user's code to a free model that they never chose.
  if (!login) throw new FleetError(`${program} has no login${family ? ` for a model of ${family}` : ''}.`);
  return { provider: login.provider, login };
}
