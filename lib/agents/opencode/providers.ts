import { pick } from '../../sandbox/variables.ts';
import { azureHosts, keyProvider, type Providers, withCommonProviders } from '../logins/providers.ts';

/** The providers that opencode has built in, in the order of preference for an agent with no model. */
export const knownProviders = (env: NodeJS.ProcessEnv): Providers =>
  withCommonProviders(env, {
    google: {
      keys: ['GEMINI_API_KEY', 'GOOGLE_GENERATIVE_AI_API_KEY', 'GOOGLE_API_KEY'],
      hosts: ['generativelanguage.googleapis.com'],
      family: 'google',
    },
    zai: keyProvider('ZHIPU_API_KEY', 'api.z.ai', 'zhipu'),
    'zai-coding-plan': keyProvider('ZHIPU_API_KEY', 'api.z.ai', 'zhipu'),
    'fireworks-ai': keyProvider('FIREWORKS_API_KEY', 'api.fireworks.ai'),
    vercel: keyProvider('AI_GATEWAY_API_KEY', 'ai-gateway.vercel.sh'),
    azure: {
      keys: ['AZURE_API_KEY'],
      settings: pick(env, ['AZURE_RESOURCE_NAME']),
      hosts: azureHosts(env.AZURE_RESOURCE_NAME),
    },
  });
