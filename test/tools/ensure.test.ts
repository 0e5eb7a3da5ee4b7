// Every test names a loopback mirror, so that none can reach the real release host.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, request as forward, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { create } from 'tar';
import { FleetError } from '../../lib/errors.ts';
import { builtFile } from '../../lib/system/package.ts';
import { ensureTool, ensureTools, requireGit } from '../../lib/tools/ensure.ts';
import { findTool } from '../../lib/tools/find.ts';
import { PINS, PLATFORM } from '../../lib/tools/pins.ts';

const [jjRelease, temporalRelease] = [PINS.jj.releases[PLATFORM], PINS.temporal.releases[PLATFORM]];
const pinned = structuredClone([jjRelease, temporalRelease]);
const TEMPORAL_SAYS = 'temporal version 1.7.0 (Server 1.31.0, UI 2.49.1)';

let folder: string, bin: string, cache: string, env: NodeJS.ProcessEnv;
let served: Record<string, Buffer | string | ((response: ServerResponse) => void)>;
let requests: string[];

const mirror = createServer((request, response) => {
  const path = request.url.slice(1);
  const answer = served[path];
  requests.push(path);
  if (typeof answer === 'function') answer(response);
  else if (answer) response.end(answer);
  else response.writeHead(404).end();
});

beforeAll(() => once(mirror.listen(0, '127.0.0.1'), 'listening'));
afterAll(() => void mirror.close().closeAllConnections());
afterEach(() => rmSync(folder, { recursive: true }));
beforeEach(() => {
  folder = realpathSync(mkdtempSync(join(tmpdir(), 'fleet-tools-')));
  [bin, cache] = [join(folder, 'bin'), join(folder, 'a home/.cache/fleet/tools')];
  const { port } = mirror.address() as AddressInfo;
  env = { PATH: bin, HOME: join(folder, 'a home'), FLEET_RELEASE_MIRROR: `http://127.0.0.1:${port}/` };
  [served, requests] = [{}, []];
  [jjRelease.sha256, temporalRelease.sha256] = pinned.map(({ sha256 }) => sha256);
});

function program(path: string, script: string) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return path;
}

function archive(entry: string, script: string) {
  const [cwd, file] = [join(folder, 'release'), join(folder, 'release.tgz')];
  program(join(cwd, entry), script);
  writeFileSync(join(cwd, 'LICENSE'), 'MIT');
  create({ cwd, file, gzip: true, sync: true }, ['LICENSE', entry]);
  return readFileSync(file);
}

/** Serves a stand-in for a release, and pins it in this process. */
function publish(release, bytes) {
  release.sha256 = createHash('sha256').update(bytes).digest('hex');
  return (served[release.name] = bytes);
}

const publishJj = () => publish(jjRelease, archive('./jj', 'echo jj 0.40.0'));

const publishTemporal = (script = `echo '${TEMPORAL_SAYS}'`) => publish(temporalRelease, archive('temporal', script));

function ensureJjElsewhere() {
  const load = (name) => `(await import(${JSON.stringify(builtFile(`lib/tools/${name}.js`))}))`;
  const script = `${load('pins')}.PINS.jj.releases['${PLATFORM}'].sha256 = '${jjRelease.sha256}';
    console.log(await ${load('ensure')}.ensureTool('jj'));`;
  return execa(process.execPath, ['--input-type=module', '--eval', script], { env, extendEnv: false, reject: false });
}

describe('on PATH', () => {
  test.each([
    ['temporal', 'temporal version 0.0.0-DEV (Server 1.31.0, UI 2.49.1)', true],
    ['temporal', 'temporal version 2.0.0 (Server 1.100.0, UI 3.0.0)', true],
    ['temporal', 'temporal version 1.1.2 (Server 1.25.2, UI 2.31.2)', false],
    ['temporal', 'temporal version 1.31.0', false],
    ['jj', 'jj 0.40.1-7fb2b711', true],
    ['jj', 'jj 0.39.0', false],
    ['jj', 'jj 0.41.0', false],
    ['bwrap', '--ro-bind-try SRC DEST', true],
    ['bwrap', '--ro-bind SRC DEST', false],
  ] as const)('a %s that says "%s" is suitable: %s', async (tool, says, suitable) => {
    const path = program(join(bin, tool), `echo '${says}'`);
    expect(await findTool(tool, env)).toBe(suitable ? path : undefined);
    expect([requests, existsSync(cache)]).toEqual([[], false]);
  });

  test("the real jj is suitable, whatever the user's settings for it hold", async () => {
    const jj = await ensureTool('jj', { env: { ...process.env, FLEET_RELEASE_MIRROR: env.FLEET_RELEASE_MIRROR } });
    const settings = join(folder, 'jj.toml');
    writeFileSync(settings, 'not [ toml');
    expect(await findTool('jj', { ...env, PATH: dirname(jj), JJ_CONFIG: settings })).toBe(jj);
  });

  test('a suitable copy wins over the cache, also behind a broken one', async () => {
    publishJj();
    await ensureTool('jj', { env });
    program(join(bin, 'jj'), 'exit 1');
    const later = program(join(folder, 'later/jj'), 'echo jj 0.40.0');
    expect(await ensureTool('jj', { env: { ...env, PATH: `${bin}:${dirname(later)}` } })).toBe(later);
  });

  test('a bwrap without overlays is used only if no other has them', async () => {
    const old = program(join(bin, 'bwrap'), 'echo --ro-bind-try');
    expect(await ensureTool('bwrap', { env })).toBe(old);
    const cached = program(join(cache, 'bwrap-0.11/bin/bwrap'), '');
    expect(await ensureTool('bwrap', { env })).toBe(cached);
    const later = program(join(folder, 'later/bwrap'), 'echo --ro-bind-try --overlay-src');
    expect(await ensureTool('bwrap', { env: { ...env, PATH: `${bin}:${dirname(later)}` } })).toBe(later);
  });
});

