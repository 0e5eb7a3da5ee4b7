// The file descriptors that a started program gets, where Node's own choice is wrong on Linux.
import { constants, mkdtempSync, openSync, readdirSync, readFileSync, rmdirSync, unlinkSync } from 'node:fs';
import { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Readable } from 'node:stream';

type StdioEntry = 'pipe' | 'ipc' | 'ignore' | number;

const BATCH = 48;
const spare: { read: number; write: number }[] = [];

/**
 * A true pipe. What Node calls one is a socket, on which `echo oops >/dev/stderr` fails. The caller closes `end`, the
 * program's end. Pipes are made in batches, because making any takes a process.
 */
export function outputPipe(makeFifos: (paths: string[]) => void): { reader: Readable; end: number } | undefined {
  if (process.platform !== 'linux') return undefined;
  if (spare.length === 0) {
    const folder = mkdtempSync(join(tmpdir(), 'fleet-'));
    try {
      const paths = Array.from({ length: BATCH }, (_, index) => join(folder, String(index)));
      makeFifos(paths);
      for (const path of paths) {
        const read = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
        spare.push({ read, write: openSync(path, constants.O_WRONLY) });
      }
    } finally {
      // Not `rmSync`: after a stat of a pipe, Node resolves no symbolic link in the next module that it loads.
      for (const name of readdirSync(folder)) unlinkSync(join(folder, name));
      rmdirSync(folder);
    }
  }
  const pipe = spare.pop();
  return pipe && { reader: new Socket({ fd: pipe.read, writable: false }), end: pipe.write };
}

const CLOSE_ON_EXEC = 0o2000000;
let blanks: StdioEntry[] | undefined;

/** Node passes on high descriptors that it inherited, as from `exec 200>lock`. This puts /dev/null in their place. */
export function blankInherited(stdio: StdioEntry[]): StdioEntry[] {
  blanks ??= process.platform === 'linux' ? findBlanks() : [];
  return [...stdio, ...blanks.slice(stdio.length)];
}

function findBlanks(): StdioEntry[] {
  const inherited = readdirSync('/proc/self/fdinfo')
    .map(Number)
    .filter((fd) => fd > 2 && (flagsOf(fd) & CLOSE_ON_EXEC) === 0);
  if (inherited.length === 0) return [];
  const blank = openSync('/dev/null', 'r');
  return Array.from({ length: Math.max(...inherited) + 1 }, (_, fd) => (inherited.includes(fd) ? blank : 'ignore'));
}

function flagsOf(fd: number): number {
  try {
    return parseInt(readFileSync(`/proc/self/fdinfo/${fd}`, 'utf8').split('flags:')[1] ?? '', 8);
  } catch {
    // It was closed since the listing.
    return CLOSE_ON_EXEC;
  }
}
