// Sets up the project's own installs of the programs that have an ACP preset, with the scripted model as their provider.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packageFile } from '../../lib/system/package.ts';
import { besideNode22, DUMMY_KEY } from './real-agents.ts';

export const PRESETS = ['gemini', 'copilot', 'qwen'] as const;
export type PresetName = (typeof PRESETS)[number];

const SETUPS = {
  gemini: (url) => ({ model: 'gemini-2.5-pro', env: { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: DUMMY_KEY } }),
  copilot: (url) => ({
    model: 'scripted',
    env: { COPILOT_PROVIDER_BASE_URL: `${url}/v1`, COPILOT_PROVIDER_API_KEY: DUMMY_KEY },
  }),
  qwen(url, home) {
    const settings = {
      modelProviders: { openai: [{ id: 'qwen3-coder-plus', baseUrl: `${url}/v1`, envKey: 'SCRIPTED_API_KEY' }] },
      env: { SCRIPTED_API_KEY: DUMMY_KEY },
      security: { auth: { selectedType: 'openai' } },
      model: { name: 'qwen3-coder-plus' },
    };
    mkdirSync(join(home, '.qwen'), { recursive: true });
    writeFileSync(join(home, '.qwen/settings.json'), JSON.stringify(settings));
    return { model: 'qwen3-coder-plus', env: {} };
  },
};

/** Like `realAgent`. */
export const acpAgent = (name: PresetName) => (server: { url: string }, home: string) => {
  const { model, env } = SETUPS[name](server.url, home);
  const script = packageFile(`node_modules/.bin/${name}`);
  const agent = { driver: 'acp', model, command: [name === 'qwen' ? besideNode22(script, name, home) : script] };
  return { agent, env: { HOME: home, ...env } as Record<string, string> };
};
