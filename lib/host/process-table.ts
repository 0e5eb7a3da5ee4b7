// Reads the system's list of processes. On Linux it starts none itself, because `fleet status` must be quick.
import { readdirSync, readFileSync } from 'node:fs';

export interface ProcessEntry {
  pid: number;
  group: number;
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

function fromProc(pid: number): ProcessEntry | undefined {
  try {
    const read = (file: string): string => readFileSync(`/proc/${pid}/${file}`, 'utf8');
    const stat = read('stat');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    // A leader that is a zombie can still have threads that hold its files.
    if (fields[0] === 'Z' && fields[17] === '1') return undefined;
    return {
      pid,
      group: Number(fields[2]),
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
  const { run } = await import('./run.ts');
  const env = { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'UTC' };
  const { stdout } = await run('ps', [...selection, '-ww', '-o', 'pid=,pgid=,rss=,stat=,lstart=,command='], {
    env,
    allow: [1],
  });
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^Z ]\S* +(.{24}) +(.*)$/gm)].map(
    ([, pid, group, kib, birth = '', command = '']) => ({
      pid: Number(pid),
      group: Number(group),
      birth,
      residentMb: Math.round(Number(kib) / 1024),
      command,
    }),
  );
}
