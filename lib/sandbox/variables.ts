import type { Environment } from '../system/process.ts';

/** The variables of these names that are set and not empty. */
export function pick(env: NodeJS.ProcessEnv, names: string[]): Environment {
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
}

const OPTION_LISTS = ['JAVA_TOOL_OPTIONS', 'MAVEN_ARGS', 'MAVEN_OPTS'];

/** Of two values for one name the later counts, but lists of options are joined. */
export function mergeVariables(...parts: (Environment | false | undefined)[]): Environment {
  const merged: Environment = {};
  for (const [name, value] of parts.flatMap((part) => Object.entries(part || {})))
    merged[name] = OPTION_LISTS.includes(name) && merged[name] ? `${merged[name]} ${value}` : value;
  return merged;
}

export function pickLike(env: NodeJS.ProcessEnv, pattern: RegExp): Environment {
  const names = Object.keys(env).filter((name) => pattern.test(name));
  return pick(env, names);
}
