// A forge's HTTP API, through the `api` command of its own client, which holds the user's login.
import * as z from 'zod';
import { codeOf, FleetError } from '../errors.ts';
import { type Output, run } from '../system/run.ts';
import { oneLine } from '../text/format.ts';
import { parseAddress } from './address.ts';
import { type ForgeRepository, RateLimited } from './forge.ts';

export interface ForgeClient {
  forge: string;
  program: string;
  publicHost: string;
  /** The variables that name the user's own server. */
  hostVariables: string[];
  /** The variables with a token that the client would send to any server. */
  tokenVariables: string[];
  /** Arguments that print the stored token for a host, and connect to nothing. */
  printToken(host: string): string[];
  /** Turns off its prompts and update checks. */
  env: NodeJS.ProcessEnv;
}

interface ApiResponse {
  status: number;
  headers: Map<string, string>;
  body: string;
}

const TIMEOUT_MS = 300_000;
/** What GitHub asks for when it names no time. */
const DEFAULT_WAIT_MS = 60_000;
const PLAIN_OUTPUT = { NO_COLOR: '1', CLICOLOR_FORCE: '' };
const ESCAPES_FLAG = '--allow-escape-sequences';

/** The thing does not exist, or the user's login may not see it. */
class NotFound extends FleetError {}

/** For `catch`, where it is an answer that something does not exist. */
export function ignoreNotFound(error: unknown): undefined {
  if (error instanceof NotFound) return undefined;
  throw error;
}

/** Callers send one request at a time, since GitHub counts concurrent ones against a limit of their own. */
export class ForgeApi {
  private constructor(
    private readonly client: ForgeClient,
    private readonly repository: ForgeRepository,
    private readonly host: string,
    readonly project: string,
  ) {}

  /** Undefined unless the host is known to be this forge's, so that no token goes to another forge's server. */
  static async open(client: ForgeClient, repository: ForgeRepository): Promise<ForgeApi | undefined> {
    const location = parseAddress(repository.address);
    const api = location && new ForgeApi(client, repository, location.host, location.project);
    return (await api?.knowsHost()) ? api : undefined;
  }

  async get<T>(path: string, schema: z.ZodType<T>): Promise<T> {
    return this.parse(await this.request('GET', path), schema);
  }

  async text(path: string): Promise<string> {
    return (await this.request('GET', path)).body;
  }

  async send<T>(method: 'POST' | 'PUT' | 'PATCH', path: string, body: object, schema: z.ZodType<T>): Promise<T> {
    return this.parse(await this.request(method, path, body), schema);
  }

  /** All pages. @param key Where a page has its items, unless it is a list itself. */
  async list<T>(path: string, item: z.ZodType<T>, key?: string): Promise<T[]> {
    const schema = z.preprocess((page: Record<string, unknown>) => (key ? page[key] : page), z.array(item));
    const items: T[] = [];
    for (let page = 1; ; page++) {
      // The link's own address is not used: behind a proxy, it may name another host.
      const response = await this.request('GET', `${path}${path.includes('?') ? '&' : '?'}per_page=100&page=${page}`);
      items.push(...this.parse(response, schema));
      if (!response.headers.get('link')?.includes('rel="next"')) return items;
    }
  }

  private async knowsHost(): Promise<boolean> {
    const { client, host } = this;
    const named = client.hostVariables.map((name) => this.repository.env[name]?.replace(/^\w+:\/\/|[:/].*/g, ''));
    if ([client.publicHost, ...named].some((known) => known?.toLowerCase() === host)) return true;
    const withoutTokens = Object.fromEntries(client.tokenVariables.map((name) => [name, undefined]));
    const stored = await this.runClient(client.printToken(host), undefined, withoutTokens);
    return stored?.code === 0 && stored.stdout.trim() !== '';
  }

  /** Undefined if it is not installed. */
  private async runClient(args: string[], input?: string, more?: NodeJS.ProcessEnv): Promise<Output | undefined> {
    const env = { ...this.repository.env, ...PLAIN_OUTPUT, ...this.client.env, ...more };
    const options = { cwd: this.repository.path, env, input, allow: [1, 2, 4], timeout: TIMEOUT_MS };
    return run(this.client.program, args, options).catch((error: unknown) => {
      if (codeOf(error) === 'ENOENT') return undefined;
      throw error;
    });
  }

