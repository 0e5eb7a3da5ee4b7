// Sets up the project's own install of an agent program as a user would, with the scripted model as its provider.
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageFile } from '../../lib/system/package.ts';

export const PROGRAMS = ['opencode', 'pi', 'claude', 'codex'] as const;
export type ProgramName = (typeof PROGRAMS)[number];

export const DUMMY_KEY = 'dummy-key-0123456789abcdef';
/** Dollars for a million tokens, where the set-up can name a price. */
export const PRICE = { input: 3, output: 15 };

interface Setup {
  model: string;
  files?: Record<string, string>;
  env: Record<string, string>;
}

const SETUPS: Record<ProgramName, (url: string) => Setup> = {
  opencode: (url) => ({
    model: 'scripted/priced',
    env: { SCRIPTED_API_KEY: DUMMY_KEY },
    files: {
      '.config/opencode/opencode.json': JSON.stringify({
        provider: {
          scripted: {
            npm: '@ai-sdk/openai-compatible',
            options: { baseURL: `${url}/v1`, apiKey: '{env:SCRIPTED_API_KEY}' },
            models: { priced: { cost: PRICE }, unpriced: {} },
          },
        },
      }),
    },
  }),
  pi: (url) => ({
    model: 'scripted/priced',
    env: { SCRIPTED_API_KEY: DUMMY_KEY },
    files: {
      '.pi/agent/models.json': JSON.stringify({
        providers: {
          scripted: {
            baseUrl: `${url}/v1`,
            api: 'openai-completions',
            apiKey: 'SCRIPTED_API_KEY',
            models: [{ id: 'priced', cost: { ...PRICE, cacheRead: 0, cacheWrite: 0 } }, { id: 'unpriced' }],
          },
        },
      }),
    },
  }),
  claude: (url) => ({ model: 'claude-sonnet-4-5', env: { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: DUMMY_KEY } }),
  codex: (url) => ({
    model: 'scripted',
    env: { SCRIPTED_API_KEY: DUMMY_KEY },
    files: {
      '.codex/config.toml': `model_provider = "scripted"
[model_providers.scripted]
name = "Scripted"
base_url = "${url}/v1"
env_key = "SCRIPTED_API_KEY"
`,
    },
  }),
};

/**
 * Writes the program's settings into `home`, a fresh folder that several programs may share.
 * `agent` is its entry under `agents` in fleet.yaml, and `env` is what to add to the environment of `fleet`.
 */
export function realAgent(driver: ProgramName, server: { url: string }, home: string) {
  const { model, files = {}, env } = SETUPS[driver](server.url);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  const agent = { driver, model, command: [packageFile(`node_modules/.bin/${driver}`)] };
  return { agent, env: { HOME: home, ...env } as Record<string, string> };
}
