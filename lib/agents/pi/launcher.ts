// pi's own installer puts a shell script on PATH. That needs folders beside pi's logins, and a Node in the user's home.
import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { inHome } from '../logins/user-files.ts';
import type { LauncherTarget } from '../program/agent-program.ts';

export async function launcherTarget(launcher: string, env: NodeJS.ProcessEnv): Promise<LauncherTarget | undefined> {
  const install = join(dirname(dirname(launcher)), 'install');
  if (!existsSync(join(install, 'managed-install.json'))) return undefined;
  const version = await readFile(join(install, 'current-version'), 'utf8').catch(() => '');
  return {
    program: join(install, 'releases', version.trim(), 'node_modules/.bin/pi'),
    node: join(env.XDG_DATA_HOME || inHome(env, '.local/share'), 'pi-node/current/bin/node'),
  };
}
