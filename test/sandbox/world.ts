// Folders, sandboxes and loopback servers for the tests of processes and sandboxes. All are gone after each file.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, realpathSync, symlinkSync, writeFileSync } from 'node:fs';
import type { AddressInfo, Server, Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { openSandbox } from '../../lib/sandbox/open.ts';
import type { SandboxSpec, Sandbox } from '../../lib/sandbox/sandbox.ts';
import type { Running } from '../../lib/system/process.ts';
import { removeTree } from '../../lib/system/remove-tree.ts';
import { IMAGE, podmanIn } from './podman.ts';

const isMac = process.platform === 'darwin';
/** The kinds that keep the promise of isolation on this system. A new one joins every suite by being listed here. */
export const ISOLATING = isMac ? (['seatbelt'] as const) : (['bwrap', 'container'] as const);
export const KINDS = [...ISOLATING, 'none'] as const;

const cleanups: (() => unknown)[] = [];
afterAll(async () => {
  for (const cleanup of cleanups) await cleanup();
});

/** Files by path: text, which is executable if it starts with `#!`, or a symlink. */
export type Files = Record<string, string | { link: string }>;

export function folder(files: Files = {}, parent = tmpdir()) {
  const root = realpathSync(mkdtempSync(join(parent, 'fleet-test-')));
  cleanups.push(() => removeTree(root));
  for (const [name, content] of Object.entries(files)) {
    const path = join(root, name);
    mkdirSync(dirname(path), { recursive: true });
    if (typeof content !== 'string') symlinkSync(content.link, path);
    else writeFileSync(path, content, { mode: content.startsWith('#!') ? 0o755 : 0o644 });
  }
  return root;
}

let podman;

/** The options that open a sandbox of this kind. Containers get an engine's store of this file's own. */
export async function optionsFor(kind, userEnv = process.env, hidden = []) {
  if (kind !== 'container') return { userEnv, hidden };
  podman ??= podmanIn(folder(), cleanups);
  return { userEnv: { ...userEnv, ...(await podman) }, hidden, engine: 'podman', image: IMAGE };
}

export const open = async (kind, ...rest) => openSandbox(kind, await optionsFor(kind, ...rest));

export const read = (...path: string[]) => readFileSync(join(...path), 'utf8');
export const layer = (files: Files = {}) => ({ source: folder(files), scratch: join(folder(), 'scratch') });

export function sandboxSpec(parts: Partial<SandboxSpec> = {}): SandboxSpec {
  const nothing = { layers: {}, caches: {}, read: [], write: [], env: {}, network: { hosts: [] } };
  return { workspace: folder(), writable: true, home: folder(), ...nothing, ...parts };
}

export async function finish(running: Running, input = '') {
  running.stdin.end(input);
  const [stdout, stderr, code] = await Promise.all([text(running.stdout), text(running.stderr), running.exit]);
  return { stdout, stderr, code };
}

export async function sh(sandbox: Sandbox, script: string, spec = sandboxSpec()) {
  const running = await sandbox.start(['sh', '-c', script], spec);
  return { ...(await finish(running)), ...running.traffic() };
}

/** The output of a script, every command of which must succeed. */
export async function output(sandbox: Sandbox, script: string, spec = sandboxSpec()) {
  const { stdout, stderr, code } = await sh(sandbox, `set -e\n${script}`, spec);
  if (code !== 0) throw new Error(`exit ${code}: ${stderr}`);
  return stdout.trim();
}

export async function listen(server: Server) {
  server.on('connection', (socket: Socket) => cleanups.push(() => socket.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  cleanups.push(() => server.close());
  return (server.address() as AddressInfo).port;
}

/** The live processes whose command line holds this text. */
export function processesWith(mark: string) {
  if (isMac) {
    const lines = execFileSync('ps', ['-Aww', '-o', 'pid=,command='], { encoding: 'utf8' }).split('\n');
    return lines.filter((line) => line.includes(mark.replaceAll('\0', ' '))).map((line) => String(parseInt(line)));
  }
  return readdirSync('/proc').filter((pid) => {
    try {
      return /^\d+$/.test(pid) && read('/proc', pid, 'cmdline').includes(mark);
    } catch {
      return false;
    }
  });
}

/** A long time for `sleep`, by which a test knows its own processes. */
export const uniqueSeconds = () => `300.${String(Math.random()).slice(2, 14)}`;

export async function until(condition: () => boolean) {
  for (const deadline = Date.now() + 30_000; !condition(); await sleep(5)) {
    if (Date.now() > deadline) throw new Error(`never came true: ${String(condition)}`);
  }
}

/** For code that only asks which system it is on. */
export async function asOnMac<T>(run: () => T | Promise<T>) {
  const { platform } = process;
  Object.defineProperty(process, 'platform', { value: 'darwin' });
  try {
    return await run();
  } finally {
    Object.defineProperty(process, 'platform', { value: platform });
  }
}
