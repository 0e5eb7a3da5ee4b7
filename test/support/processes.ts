// What Linux says about the processes of a supervisor.
import { readFileSync } from 'node:fs';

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
