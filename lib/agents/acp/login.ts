// A program with no preset gets nothing but what fleet.yaml grants it.
import type { AgentOptions } from '../driver.ts';
import type { Access, Login } from '../logins/access.ts';

export const findLogins = (): Promise<Login[]> => Promise.resolve([]);

export function resolveAccess({ env: names = [] }: AgentOptions, env: NodeJS.ProcessEnv): Promise<Access> {
  // One that is granted no variable may need none, as with a local model.
  const source = names.length === 0 ? 'its own settings' : names.filter((name) => env[name]).join(', ') || undefined;
  return Promise.resolve({ modelArgs: [], source, env: {}, hosts: [], secrets: [] });
}
