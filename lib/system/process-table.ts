// Reads the system's list of processes. On Linux it starts none itself, because `fleet status` must be quick.
import { readdirSync, readFileSync } from 'node:fs';
import { outputOf } from './process.ts';

export interface ProcessEntry {
  pid: number;
  parent: number;
  group: number;
  /** The processor time that it has used, in the system's own notation. */
  cpu: string;
  /** Tells this process from any other that has had, or will have, its pid. */
  birth: string;
  residentMb: number;
  command: string;
}

/** A process that has exited counts as gone, even if its parent has not collected it. */
export async function findProcess(pid: number): Promise<ProcessEntry | undefined> {
  return process.platform === 'linux' ? fromProc(pid) : (await fromPs('-p', String(pid)))[0];
}

export async function listProcesses(): Promise<ProcessEntry[]> {
  if (process.platform !== 'linux') return fromPs('-A');
  return readdirSync('/proc').flatMap((name) => (/^\d+$/.test(name) && fromProc(Number(name))) || []);
}

/** A process and its descendants. */
export async function listTree(pid: number): Promise<ProcessEntry[]> {
  const all = await listProcesses();
  const tree = all.filter((entry) => entry.pid === pid);
  for (const member of tree) tree.push(...all.filter(({ parent }) => parent === member.pid));
  return tree;
}

function fromProc(pid: number): ProcessEntry | undefined {
  try {
    const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
    const stat = read('stat');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    // A leader that is a zombie can still have threads that hold its files.
    if (fields[0] === 'Z' && fields[17] === '1') return undefined;
    return {
      pid,
      parent: Number(fields[1]),
      group: Number(fields[2]),
      cpu: fields.slice(11, 15).join(' '),
      birth: `${readFileSync('/proc/sys/kernel/random/boot_id', 'utf8').trim()} ${fields[19]}`,
      residentMb: Math.round(Number(/^VmRSS:\s*(\d+)/m.exec(read('status'))?.[1] ?? 0) / 1024),
      command: read('cmdline').replaceAll('\0', ' '),
    };
  } catch {
    // It has gone, or it is hidden from this user and so is not Fleet's.
    return undefined;
  }
}

async function fromPs(...selection: string[]): Promise<ProcessEntry[]> {
  const env = { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' };
  const args = [...selection, '-ww', '-o', 'pid=,ppid=,pgid=,rss=,time=,stat=,lstart=,command='];
  const row = /^ *(\d+) +(\d+) +(\d+) +(\d+) +(\S+) +[^Z ]\S* +(.{24}) +(.*)$/gm;
  const rows = [...(await outputOf(['ps', ...args], env)).matchAll(row)];
  return rows.map(([, pid, parent, group, kib, cpu = '', birth = '', command = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
    cpu,
    birth,
    residentMb: Math.round(Number(kib) / 1024),
    command,
  }));
}
