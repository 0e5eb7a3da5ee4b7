import { existsSync, readFileSync } from 'node:fs';
import { inHome } from './user-files.ts';

/** The region that the AWS SDKs would choose. The sandbox lacks the user's profiles, so programs get it as AWS_REGION. */
export function awsRegion(env: NodeJS.ProcessEnv, profile = env.AWS_PROFILE || 'default'): string | undefined {
  const named = env.AWS_REGION || env.AWS_DEFAULT_REGION;
  const file = env.AWS_CONFIG_FILE || inHome(env, '.aws/config');
  if (named || !existsSync(file)) return named || undefined;
  const sections = readFileSync(file, 'utf8').split(/^\[(?:profile\s+)?/m);
  const section = sections.find((text) => text.startsWith(`${profile}]`));
  return /^region\s*=\s*([\w-]+)/m.exec(section ?? '')?.[1];
}