describe("from the makers' releases", () => {
  test('tools are installed with progress', async () => {
    publishJj();
    publishTemporal();
    const lines: string[] = [];
    const paths = await ensureTools(['jj', 'temporal'], { env, progress: (line) => lines.push(line) });
    expect(paths).toEqual({ jj: `${cache}/jj-0.40.0/bin/jj`, temporal: `${cache}/temporal-1.7.0/bin/temporal` });
    expect((await execa(paths.temporal)).stdout).toBe(TEMPORAL_SAYS);
    expect(lines.join('\n')).toMatch(/Installing jj 0.40.0.*100%.*Installing temporal 1.7.0.*100%/s);
  });

  test('a cached copy is neither fetched nor run again, even if it is on PATH', async () => {
    const runs = join(folder, 'runs');
    publishTemporal(`echo run >> '${runs}'; echo '${TEMPORAL_SAYS}'`);
    env.XDG_CACHE_HOME = join(folder, 'xdg');
    const path = await ensureTool('temporal', { env });
    expect(path).toBe(join(folder, 'xdg/fleet/tools/temporal-1.7.0/bin/temporal'));
    expect(await ensureTool('temporal', { env })).toBe(path);
    expect(await findTool('temporal', { ...env, PATH: dirname(path) })).toBe(path);
    expect([requests.length, readFileSync(runs, 'utf8')]).toEqual([1, 'run\n']);
  });

  test('an archive other than the pinned one is refused, and never run', async () => {
    served[temporalRelease.name] = archive('temporal', `: >'${folder}/ran'; echo '${TEMPORAL_SAYS}'`);
    await expect(ensureTool('temporal', { env })).rejects.toThrow(`not the pinned ${temporalRelease.sha256}`);
    expect([readdirSync(cache), existsSync(join(folder, 'ran'))]).toEqual([[], false]);
  });

  test.each([
    ['a web page', () => '<html>Sign in</html>'],
    ['a cut archive', () => publishJj().subarray(0, 100)],
    ['another version', () => archive('jj', 'echo jj 0.12.0')],
  ])('%s never enters the cache', async (_, answer) => {
    publish(jjRelease, answer());
    await expect(ensureTool('jj', { env })).rejects.toThrow(FleetError);
    expect(readdirSync(cache)).toEqual([]);
  });

  test('a copy that was deleted is installed again', async () => {
    publishJj();
    const path = await ensureTool('jj', { env });
    rmSync(path);
    expect((await execa(await ensureTool('jj', { env }))).stdout).toBe('jj 0.40.0');
  });

  test('ten processes at once download once', async () => {
    publishJj();
    const results = await Promise.all(Array.from({ length: 10 }, ensureJjElsewhere));
    expect(results.map(({ stdout, stderr }) => stdout + stderr)).toEqual(Array(10).fill(`${cache}/jj-0.40.0/bin/jj`));
    expect(requests).toHaveLength(1);
  });

  test('a waiting installer takes over from one that is killed midway, and clears up after it', async () => {
    const half = publishJj().subarray(0, 100);
    const stalled = new Promise((resolve) => (served[jjRelease.name] = (response) => response.write(half, resolve)));
    const first = ensureJjElsewhere();
    await stalled;
    expect(await findTool('jj', env)).toBeUndefined();
    publishJj();
    const path = await ensureTool('jj', { env, progress: (line) => /^Waiting/.test(line) && first.kill('SIGKILL') });
    expect((await first).signal).toBe('SIGKILL');
    expect((await execa(path)).stdout).toBe('jj 0.40.0');
    expect(readdirSync(cache)).toEqual(['jj-0.40.0', basename(realpathSync(join(cache, 'jj-0.40.0')))]);
  });
});

