import type { Environment } from '../system/process.ts';

/** The variables of these names that are set and not empty. */
export function pick(env: NodeJS.ProcessEnv, names: string[]): Environment {
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}

export function pickLike(env: NodeJS.ProcessEnv, pattern: RegExp): Environment {
  const names = Object.keys(env).filter((name) => pattern.test(name));
  return pick(env, names);
}
