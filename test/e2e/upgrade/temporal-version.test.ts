// Which `temporal` opens a root. The newer one here is the real server, which starts from a database with one more table.
import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { openDatabase } from '../../../lib/journal/database.ts';
import { Root } from '../../../lib/root/root.ts';
import { ensureTools } from '../../../lib/tools/ensure.ts';
import { TEMPORAL_SERVER } from '../../../lib/tools/pins.ts';
import { startServer } from '../../../workers/temporal/embedded-server.ts';
import { folder } from '../../sandbox/world.ts';

const real = await ensureTools(['temporal', 'bwrap']);
const [base, seed] = [folder(), new Root(folder())];
symlinkSync(real.bwrap, join(base, 'bwrap'));
// Nothing is in the cache, and nothing can be downloaded.
Object.assign(process.env, {
  XDG_CACHE_HOME: folder(),
  FLEET_RELEASE_MIRROR: `file://${base}`,
  MAMBA_EXE: '',
  CONDA_EXE: '',
});

function version(server: string, prepare = ':') {
  const bin = join(folder(), 'bin');
  mkdirSync(bin);
  const script = `[ "$1" = --version ] && echo 'temporal version 0.0.0-DEV (Server ${server}, UI 2.0.0)' && exit
    ${prepare}; echo ${server} >opened-by; exec '${real.temporal}' "$@"`;
  writeFileSync(join(bin, 'temporal'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return bin;
}

const pinned = version(TEMPORAL_SERVER);
const patched = version('1.31.9');
const newer = version('1.99.0', `[ -e history.sqlite ] || /bin/cp '${seed.file('temporal/history.sqlite')}' .`);

/** Starts and stops the root's server with these copies on PATH, and says which of them it was. */
async function openedBy(root: Root, ...copies: string[]) {
  process.env.PATH = [...copies, base].join(':');
  const { process: server } = await startServer(root, undefined);
  server.kill();
  await server.exit;
  return readFileSync(root.file('temporal/opened-by'), 'utf8').trim();
}

async function madeBy(copy: string, { released = false } = {}) {
  const root = new Root(folder());
  await openedBy(root, copy);
  if (released) rmSync(root.file('temporal/server-version.json'));
  return root;
}

const { PATH } = process.env;
afterEach(() => void (process.env.PATH = PATH));
beforeAll(async () => {
  await openedBy(seed, pinned);
  const db = openDatabase(seed.file('temporal/history.sqlite'), { timeout: 10_000 });
  db.exec('CREATE TABLE of_a_newer_server (id INTEGER); PRAGMA wal_checkpoint(TRUNCATE)');
  db.close();
});

test('a new root gets the pinned version, and keeps it behind a newer one', async () => {
  const root = new Root(folder());
  expect([await openedBy(root, newer, pinned), await openedBy(root, newer, pinned)]).toEqual([
    TEMPORAL_SERVER,
    TEMPORAL_SERVER,
  ]);
});

test('where the pinned version cannot be had, a root gets a newer one and stays on it', async () => {
  expect(await openedBy(await madeBy(newer), pinned, newer)).toBe('1.99.0');
});

test('a root with no record goes to the version that makes its tables', async () => {
  expect(await openedBy(await madeBy(pinned, { released: true }), newer, pinned)).toBe(TEMPORAL_SERVER);
  expect(await openedBy(await madeBy(newer, { released: true }), pinned, newer)).toBe('1.99.0');
});

test('if its version is gone, one with other tables is refused, and one with the same tables will do', async () => {
  const root = await madeBy(pinned);
  await expect(openedBy(root, newer)).rejects.toMatchObject({
    message: expect.stringMatching(/server 1.99.0, whose tables differ\n.*1.7.0 could not be installed/),
    hint: expect.stringContaining(`Server ${TEMPORAL_SERVER}`),
  });
  expect(await openedBy(root, newer, patched)).toBe('1.31.9');
});
