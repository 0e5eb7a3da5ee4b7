// Finds out what a program read from the access times that the kernel keeps, which needs no tracer and no privilege.
import { lstatSync, lutimesSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { LIMITS } from '../../config/limits.ts';
import { sha256 } from '../../root/blobs.ts';
import { pathInside } from '../../system/safe-path.ts';
import { scanTree } from '../tree/scan.ts';

/** Paths from the top of the tree, which is itself the folder `.`. */
export interface Reads {
  files: string[];
  /** The folders whose entries were listed. */
  folders: string[];
  /** The folders that were not, as far as they lie directly in one that was. */
  unlisted: string[];
}

/** In seconds. Under `relatime`, a read is recorded only if the last one was long ago or before the last change. */
const LONG_AGO = 1;

/**
 * Starts to watch the files that are in a tree now.
 * @returns A function that says what has been read since. It answers undefined on a filesystem that does not record it.
 */
export async function trackReads(top: string): Promise<() => Reads | undefined> {
  const now = probeReads(`${top}.probe`);
  if (now === undefined) return () => undefined;
  const { found } = await scanTree(top);
  const files = [...found].flatMap(([path, { isFolder }]) => (isFolder ? [] : path));
  const folders = ['.', ...[...found].flatMap(([path, { isFolder }]) => (isFolder ? path : []))];
  const atimes = new Map([...files, ...folders].map((path) => [path, watch(`${top}/${path}`, now)]));
  return () => {
    const intact = new Set(folders.filter((path) => pathInside(top, `${path}/file`) !== undefined));
    const isRead = (path: string): boolean => !intact.has(dirname(path)) || wasRead(`${top}/${path}`, atimes.get(path));
    const listed = new Set(folders.filter(isRead));
    const unlisted = folders.filter((path) => !listed.has(path) && listed.has(dirname(path)));
    // A program that packs a folder need not open a file that it sees to be empty.
    const isSeenEmpty = (path: string): boolean => found.get(path)?.size === 0 && listed.has(dirname(path));
    return { files: files.filter((path) => isSeenEmpty(path) || isRead(path)), folders: [...listed], unlisted };
  };
}

/**
 * The files of a tree that have a copy at or beneath one of `places`. Where a filesystem shares a copy's blocks with the
 * original, as Btrfs, XFS and APFS do, nothing is read to make it.
 */
export async function findCopies(top: string, places: string[]): Promise<string[]> {
  if (places.length === 0) return [];
  const outputs: { file: string; size: number }[] = [];
  for (const place of places) {
    const inside = lstatSync(place).isDirectory() ? [...(await scanTree(place)).found.keys()] : [''];
    for (const file of inside.map((path) => join(place, path))) outputs.push({ file, size: sizeOf(file) });
  }
  const outputSizes = new Set(outputs.map(({ size }) => size));
  const alike = [...(await scanTree(top)).found].filter(
    ([path, { size }]) => outputSizes.has(size) && sizeOf(join(top, path)),
  );
  const sizes = new Set(alike.map(([, { size }]) => size));
  const copied = new Set(outputs.filter(({ size }) => sizes.has(size)).map(({ file }) => digestOf(file)));
  return alike.flatMap(([path]) => (copied.has(digestOf(join(top, path))) ? path : []));
}

/** Zero for anything but a plain file of a size that is quick to compare. */
function sizeOf(path: string): number {
  const stats = lstatSync(path);
  return stats.isFile() && stats.size <= LIMITS.newFileBytes ? stats.size : 0;
}

const digestOf = (file: string): string => sha256(readFileSync(file));

/**
 * Makes sure that the next read changes an access time, and returns that time. Setting it also changes the ctime, for
 * which the next checkout writes the file again. So on Linux a file that was never read is left as it is.
 * @param now By the filesystem's clock.
 */
function watch(path: string, now: number): number {
  const { atimeMs, mtimeMs } = lstatSync(path);
  if (process.platform === 'linux' && atimeMs <= mtimeMs && atimeMs < now) return atimeMs;
  lutimesSync(path, LONG_AGO, mtimeMs / 1000);
  return LONG_AGO * 1000;
}

/** A file that was moved or linked elsewhere has been used as well. */
function wasRead(path: string, atimeMs: number | undefined): boolean {
  const stats = lstatSync(path, { throwIfNoEntry: false });
  return !stats || stats.atimeMs !== atimeMs || (stats.isFile() && stats.nlink > 1);
}

/** @returns The time by the filesystem's clock, if it records reads. */
function probeReads(folder: string): number | undefined {
  const file = join(folder, 'file');
  mkdirSync(folder, { recursive: true });
  writeFileSync(file, 'text');
  const now = lstatSync(file).atimeMs;
  const atimes = [file, folder].map((path) => watch(path, 0));
  readFileSync(file);
  readdirSync(folder);
  const recorded = [file, folder].every((path, index) => wasRead(path, atimes[index]));
  rmSync(folder, { recursive: true });
  return recorded ? now : undefined;
}
