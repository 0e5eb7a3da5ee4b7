// Every test names a loopback mirror, so that none can reach the real release host.
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync } from 'node:fs';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { create } from 'tar';
import { FleetError } from '../../lib/errors.ts';
import { builtFile } from '../../lib/system/package.ts';
import { ensureTool, ensureTools, requireGit } from '../../lib/tools/ensure.ts';
import { findTool } from '../../lib/tools/find.ts';
import { PINS } from '../../lib/tools/pins.ts';

const platform = `${process.platform}-${process.arch}`;
const [jjRelease, temporalRelease] = [PINS.jj.releases[platform], PINS.temporal.releases[platform]];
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

const publishJj = () => (served[jjRelease.archive] = archive('./jj', 'echo jj 0.40.0'));

function publishTemporal(script = `echo '${TEMPORAL_SAYS}'`) {
  const bytes = (served[temporalRelease.archive] = archive('temporal', script));
  const checksum = createHash('sha256').update(bytes).digest('hex');
  served[temporalRelease.checksums] = `0000  other.zip\n${checksum}  ${basename(temporalRelease.archive)}\n`;
}

function ensureJjElsewhere() {
  const module = JSON.stringify(builtFile('lib/tools/ensure.js'));
  const script = `import(${module}).then((tools) => tools.ensureTool('jj')).then(console.log)`;
  return execa(process.execPath, ['--eval', script], { env, extendEnv: false, reject: false });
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
    ['bwrap', '--overlay-src SRC', true],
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
    expect([requests.length, readFileSync(runs, 'utf8')]).toEqual([2, 'run\n']);
  });

  test.each([
    ['does not match its published checksum', temporalRelease.archive, () => archive('temporal', 'echo other')],
    ['has no checksum', temporalRelease.checksums, () => '0000  other.zip\n'],
    ['answered 404', temporalRelease.checksums, () => undefined],
  ])('a download is refused with "%s"', async (cause, path, answer) => {
    publishTemporal();
    served[path] = answer();
    await expect(ensureTool('temporal', { env })).rejects.toThrow(cause);
    expect(readdirSync(cache)).toEqual([]);
  });

  test.each([
    ['a web page', () => '<html>Sign in</html>'],
    ['a cut archive', () => publishJj().subarray(0, 100)],
    ['another version', () => archive('jj', 'echo jj 0.12.0')],
  ])('%s never enters the cache', async (_, answer) => {
    served[jjRelease.archive] = answer();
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
    const stalled = new Promise((resolve) => (served[jjRelease.archive] = (response) => response.write(half, resolve)));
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

describe('from conda-forge', () => {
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
      / --override-channels --channel conda-forge jujutsu=0.40.0\n$/,
    );
  });
});

test('one error names every tool that cannot be had, why, and what to install', async () => {
  publishJj();
  const error = await ensureTools(['temporal', 'jj', 'bwrap'], { env }).catch((error) => error);
  expect(error).toBeInstanceOf(FleetError);
  expect(error.message).toMatch(/no suitable temporal and bwrap.*\n {2}temporal: .*404\n {2}bwrap: .*conda-forge/);
  expect(error.hint).toMatch(/micromamba create .* temporalio-cli=1.7.0 bubblewrap=0.11/);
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
