import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { unescape } from 'node:querystring';
import { codeOf, FleetError, messageOf } from '../../errors.ts';
import type { Environment } from '../../system/process.ts';
import { isLoopback } from '../network/addresses.ts';
import { pickLike } from '../variables.ts';

export interface RegistrySettings {
  env: Environment;
  /** Contents by path, relative to the sandbox's home. They hold tokens: keep them out of any agent's home. */
  files: Record<string, string>;
  /** What to mask in logs. */
  secrets: string[];
  /** Network entries for the registries that the settings name. */
  hosts: string[];
}

export type Table = Record<string, unknown>;

const SECRET = /(token|password|auth|ident|[^a-z]key)$|^key$/i;
/** Names of settings that say where packages come from, as opposed to where they are published. */
const SOURCE = /registry|index|url|find.links|mirror|goproxy|gosumdb/i;

export const isTable = (value: unknown): value is Table => typeof value === 'object' && value !== null;

export function pickKeys(table: Table, key: RegExp): Table {
  return Object.fromEntries(Object.entries(table).filter(([name]) => key.test(name)));
}

/** Gathers the settings of several package managers, and finds the hosts and secrets in each. */
export class Collector {
  private readonly env: Environment = {};
  private readonly files: Record<string, string> = {};
  private readonly secrets = new Set<string>();
  private readonly hosts = new Set<string>();
  readonly configHome: string;

  constructor(
    readonly userEnv: NodeJS.ProcessEnv,
    readonly home: string,
  ) {
    this.configHome = userEnv.XDG_CONFIG_HOME || join(home, '.config');
  }

  /** A file's text, or none if it is missing. */
  async read(path: string): Promise<string> {
    try {
      return new TextDecoder().decode(await readFile(path)).replaceAll('\r\n', '\n');
    } catch (error) {
      if (['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) return '';
      throw new FleetError(`Fleet cannot read the registry settings in ${path}: ${messageOf(error)}`, `ls -l ${path}`);
    }
  }

  async readTable(path: string, parse: (text: string) => unknown): Promise<Table> {
    const text = await this.read(path);
    try {
      const table = parse(text);
      return isTable(table) ? table : {};
    } catch (error) {
      // The rest of a parser's message quotes the file, tokens and all.
      const [cause] = messageOf(error).split('\n');
      throw new FleetError(`The registry settings in ${path} are not valid: ${cause}`, `Correct them: $EDITOR ${path}`);
    }
  }

  setVariable(name: string, value: string): void {
    this.env[name] = value;
    this.inspect(name, value);
  }

  copyVariables(name: RegExp): void {
    for (const [key, value] of Object.entries(pickLike(this.userEnv, name))) this.setVariable(key, value);
  }

  /** @param settings What the text says. */
  setFile(path: string, text: string, settings: Table): void {
    if (Object.keys(settings).length === 0) return;
    this.files[path] = text;
    this.inspect(path, settings);
  }

  /** Copies a file of certificate authorities into the home, and returns its path from there. */
  async copyCertificates(path: string, owner: string): Promise<string> {
    const copy = `.config/certificates/${owner}.pem`;
    this.files[copy] = await this.read(resolve(this.home, path.replace(/^~\//, '')));
    return copy;
  }

  /** Fills in `${NAME}`, `${NAME?}` and `${NAME:-fallback}`, so that the variable itself need not be passed on. */
  expand(text: string): string {
    return text.replace(/\$\{(\w+)(?:\?|:?-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      const value = this.userEnv[name] || fallback || '';
      if (SECRET.test(name)) this.secrets.add(value);
      return value;
    });
  }

  /** pip, uv and Go log in from this file. Only the entries of registries are taken. */
  async copyNetrc(): Promise<void> {
    const registries = [...this.hosts].map((host) => host.replace(/:\d+$/, ''));
    if (registries.length === 0) return;
    const text = await this.read(this.userEnv.NETRC || join(this.home, '.netrc'));
    for (const entry of text.replace(/^\s*#.*/gm, '').split(/(?<!\S)(?=machine\s|default\s|macdef\s)/)) {
      if (!registries.includes(/^machine\s+(\S+)/.exec(entry)?.[1] ?? '')) continue;
      this.files['.netrc'] = `${this.files['.netrc'] ?? ''}${entry.trim()}\n`;
      const [, quoted, bare] = /\spassword\s+(?:"(.*?)"|(\S+))/.exec(entry) ?? [];
      this.secrets.add(quoted ?? bare ?? '');
    }
  }

  result(): RegistrySettings {
    const { env, files, secrets, hosts } = this;
    return { env, files, secrets: [...secrets].filter(Boolean), hosts: [...hosts] };
  }

  private inspect(name: string, value: unknown): void {
    if (Array.isArray(value)) for (const item of value) this.inspect(name, item);
    else if (isTable(value)) for (const [key, item] of Object.entries(value)) this.inspect(key, item);
    else if (typeof value !== 'string' || /^(true|false|0|1)$/.test(value)) return;
    else if (SECRET.test(name)) this.secrets.add(value).add(value.replace(/^(Bearer|Basic) /, ''));
    else for (const url of value.match(/https?:\/\/[^\s,|]+/g) ?? []) this.inspectUrl(url, SOURCE.test(name));
  }

  private inspectUrl(text: string, isSource: boolean): void {
    if (!URL.canParse(text)) return;
    const { host, hostname, port } = new URL(text);
    // A user name with no password is a token. It is taken from the text, because `URL` re-encodes it.
    const [, user = '', password = user] = /\/\/([^/:]*)(?::([^/]+)|:)?@/.exec(text) ?? [];
    this.secrets.add(password).add(unescape(password));
    // A sandbox cannot forward a local port below 1024, and must still start for a project that does not need it.
    if (isSource && !(isLoopback(hostname.replace(/[[\]]/g, '')) && Number(port) < 1024)) this.hosts.add(host);
  }
}
