// What Linux says about the processes of a supervisor.
import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

/** Its child that starts git and jj. */
export function helperOf(supervisor) {
  const children = readFileSync(`/proc/${supervisor}/task/${supervisor}/children`, 'utf8').trim().split(' ');
  const isHelper = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes('run-helper.js');
    } catch {
      // It has ended since the listing.
      return false;
    }
  };
  return Number(children.find(isHelper));
}

/** The processor time of a process, and that of the children that it has waited for. Linux counts in hundredths. */
export function cpuSeconds(pid) {
  const ticks = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ').slice(11, 15).map(Number);
  return { own: (ticks[0] + ticks[1]) / 100, children: (ticks[2] + ticks[3]) / 100 };
}

export function peakMb(pid) {
  return Math.round(/^VmHWM:\s*(\d+) kB/m.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1] / 1024);
}

/** Where these processes listen, as seen from this process's network: TCP as `host:port`, and unix sockets by path. */
export function listenersOf(pids) {
  const inodes = new Set(pids.flatMap(socketInodes));
  const table = (name) =>
    (existsSync(`/proc/net/${name}`) ? readFileSync(`/proc/net/${name}`, 'utf8') : '')
      .split('\n')
      .map((line) => line.trim().split(/\s+/));
  const ports = ['tcp', 'tcp6', 'udp', 'udp6']
    .flatMap(table)
    .filter((row) => ['0A', '07'].includes(row[3]) && inodes.has(row[9]))
    .map(([, local]) => local.split(':'))
    .map(([host, port]) => `${Buffer.from(host, 'hex').reverse().join('.')}:${parseInt(port, 16)}`);
  const sockets = table('unix').flatMap((row) => (row[3] === '00010000' && inodes.has(row[6]) ? row[7] : []));
  return { ports, sockets };
}

function socketInodes(pid) {
  // A process can end, or close a descriptor, at any time.
  const orNothing = (read) => {
    try {
      return read();
    } catch {
      return [];
    }
  };
  return orNothing(() => readdirSync(`/proc/${pid}/fd`)).flatMap((fd) =>
    orNothing(() => /^socket:\[(\d+)\]$/.exec(readlinkSync(`/proc/${pid}/fd/${fd}`))?.[1] ?? []),
  );
}
