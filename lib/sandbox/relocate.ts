// Without mounts, each workspace has a path of its own. What `setup` made in one often names that path, as the scripts
// of a Python venv and an editable install do, so a copy for another workspace has the path replaced.
import { chmodSync, lstatSync, readFileSync, readlinkSync, symlinkSync, unlinkSync, writeFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { Memo } from '../memo.ts';
import { run } from '../system/run.ts';
import type { Places } from './sandbox.ts';

/** Nothing writes to the output of `setup`, so it is searched once. */
const searches = new Memo<string[]>(100);

/** Replaces the paths in the text files and symlinks of `copy`, which was just made of `source`. */
export async function relocate(source: string, copy: string, from: Places | undefined, to: Places): Promise<void> {
  const moved = (['workspace', 'home'] as const).flatMap((key) =>
    from && from[key] !== to[key] ? { old: from[key], now: to[key] } : [],
  );
  if (moved.length === 0) return;
  // One character for each byte, so that text in any encoding stays as it is.
  const bytes = (text: string): string => Buffer.from(text).toString('latin1');
  const replaced = (content: Buffer): Buffer =>
    Buffer.from(
      moved.reduce((text, { old, now }) => text.split(bytes(old)).join(bytes(now)), content.toString('latin1')),
      'latin1',
    );
  const olds = moved.map(({ old }) => old);
  for (const found of await searches.get(JSON.stringify([source, olds]), () => linksAndFilesWith(source, olds))) {
    const path = join(copy, relative(source, found));
    const stats = lstatSync(path);
    const content = stats.isSymbolicLink() ? readlinkSync(path, 'buffer') : readFileSync(path);
    const changed = replaced(content);
    if (changed.equals(content)) continue;
    if (stats.isSymbolicLink()) {
      unlinkSync(path);
      symlinkSync(changed, path);
    } else {
      chmodSync(path, stats.mode | 0o200);
      writeFileSync(path, changed);
      chmodSync(path, stats.mode);
    }
  }
}

async function linksAndFilesWith(source: string, texts: string[]): Promise<string[]> {
  const find = async (...tests: string[]): Promise<string[]> => {
    // It exits with 1 if grep finds nothing in one batch of files.
    const options = { env: { PATH: `/usr/bin:/bin:${process.env.PATH}`, LC_ALL: 'C' }, allow: [1] };
    return (await run('find', [source, ...tests], options)).stdout.split('\0').filter(Boolean);
  };
  const grep = ['grep', '-lIF', '--null', ...texts.flatMap((text) => ['-e', text])];
  return [...(await find('-type', 'l', '-print0')), ...(await find('-type', 'f', '-exec', ...grep, '{}', '+'))];
}
