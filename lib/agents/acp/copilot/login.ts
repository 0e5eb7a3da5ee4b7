import { join } from 'node:path';
import * as z from 'zod';
import { familyOfModel } from '../../../config/model-families.ts';
import { FleetError } from '../../../errors.ts';
import { pick, pickLike } from '../../../sandbox/variables.ts';
import type { AgentOptions } from '../../driver.ts';
import { type Access, hostsFor, type Login, modelOption, secretsIn } from '../../logins/access.ts';
import { inHome, keyFrom, readUserFile } from '../../logins/user-files.ts';

const settingsFile = z.object({ model: z.string().optional() });

/** Not GH_TOKEN, GITHUB_TOKEN or the login of `gh`: those can push to the user's repositories. */
function loginIn(env: NodeJS.ProcessEnv): (Pick<Access, 'env' | 'hosts'> & { source: string }) | undefined {
  if (env.COPILOT_PROVIDER_BASE_URL) {
    return {
      source: env.COPILOT_PROVIDER_API_KEY ? 'COPILOT_PROVIDER_API_KEY' : 'COPILOT_PROVIDER_BASE_URL',
      env: { ...pickLike(env, /^COPILOT_PROVIDER_/), COPILOT_OFFLINE: 'true' },
      hosts: hostsFor([env.COPILOT_PROVIDER_BASE_URL], []),
    };
  }
  if (!env.COPILOT_GITHUB_TOKEN) return undefined;
  const host = (env.COPILOT_GH_HOST || env.GH_HOST || 'github.com').replace(/^https:\/\/|\/$/g, '');
  return {
    source: 'COPILOT_GITHUB_TOKEN',
    env: pick(env, ['COPILOT_GITHUB_TOKEN', 'COPILOT_GH_HOST', 'GH_HOST']),
    hosts: hostsFor([], host === 'github.com' ? ['api.github.com', '*.githubcopilot.com'] : [`*.${host}`]),
  };
}

async function usualModel(env: NodeJS.ProcessEnv): Promise<string | undefined> {
  const folder = env.COPILOT_HOME || inHome(env, '.copilot');
  return env.COPILOT_MODEL || (await readUserFile(join(folder, 'settings.json'), settingsFile)).model;
}

export async function findLogins(env: NodeJS.ProcessEnv): Promise<Login[]> {
  const [login, model] = [loginIn(env), await usualModel(env)];
  return login ? [{ provider: 'github-copilot', source: login.source, model, family: familyOfModel(model ?? '') }] : [];
}

export async function resolveAccess(agent: AgentOptions, env: NodeJS.ProcessEnv): Promise<Access> {
  const login = loginIn(env);
  if (!login && !agent.env?.some((name) => env[name]))
    throw new FleetError('copilot has no login that Fleet can read.');
  const model = modelOption(agent) ? undefined : (agent.model ?? (await usualModel(env)));
  const { COPILOT_PROVIDER_API_KEY_COMMAND: command, ...given } = login?.env ?? {};
  if (command) given.COPILOT_PROVIDER_API_KEY = await keyFrom(['/bin/sh', '-c', command], env);
  const headers = (given.COPILOT_PROVIDER_HEADERS ?? '').split(/\n|\\n/).map((line) => line.split(/:\s*(.*)/, 2));
  const secrets = secretsIn([pickLike(given, /_(KEY|TOKEN)$/), Object.fromEntries(headers)]);
  return { hosts: [], ...login, env: given, modelArgs: model ? ['--model', model] : [], secrets };
}
