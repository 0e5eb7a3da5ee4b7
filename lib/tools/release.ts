import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar';
import { Agent, type Dispatcher, fetch, Pool, ProxyAgent } from 'undici';
import { messageOf } from '../errors.ts';
import { canonicalHost } from '../sandbox/network/hosts.ts';
import { upstreamFor } from '../sandbox/network/upstream.ts';
import { programIn } from './find.ts';
import { PINS, PLATFORM, type Tool } from './pins.ts';
import { type ProgressListener, requireChecksum, type ToolSource } from './source.ts';

const RELEASE_HOST = 'https://github.com';

/** The makers' own build for this machine. `FLEET_RELEASE_MIRROR` names a host that serves the same paths. */
export function releaseSource(tool: Tool, env: NodeJS.ProcessEnv): ToolSource | undefined {
  const release = PINS[tool].releases[PLATFORM];
  if (!release) return undefined;
  const host = (env.FLEET_RELEASE_MIRROR || RELEASE_HOST).replace(/\/+$/, '');
  const name = posix.basename(release.name);
  return {
    name: host,
    async install(prefix, progress) {
      const [file, bin] = [join(prefix, name), dirname(programIn(prefix, tool))];
      await mkdir(bin, { recursive: true });
      const dispatcher = dispatcherFor(env);
      const actual = await download(`${host}/${release.name}`, file, dispatcher, progress).finally(() =>
        dispatcher.destroy(),
      );
      requireChecksum(release, actual);
      const filter = (path: string): boolean => posix.normalize(path) === tool;
      await extract({ file, cwd: bin, filter, strict: true, preserveOwner: false });
      await rm(file);
    },
  };
}

/** Chooses between the user's proxy and none for each origin, since a release redirects to another host. */
function dispatcherFor(env: NodeJS.ProcessEnv): Dispatcher {
  return new Agent({
    factory(origin, options) {
      const { protocol, hostname, port } = new URL(origin);
      const [scheme, usualPort] = protocol === 'https:' ? (['https', 443] as const) : (['http', 80] as const);
      const uri = upstreamFor(
        { host: canonicalHost(hostname) ?? hostname, port: Number(port) || usualPort },
        scheme,
        env,
      );
      // undici speaks no SOCKS, and many proxies open tunnels only for HTTPS.
      return uri && /^https?:/i.test(uri) ? new ProxyAgent({ uri, proxyTunnel: false }) : new Pool(origin, options);
    },
  });
}

/** Saves a URL to a file, and returns its SHA-256. */
async function download(
  url: string,
  file: string,
  dispatcher: Dispatcher,
  progress: ProgressListener,
): Promise<string> {
  const { ok, status, body, headers } = await fetch(url, { dispatcher }).catch((error: Error) => {
    throw new Error(causeOf(error));
  });
  if (!ok) throw new Error(`${url} answered ${status}`);
  const size = Number(headers.get('content-length'));
  const hash = createHash('sha256');
  await pipeline(async function* () {
    let [received, reported] = [0, 0];
    for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
      hash.update(chunk);
      received += chunk.length;
      const percent = size ? Math.floor((received / size) * 4) * 25 : 0;
      if (percent > reported) progress(`Downloaded ${percent}% of ${Math.ceil(size / 1e6)} MB`);
      reported = percent;
      yield chunk;
    }
  }, createWriteStream(file));
  return hash.digest('hex');
}

/** `fetch` wraps what went wrong in errors that say only that it failed. */
function causeOf(error: unknown): string {
  const { cause } = error as Error;
  return (cause ? causeOf(cause) : '') || messageOf(error);
}