  private async request(method: string, path: string, body?: object, flags: string[] = []): Promise<ApiResponse> {
    const { forge, program } = this.client;
    const input = body ? ['--header=Content-Type: application/json', '--input=-'] : [];
    const args = ['api', `--hostname=${this.host}`, `--method=${method}`, '--include', ...input, ...flags, path];
    const output = await this.runClient(args, body && JSON.stringify(body));
    if (!output)
      throw new FleetError(
        `Fleet needs ${forge}'s command, ${program}, which is not on PATH.`,
        `Install it, then: ${this.loginCommand}`,
      );
    const response = parseResponse(output.stdout);
    if (response && output.code === 0) return response;
    // A newer gh prints a coloured log only with this flag, which an older one refuses.
    if (!body && flags.length === 0 && output.stderr.includes(ESCAPES_FLAG))
      return this.request(method, path, body, [ESCAPES_FLAG]);
    throw this.failure(`${method} ${path.split('?')[0]}`, output, response);
  }

  /** A plain `Error` is one that may pass by itself. */
  private failure(request: string, { code, stderr }: Output, response?: ApiResponse): Error {
    const { forge, program } = this.client;
    const until = response && limitedUntil(response);
    if (until) return new RateLimited(until);
    const status = response?.status ?? 0;
    const said = oneLine((status >= 400 && status < 500 && response?.body) || stderr, 500);
    // gh exits with 4 when it has no login, and glab sends no request when it cannot renew one.
    if (status === 401 || code === 4 || (!response && /invalid_grant/.test(stderr)))
      return new FleetError(
        `${this.host} does not accept the login of ${program}: ${said}`,
        `Log in again: ${this.loginCommand}`,
      );
    const message = `${request} failed on ${forge}${status >= 300 ? ` with status ${status}` : ''}: ${said}`;
    const hint = `Check that your login may use ${this.project}: ${program} auth status --hostname ${this.host}`;
    if (status === 404 || status === 410) return new NotFound(message, hint);
    if (status === 403) return new FleetError(message, hint);
    return status >= 300 && status < 500 && status !== 408 ? new FleetError(message) : new Error(message);
  }

  private get loginCommand(): string {
    return `${this.client.program} auth login --hostname ${this.host}`;
  }

  private parse<T>({ body }: ApiResponse, schema: z.ZodType<T>): T {
    try {
      return schema.parse(JSON.parse(body));
    } catch (cause) {
      throw new Error(`${this.host} gave an answer that Fleet cannot read: ${oneLine(body, 200)}`, { cause });
    }
  }
}

/** What `--include` prints: a status line, the headers, an empty line and the body. */
function parseResponse(output: string): ApiResponse | undefined {
  const [head, status, lines = ''] = /^HTTP\/\S+ (\d{3})[^\n]*\n((?:[^\r\n]+\r?\n)*)\r?\n/.exec(output) ?? [];
  if (!head) return undefined;
  const headers = new Map(
    Array.from(lines.matchAll(/^([\w-]+): (.*)/gm), ([, name = '', value = '']) => [name.toLowerCase(), value]),
  );
  return { status: Number(status), headers, body: output.slice(head.length) };
}

/** For a request that failed. GitHub also reports a limit with status 403, and in GraphQL with 200. */
function limitedUntil({ status, headers, body }: ApiResponse): number | undefined {
  const header = (name: string): number => Number(headers.get(name) ?? headers.get(`x-${name}`));
  const [retryAfter, isUsedUp] = [header('retry-after'), header('ratelimit-remaining') === 0];
  const saysSo = isUsedUp || retryAfter >= 0 || /rate.limit/i.test(body);
  if (status !== 429 && !([200, 403].includes(status) && saysSo)) return undefined;
  if (retryAfter >= 0) return Date.now() + retryAfter * 1000;
  // The reset is a time on the forge's clock, which may differ from this machine's.
  const forgeNow = Date.parse(headers.get('date') ?? '') || Date.now();
  const wait = header('ratelimit-reset') * 1000 - forgeNow;
  return Date.now() + (isUsedUp && wait > 0 ? wait : DEFAULT_WAIT_MS);
}
