import { createHash } from 'node:crypto';
import { createWriteStream } from 'node:fs';
import { mkdir, rm } from 'node:fs/promises';
import { dirname, join, posix } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { extract } from 'tar';
import { messageOf } from '../errors.ts';
import { programIn } from './find.ts';
import { PINS, type Tool } from './pins.ts';
import type { ProgressListener, ToolSource } from './source.ts';

const RELEASE_HOST = 'https://github.com';

/** The makers' own build for this machine. `FLEET_RELEASE_MIRROR` names a host that serves the same paths. */
export function releaseSource(tool: Tool, env: NodeJS.ProcessEnv): ToolSource | undefined {
  const release = PINS[tool].releases[`${process.platform}-${process.arch}`];
  if (!release) return undefined;
  const host = (env.FLEET_RELEASE_MIRROR || RELEASE_HOST).replace(/\/+$/, '');
  const name = posix.basename(release.archive);
  return {
    name: host,
    async install(prefix, progress) {
      const [file, bin] = [join(prefix, name), dirname(programIn(prefix, tool))];
      await mkdir(bin, { recursive: true });
      const expected = release.checksums && (await publishedChecksum(`${host}/${release.checksums}`, name));
      const actual = await download(`${host}/${release.archive}`, file, progress);
      if (expected && actual !== expected) throw new Error(`${name} does not match its published checksum`);
      const filter = (path: string): boolean => posix.normalize(path) === tool;
      await extract({ file, cwd: bin, filter, strict: true, preserveOwner: false });
      await rm(file);
    },
  };
}

async function publishedChecksum(url: string, name: string): Promise<string> {
  const lines = (await (await get(url)).text()).split('\n');
  const checksum = lines.map((line) => line.split(/\s+/)).find(([, file]) => file === name)?.[0];
  if (!checksum) throw new Error(`${url} has no checksum for ${name}`);
  return checksum;
}

/** Saves a URL to a file, and returns its SHA-256. */
async function download(url: string, file: string, progress: ProgressListener): Promise<string> {
  const { body, headers } = await get(url);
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

async function get(url: string): Promise<Response> {
  const response = await fetch(url).catch((error: Error) => {
    throw new Error(messageOf(error.cause ?? error) || error.message);
  });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}
