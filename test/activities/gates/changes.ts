import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { protectedChanges } from '../../../activities/gates/protection.ts';
import { parseConfig } from '../../../lib/core/config.ts';
import { Git, privateEnvironment } from '../../../lib/host/repo/git.ts';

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

/** Commits the files and then the edits. Returns the refusals as `path: why`, and counts git's processes afresh. */
export async function refusals(config: string | object, files: Files, edits: Files) {
  const input = `reset refs/heads/case\n${commit(1, files)}${commit(2, edits)}`;
  const [base = '', tip = ''] = (await git.run(['fast-import', '--quiet', '--force'], { input })).stdout.split('\n');
  const own = typeof config === 'string' ? { gates: { test: config } } : { gates: { test: 'true' }, ...config };
  const text = JSON.stringify({ ...own, agents: { a: { driver: 'claude' } }, review: { families: 0 } });
  git.processes = 0;
  const found = await protectedChanges({
    git,
    config: parseConfig(text, 'fleet.yaml'),
    base,
    commit: tip,
    files: Object.keys(edits),
  });
  return found.map(({ path, why }) => `${path}: ${why}`);
}

export const refusedPaths = async (...args: Parameters<typeof refusals>) =>
  (await refusals(...args)).map((line) => line.slice(0, line.indexOf(': ')));
