import { join } from 'node:path';
import * as z from 'zod';
import { FleetError } from '../../../errors.ts';
import { pick } from '../../../sandbox/variables.ts';
import type { AgentOptions } from '../../driver.ts';
import { type Access, hostsFor, type Login, modelOption, secretsIn, unsupportedLogin } from '../../logins/access.ts';
import { inHome, readUserFile } from '../../logins/user-files.ts';
import { type HomeVariables, withHomeVariables } from '../home-variables.ts';

const settingsFile = z.object({
  security: z.object({ auth: z.object({ selectedType: z.string().optional() }).prefault({}) }).prefault({}),
  model: z.object({ name: z.string().optional() }).catch({}),
  modelConfigs: z.unknown().optional(),
});
const googleLogin = z.object({ access_token: z.string().optional(), expiry_date: z.number().default(0) });

const PROJECT = ['GOOGLE_CLOUD_PROJECT', 'GOOGLE_CLOUD_PROJECT_ID', 'GOOGLE_CLOUD_LOCATION'];

interface GeminiSettings extends HomeVariables {
  folder: string;
  settings: z.infer<typeof settingsFile>;
  /** Gemini CLI's name for the kind of login. */
  method: string;
  model?: string;
}

type GeminiLogin = Pick<Access, 'env' | 'hosts' | 'subscription'> & { source: string };

async function readSettings(userEnv: NodeJS.ProcessEnv): Promise<GeminiSettings> {
  const home = userEnv.GEMINI_CLI_HOME || inHome(userEnv, '');
  const folder = join(home, '.gemini');
  const settings = await readUserFile(join(folder, 'settings.json'), settingsFile);
  const { env, sourceOf } = withHomeVariables(userEnv, [join(folder, '.env'), join(home, '.env')]);
  const method = settings.security.auth.selectedType ?? methodIn(env);
  return { env, sourceOf, folder, settings, method, model: env.GEMINI_MODEL || settings.model.name };
}

function methodIn(env: NodeJS.ProcessEnv): string {
  if (env.GOOGLE_GENAI_USE_GCA === 'true') return 'oauth-personal';
  if (env.GOOGLE_GENAI_USE_VERTEXAI === 'true') return 'vertex-ai';
  return env.GOOGLE_GEMINI_BASE_URL ? 'gateway' : 'gemini-api-key';
}

async function loginIn({ env, sourceOf, folder, method }: GeminiSettings): Promise<GeminiLogin | undefined> {
  if (method === 'gemini-api-key' || method === 'gateway') {
    const name = env.GEMINI_API_KEY || method !== 'gateway' ? 'GEMINI_API_KEY' : 'GOOGLE_GEMINI_BASE_URL';
    if (!env[name]) return undefined;
    return {
      source: sourceOf(name),
      env: pick(env, ['GEMINI_API_KEY', 'GOOGLE_GEMINI_BASE_URL', 'GOOGLE_GENAI_API_VERSION']),
      hosts: hostsFor([env.GOOGLE_GEMINI_BASE_URL], ['generativelanguage.googleapis.com']),
    };
  }
  if (method === 'vertex-ai') {
    if (!env.GOOGLE_API_KEY) return undefined;
    const region = env.GOOGLE_CLOUD_LOCATION;
    const regional = region && region !== 'global' ? [`${region}-aiplatform.googleapis.com`] : [];
    return {
      source: sourceOf('GOOGLE_API_KEY'),
      env: pick(env, ['GOOGLE_API_KEY', 'GOOGLE_VERTEX_BASE_URL', 'GOOGLE_GENAI_API_VERSION', ...PROJECT]),
      hosts: hostsFor([env.GOOGLE_VERTEX_BASE_URL], ['aiplatform.googleapis.com', ...regional]),
    };
  }
  if (method !== 'oauth-personal') throw unsupportedLogin('gemini', method);
  const file = join(folder, 'oauth_creds.json');
  const { access_token: token, expiry_date: expiresAt } = await readUserFile(file, googleLogin);
  if (!token) return undefined;
  return {
    source: file,
    env: {
      ...pick(env, [...PROJECT, 'CODE_ASSIST_ENDPOINT']),
      GOOGLE_GENAI_USE_GCA: 'true',
      GOOGLE_CLOUD_ACCESS_TOKEN: token,
    },
    hosts: hostsFor([env.CODE_ASSIST_ENDPOINT], ['cloudcode-pa.googleapis.com']),
    subscription: { file, token, expiresAt },
  };
}

export async function findLogins(userEnv: NodeJS.ProcessEnv): Promise<Login[]> {
  const setup = await readSettings(userEnv);
  const login = await loginIn(setup);
  return login ? [{ provider: 'google', family: 'google', source: login.source }] : [];
}

export async function resolveAccess(agent: AgentOptions, userEnv: NodeJS.ProcessEnv): Promise<Access> {
  const setup = await readSettings(userEnv);
  const { method, settings } = setup;
  const login = await loginIn(setup);
  const granted = agent.env?.some((name) => userEnv[name]);
  if (!login && !granted) {
    const hint = "Set GOOGLE_API_KEY, or grant the cloud's credentials in the agent's `env` and `network`.";
    throw new FleetError(
      `gemini has no login of the kind ${method} that Fleet can read.`,
      method === 'vertex-ai' ? hint : undefined,
    );
  }
  const model = modelOption(agent) ? undefined : (agent.model ?? setup.model);
  return {
    ...{ env: {}, hosts: [], ...login },
    modelArgs: model ? ['--model', model] : [],
    settings: { security: { auth: { selectedType: method } }, modelConfigs: settings.modelConfigs },
    secrets: secretsIn(login?.env),
  };
}
