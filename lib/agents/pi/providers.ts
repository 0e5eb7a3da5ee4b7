import { pick } from '../../sandbox/variables.ts';
import { azureHosts, keyProvider, type Provider, type Providers, withCommonProviders } from '../logins/providers.ts';

const azure = (env: NodeJS.ProcessEnv): Provider => ({
  keys: ['AZURE_OPENAI_API_KEY'],
  settings: pick(env, [
    'AZURE_OPENAI_BASE_URL',
    'AZURE_OPENAI_RESOURCE_NAME',
    'AZURE_OPENAI_API_VERSION',
    'AZURE_OPENAI_DEPLOYMENT_NAME_MAP',
  ]),
  hosts: azureHosts(env.AZURE_OPENAI_RESOURCE_NAME),
});

/** The providers that pi has built in, in the order of preference for an agent with no model. */
export const knownProviders = (env: NodeJS.ProcessEnv): Providers =>
  withCommonProviders(env, {
    anthropic: {
      keys: ['ANTHROPIC_OAUTH_TOKEN', 'ANTHROPIC_API_KEY'],
      hosts: ['api.anthropic.com'],
      family: 'anthropic',
    },
    'openai-codex': { keys: [], hosts: ['chatgpt.com'], family: 'openai' },
    zai: keyProvider('ZAI_API_KEY', 'api.z.ai', 'zhipu'),
    'kimi-coding': keyProvider('KIMI_API_KEY', 'api.kimi.com', 'moonshot'),
    'minimax-cn': keyProvider('MINIMAX_CN_API_KEY', 'api.minimaxi.com', 'minimax'),
    fireworks: keyProvider('FIREWORKS_API_KEY', 'api.fireworks.ai'),
    'vercel-ai-gateway': keyProvider('AI_GATEWAY_API_KEY', 'ai-gateway.vercel.sh'),
    azure: azure(env),
    // Its name before pi 1.0.3.
    'azure-openai-responses': azure(env),
    // The pi for Node 20 has none of the rest.
    'google-ai-ultra': { keys: [], hosts: ['generativelanguage.googleapis.com'], family: 'google' },
    'zai-coding-cn': keyProvider('ZAI_CODING_CN_API_KEY', 'open.bigmodel.cn', 'zhipu'),
    meta: keyProvider('META_API_KEY', 'api.meta.ai'),
    together: keyProvider('TOGETHER_API_KEY', 'api.together.ai'),
    baseten: keyProvider('BASETEN_API_KEY', 'inference.baseten.co'),
    nvidia: keyProvider('NVIDIA_API_KEY', 'integrate.api.nvidia.com'),
  });