describe('behind a proxy', () => {
  let asked: string[], origin: string, address: string;
  const proxy = createServer((request, response) => {
    asked.push(`${request.url} ${request.headers['proxy-authorization'] ?? ''}`.trim());
    const { port } = mirror.address() as AddressInfo;
    forward({ host: '127.0.0.1', port, path: new URL(request.url).pathname }, (answer) =>
      answer.pipe(response.writeHead(answer.statusCode, answer.headers)),
    ).end();
  }).on('connect', (request, socket) => {
    asked.push(`CONNECT ${request.url}`);
    socket.end('HTTP/1.1 403 Forbidden\r\n\r\n');
  });

  beforeAll(() => once(proxy.listen(0, '127.0.0.1'), 'listening'));
  afterAll(() => void proxy.close().closeAllConnections());
  beforeEach(() => {
    asked = [];
    address = `127.0.0.1:${(proxy.address() as AddressInfo).port}`;
    // This also reaches the mirror, and unlike a loopback address it is not exempt from a proxy.
    origin = `0.0.0.0:${(mirror.address() as AddressInfo).port}`;
    env.FLEET_RELEASE_MIRROR = `http://${origin}`;
    publishJj();
  });

  test('a download goes through it, with its login', async () => {
    await ensureTool('jj', { env: { ...env, HTTP_PROXY: `http://me:p%40ss@${address}` } });
    expect(asked).toEqual([`http://${origin}/${jjRelease.name} Basic ${btoa('me:p@ss')}`]);
  });

  test('NO_PROXY exempts a host', async () => {
    await ensureTool('jj', { env: { ...env, http_proxy: address, NO_PROXY: 'other.invalid, 0.0.0.0' } });
    expect([asked, requests]).toEqual([[], [jjRelease.name]]);
  });

  test('a redirect to HTTPS asks HTTPS_PROXY for a tunnel, and a refusal is named', async () => {
    served[jjRelease.name] = (response) => response.writeHead(302, { location: `https://${origin}/asset` }).end();
    await expect(ensureTool('jj', { env: { ...env, HTTPS_PROXY: address } })).rejects.toThrow(/Proxy.*403/);
    expect(asked).toEqual([`CONNECT ${origin}`]);
  });
});

describe('from conda-forge', () => {
  test('a package other than the pinned one is refused', async () => {
    const record = `"$5/conda-meta/${PINS.bwrap.conda[PLATFORM].name.replaceAll('=', '-')}.json"`;
    env.CONDA_EXE = program(join(folder, 'conda'), `/bin/mkdir -p "$5/conda-meta"; echo '{"sha256":"00"}' >${record}`);
    await expect(ensureTool('bwrap', { env })).rejects.toThrow('has the SHA-256 00, and not the pinned');
    expect(readdirSync(cache)).toEqual([]);
  });

  test('the real bubblewrap is installed, and runs with its libraries', async () => {
    const { stdout: client } = await execa('sh', [
      '-c',
      'command -v micromamba || command -v mamba || command -v conda',
    ]);
    mkdirSync(bin);
    symlinkSync(client, join(bin, basename(client)));
    const own = { ...process.env, ...env, HOME: process.env.HOME, XDG_CACHE_HOME: join(folder, 'a cache') };
    const path = await ensureTool('bwrap', { env: own });
    expect(path).toBe(join(folder, 'a cache/fleet/tools/bwrap-0.11/bin/bwrap'));
    expect((await execa(path, ['--version'], { extendEnv: false })).stdout).toMatch(/^bubblewrap 0\.11\./);
  });

  test('only that channel is asked for, and a client that fails gives way to the release', async () => {
    env.CONDA_EXE = program(join(folder, 'conda'), `echo "$@" > '${folder}/asked'; exit 1`);
    publishJj();
    expect(await ensureTool('jj', { env })).toBe(`${cache}/jj-0.40.0/bin/jj`);
    expect(readFileSync(join(folder, 'asked'), 'utf8')).toMatch(
      / --override-channels --channel conda-forge jujutsu=0.40.0=\w+\n$/,
    );
  });
});

test('one error names every tool that cannot be had, why, and what to install', async () => {
  publishJj();
  const error = await ensureTools(['temporal', 'jj', 'bwrap'], { env }).catch((error) => error);
  expect(error).toBeInstanceOf(FleetError);
  expect(error.message).toMatch(/no suitable temporal and bwrap.*\n {2}temporal: .*404\n {2}bwrap: .*no download/);
  expect(error.hint).toMatch(/put the Temporal CLI 1.7 or newer on PATH.\n.*sudo apt install bubblewrap$/);
  expect(error.message + error.hint).not.toMatch(/mamba|conda/);
  expect(await findTool('jj', env)).toBeDefined();
});

describe('git', () => {
  test.each(['2.38.0', '2.39.5 (Apple Git-154)', '2.100.1', '3.0.0'])('%s will do', async (version) => {
    program(join(bin, 'git'), `echo 'git version ${version}'`);
    await expect(requireGit(env)).resolves.toBeUndefined();
  });

  test.each(['2.37.7', '2.9.5'])('%s is refused', async (version) => {
    program(join(bin, 'git'), `echo 'git version ${version}'`);
    await expect(requireGit(env)).rejects.toThrow(`Fleet needs git 2.38 or newer, and this is git version ${version}.`);
  });

  test('a missing one is refused', () => expect(requireGit(env)).rejects.toThrow('there is none on PATH'));
});
