// The model providers that opencode and pi have built in, under the names that either gives them.
import { z } from 'zod';
import { familyOf } from '../../../lib/core/families.ts';
import type { Login, Subscription } from './access.ts';

export interface Provider {
  /** Any one of these variables is a login. */
  keys: string[];
  /** Variables that go with it. */
  settings?: string[];
  hosts: string[];
  /** Set if it serves only its own models. */
  family?: string;
}

const simple = (key: string, host: string, family?: string): Provider => ({ keys: [key], hosts: [host], family });

/** In the order of preference, for an agent with no model. */
export function knownProviders(env: NodeJS.ProcessEnv): Record<string, Provider> {
  const azure = env.AZURE_OPENAI_RESOURCE_NAME ?? env.AZURE_RESOURCE_NAME;
  const azureHosts = azure ? [`${azure}.openai.azure.com`] : [];
  return {
    anthropic: { keys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_OAUTH_TOKEN'], hosts: ['api.anthropic.com'], family: 'anthropic' },
    openai: simple('OPENAI_API_KEY', 'api.openai.com', 'openai'),
    'openai-codex': { keys: [], hosts: ['chatgpt.com'], family: 'openai' },
    google: {
      keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY'],
      hosts: ['generativelanguage.googleapis.com'],
      family: 'google',
    },
    // Not GITHUB_TOKEN: that one can push to the user's repositories.
    'github-copilot': { keys: ['COPILOT_GITHUB_TOKEN'], hosts: ['*.githubcopilot.com', 'api.github.com'] },
    xai: simple('XAI_API_KEY', 'api.x.ai', 'xai'),
    deepseek: simple('DEEPSEEK_API_KEY', 'api.deepseek.com', 'deepseek'),
    mistral: simple('MISTRAL_API_KEY', 'api.mistral.ai', 'mistral'),
    moonshotai: simple('MOONSHOT_API_KEY', 'api.moonshot.ai', 'moonshot'),
    'kimi-coding': simple('KIMI_API_KEY', 'api.kimi.com', 'moonshot'),
    zai: { keys: ['ZAI_API_KEY', 'ZHIPU_API_KEY'], hosts: ['api.z.ai'], family: 'zhipu' },
    minimax: simple('MINIMAX_API_KEY', 'api.minimax.io', 'minimax'),
    openrouter: simple('OPENROUTER_API_KEY', 'openrouter.ai'),
    opencode: simple('OPENCODE_API_KEY', 'opencode.ai'),
    groq: simple('GROQ_API_KEY', 'api.groq.com'),
    cerebras: simple('CEREBRAS_API_KEY', 'api.cerebras.ai'),
    'amazon-bedrock': {
      keys: ['AWS_BEARER_TOKEN_BEDROCK'],
      settings: ['AWS_REGION', 'AWS_ENDPOINT_URL_BEDROCK_RUNTIME'],
      hosts: [`bedrock-runtime.${env.AWS_REGION || 'us-east-1'}.amazonaws.com`],
    },
    ...(azure && {
      azure: { keys: ['AZURE_API_KEY'], settings: ['AZURE_RESOURCE_NAME'], hosts: azureHosts },
    }),
  };
}
