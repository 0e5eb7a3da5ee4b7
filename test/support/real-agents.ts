// Sets up the project's own install of an agent program as a user would, with the scripted model as its provider.
import { existsSync, mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { packageFile } from '../../lib/system/package.ts';

export const PROGRAMS = ['opencode', 'pi', 'claude', 'codex'] as const;
export type ProgramName = (typeof PROGRAMS)[number];

/** `pi` is the one for Node 20. `current-pi` is installed under another Node than the one that runs Fleet. */
export const INSTALLS = [...PROGRAMS, 'current-pi'] as const;
export type InstallName = (typeof INSTALLS)[number];

export const driverOf = (name: InstallName): ProgramName => (name === 'current-pi' ? 'pi' : name);

/** Both packages of pi claim `node_modules/.bin/pi`. */
const PI_SCRIPTS = {
  pi: '@mariozechner/pi-coding-agent/dist/cli.js',
  // Under this alias it sorts last, so that npm links `pi` to the version that runs on Node 20.
  'current-pi': 'pi-current/dist/bundle/cli.js',
};
export const programOf = (name: InstallName): string =>
  packageFile(`node_modules/${PI_SCRIPTS[name] ?? `.bin/${name}`}`);

export function node22(): string {
  const prefix = join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'fleet-ci/node22');
  if (existsSync(join(prefix, 'bin/node'))) return join(prefix, 'bin/node');
  throw new Error(
    `The current pi and Qwen Code need Node 22: micromamba create -y -p ${prefix} -c conda-forge nodejs=22`,
  );
}

export const DUMMY_KEY = 'dummy-key-0123456789abcdef';
/** Dollars for a million tokens, where the set-up can name a price. */
export const PRICE = { input: 3, output: 15 };

interface Setup {
  model: string;
  files?: Record<string, string>;
  env: Record<string, string>;
}

const piSetup = (apiKey: string) => (url: string) => ({
  model: 'scripted/priced',
  env: { SCRIPTED_API_KEY: DUMMY_KEY },
  files: {
    '.pi/agent/models.json': JSON.stringify({
      providers: {
        scripted: {
          baseUrl: `${url}/v1`,
          api: 'openai-completions',
          apiKey,
          models: [{ id: 'priced', cost: { ...PRICE, cacheRead: 0, cacheWrite: 0 } }, { id: 'unpriced' }],
        },
      },
    }),
  },
});

const SETUPS: Record<InstallName, (url: string) => Setup> = {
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
  pi: piSetup('SCRIPTED_API_KEY'),
  'current-pi': piSetup('$SCRIPTED_API_KEY'),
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
export function realAgent(name: InstallName, server: { url: string }, home: string) {
  const { model, files = {}, env } = SETUPS[name](server.url);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(home, path)), { recursive: true });
    writeFileSync(join(home, path), text);
  }
  const program = name === 'current-pi' ? besideNode22(programOf(name), 'pi', home) : programOf(name);
  const agent = { driver: driverOf(name), model, command: [program] };
  return { agent, env: { HOME: home, ...env } as Record<string, string> };
}

/** As `npm install -g` leaves it. */
export function besideNode22(script: string, name: string, home: string): string {
  const bin = join(home, `node22-for-${name}/bin`);
  mkdirSync(bin, { recursive: true });
  symlinkSync(node22(), join(bin, 'node'));
  symlinkSync(script, join(bin, name));
  return join(bin, name);
}

/** The `command` that runs a program through a user's own wrapper, and the `sandbox.read` that this then needs. */
export function wrapped(name: InstallName, wrapper: string[]) {
  const node = name === 'current-pi' ? [node22()] : [];
  const shown = [packageFile('node_modules'), ...node.map((path) => dirname(dirname(path)))];
  return { command: [...wrapper, ...node, programOf(name)], shown };
}
