import { familyOfModel } from '../../config/model-families.ts';
import { FleetError } from '../../errors.ts';
import type { Environment } from '../../system/process.ts';
import type { AgentOptions } from '../driver.ts';

/** Everything that one agent gets from the user's settings and logins. */
export interface Access {
  /** The arguments that choose the model. With none, the program chooses. */
  modelArgs: string[];
  /** The variable or file that the login came from. */
  source?: string;
  env: Environment;
  /** Files for its private home, by relative path. */
  files?: Record<string, string>;
  /** The user's settings that tune the model, for a program that takes them as an argument. */
  settings?: object;
  read?: string[];
  hosts: string[];
  secrets: string[];
  /** Set if the login is an access token that expires. Its refresh token stays on the host. */
  subscription?: Subscription;
  /** For a program that takes its login over its protocol. */
  signIn?: object;
}

export interface Subscription {
  /** The program's login file, which need not exist if the Keychain holds the login. Renewals lock beside it. */
  file: string;
  token: string;
  expiresAt: number;
}

export interface Login {
  provider: string;
  family?: string;
  /** To write in the config, if the program needs one to use this login. */
  model?: string;
  /** The variable or file that holds it. */
  source: string;
}

const SECRET_NAME = /key|token|secret|password|authorization|credential|^access$|^refresh$/i;

/**
 * The login of a program that has one provider at a time, and by default a model of `ownFamily`. Behind a gateway it
 * may be set to another maker's model, which the config must then name.
 */
export function singleLogin(provider: string, source: string, ownFamily: string, model: string | undefined): Login {
  const family = model === undefined ? ownFamily : familyOfModel(model);
  return { provider, source, family, model: family === ownFamily ? undefined : model };
}

/** Taking the next login instead would send the user's code, and the bill, to an account that they did not choose. */
export function unsupportedLogin(program: string, source: string): FleetError {
  return new FleetError(
    `${program} is set to log in through ${source}. Fleet cannot give that login to an agent, and takes no other in its place.`,
    `Choose a login that docs/agents.md lists, or run ${program} through the \`command\` driver with the \`env\` and \`network\` that it needs.`,
  );
}

/** The value of a command-line option. */
export function optionIn(args: string[], ...names: string[]): string | undefined {
  const words = args.flatMap((word) => /^(--[\w-]+)=(.*)$/s.exec(word)?.slice(1) ?? word);
  const index = words.findLastIndex((word) => names.includes(word));
  return index === -1 ? undefined : words[index + 1];
}

/** The model that an agent's own `command` or `args` choose. */
export const modelOption = ({ command = [], args }: AgentOptions): string | undefined =>
  optionIn([...command, ...args], '--model', '-m');

/** The credentials in some settings, recognized by the names of their keys. */
export function secretsIn(settings: unknown, secret = false): string[] {
  if (typeof settings === 'string') return secret && settings ? [settings.replace(/^Bearer /, '')] : [];
  if (typeof settings !== 'object' || settings === null) return [];
  return Object.entries(settings).flatMap(([name, value]) => secretsIn(value, SECRET_NAME.test(name)));
}

/** The allow-list entries for the base URLs that the user configured. With none, the provider's own hosts. */
export function hostsFor(urls: (string | undefined)[], own: string[]): string[] {
  const configured = urls.flatMap((url) => (url && URL.canParse(url) ? [new URL(url)] : []));
  const hosts = configured.map((url) => `${url.hostname}:${url.port || (url.protocol === 'http:' ? 80 : 443)}`);
  return hosts.length > 0 ? [...new Set(hosts)] : own.map((host) => `${host}:443`);
}
