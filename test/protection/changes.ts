import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseConfig } from '../../lib/config/config.ts';
import { inspectChange, listProtected } from '../../lib/protection/inspect-change.ts';
import { Git, privateEnvironment } from '../../lib/vcs/git.ts';
import { listTree, readBlobs } from '../../lib/vcs/objects.ts';

/** By path: the text, a symlink, or null to delete. */
export type Files = Record<string, string | { link: string } | null>;

/** Counts the processes that it starts. */
class CountingGit extends Git {
  processes = 0;

  override run(...args: Parameters<Git['run']>) {
    this.processes++;
    return super.run(...args);
  }
}

const folder = mkdtempSync(join(tmpdir(), 'fleet-protection-'));
export const git = new CountingGit(folder, privateEnvironment(folder));
beforeAll(() => git.run(['init', '--quiet', '--bare']));
afterAll(() => rmSync(folder, { recursive: true }));

const data = (text: string) => `data ${Buffer.byteLength(text)}\n${text}\n`;

function commit(mark: number, files: Files) {
  const changes = Object.entries(files).map(([path, file]) => {
    const name = JSON.stringify(path);
    if (file === null) return `D ${name}\n`;
    return typeof file === 'string'
      ? `M 644 inline ${name}\n${data(file)}`
      : `M 120000 inline ${name}\n${data(file.link)}`;
  });
  return `commit refs/heads/case\nmark :${mark}\ncommitter A <a@b> 0 +0000\ndata 0\n${changes.join('')}\nget-mark :${mark}\n`;
}

async function committed(config: string | object, files: Files, edits: Files) {
  const input = `reset refs/heads/case\n${commit(1, files)}${commit(2, edits)}`;
  const [base = '', tip = ''] = (await git.run(['fast-import', '--quiet', '--force'], { input })).stdout.split('\n');
  const own = typeof config === 'string' ? { gates: { test: config } } : { gates: { test: 'true' }, ...config };
  const text = JSON.stringify({ ...own, agents: { a: { driver: 'claude' } }, review: { families: 0 } });
  git.processes = 0;
  return { git, config: parseConfig(text, 'fleet.yaml'), base, commit: tip };
}

/** Commits the files and then the edits, and counts git's processes afresh. A string for `config` is the test gate. */
export async function inspect(config: string | object, files: Files, edits: Files, mayTouch: string[] = []) {
  return inspectChange({ ...(await committed(config, files, edits)), mayTouch });
}

export async function listed(config: string | object, files: Files) {
  const change = await committed(config, files, {});
  return listProtected(git, change.config, change.base);
}

type Change = Parameters<typeof inspect>;

/** What needs permission, as `path: why`, in the order of the edits. */
export async function refusals(...change: Change) {
  const { protectedPaths } = await inspect(...change);
  return Object.keys(change[2]).flatMap((edited) =>
    protectedPaths.filter(({ path }) => path === edited).map(({ path, why }) => `${path}: ${why}`),
  );
}

export const refusedPaths = async (...change: Change) =>
  (await refusals(...change)).map((line) => line.slice(0, line.indexOf(': ')));

const removedFlag = async (...change: Change) =>
  (await inspect(...change)).flags.find(({ kind }) => kind === 'tests_removed');
export const removals = async (...change: Change) => (await removedFlag(...change))?.detail ?? '';
export const removedPaths = async (...change: Change) => (await removedFlag(...change))?.paths ?? [];

/** The paths that call for a run of the earlier tests, and every file of that run's tree. */
export async function earlierTests(...change: Change) {
  const { earlierTests } = await inspect(...change);
  if (!earlierTests) return undefined;
  const entries = [...(await listTree(git, earlierTests.tree)).values()];
  const texts = await readBlobs(git, entries);
  return { paths: earlierTests.paths, files: Object.fromEntries(entries.map(({ path, id }) => [path, texts.get(id)])) };
}

/** A conflict as `git merge-tree` writes it. */
export const conflict = (epic: string, base: string) =>
  `<<<<<<< ${'a'.repeat(40)}\n${epic}\n=======\n${base}\n>>>>>>> ${'b'.repeat(40)}\n`;

export const touched = (...paths: string[]): Files => Object.fromEntries(paths.map((path) => [path, 'changed\n']));
export const pkg = (scripts: object, rest: object = {}) => JSON.stringify({ ...rest, scripts });
