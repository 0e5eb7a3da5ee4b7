// An epic's wall time against what no schedule can beat. Each benchmark is one epic.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { idealTime } from './ideal-schedule.ts';
import { timeRalphTui } from './ralph-tui.ts';
import { timeEpic, withProject } from './timing.ts';
import * as workloads from './workloads.ts';

const { bounds, leastWork, scriptOf, suiteOf } = workloads;

function run(workload) {
  const { tasks, slots } = workload;
  const options = {
    tasks: tasks.map((task) => ({ id: task.id, needs: task.needs, size: task.size, does: scriptOf(task) })),
    files: { shared: '' },
    gates: { test: suiteOf(workload) },
    config: { waves: { size: slots, concurrency: slots } },
  };
  return withProject(options, async (project) => {
    const elapsed = await timeEpic(project);
    const appended = tasks.filter(({ appends }) => appends).map(({ id }) => id);
    const shared = project.read('shared');
    if (shared.split('\n').sort().join() !== appended.sort().join()) throw new Error(`The shared file is:\n${shared}`);
    const turns = readFileSync(join(project.notes, 'paid'), 'utf8').trim().split('\n').map(Number);
    return { elapsed, paid: turns.reduce((sum, turn) => sum + turn), suites: project.gatesRun().length };
  });
}

async function* againstBound(workload, { time, work }) {
  const { chain, work: perSlot } = bounds(workload);
  const bound = Math.max(chain, perSlot);
  const { elapsed, paid, suites } = await run(workload);
  yield { what: 'the longest chain', value: chain, unit: ' s' };
  yield { what: 'the work for each slot', value: perSlot, unit: ' s' };
  yield { what: 'Fleet', value: elapsed, unit: ' s' };
  yield {
    what: "a scheduler with no overhead that knows no agent's time, against the bound",
    value: idealTime(workload) / bound,
  };
  yield { what: 'Fleet, against the bound', value: elapsed / bound, atMost: time };
  yield { what: "agents' work, against the least", value: paid / leastWork(workload), atMost: work };
  yield { what: 'suite runs for each task', value: suites / workload.tasks.length, unit: '' };
  return { elapsed, bound };
}

async function* besideRalphTui(workload, elapsed, describe, atLeast) {
  const peer = await timeRalphTui(workload);
  if (peer === undefined) return yield { what: 'ralph-tui is not compared: it needs `ralph-tui` and `bun` on PATH' };
  yield describe(peer);
  yield { what: "Fleet's speed, against ralph-tui's", value: peer / elapsed, atLeast };
}

async function* againstBoth(workload, targets) {
  const { elapsed, bound } = yield* againstBound(workload, targets);
  const describe = (peer) => ({ what: 'ralph-tui, against the bound', value: peer / bound });
  yield* besideRalphTui(workload, elapsed, describe, targets.speed);
}

async function* instant() {
  const { INSTANT } = workloads;
  const each = (what, elapsed) => ({ what, value: (1000 * elapsed) / INSTANT.tasks.length, unit: ' ms a task' });
  const { elapsed } = await run(INSTANT);
  yield each('Fleet', elapsed);
  yield* besideRalphTui(INSTANT, elapsed, (peer) => each('ralph-tui', peer));
}

/** ralph-tui runs no suite and reads no sizes, so it is left out where those are what is measured. */
export const SCHEDULES = {
  makespan: () => againstBoth(workloads.WIDE, { time: 1.12, speed: 2 }),
  chained: () => againstBoth(workloads.CHAINED, { time: 1.12, speed: 2 }),
  sized: () => againstBound(workloads.SIZED, { time: 1.12 }),
  'slow-suite': () => againstBound(workloads.SLOW_SUITE, { time: 1.2 }),
  slips: () => againstBound(workloads.SLIPS, { time: 1.3, work: 1.1 }),
  stragglers: () => againstBoth(workloads.STRAGGLERS, { time: 1.4 }),
  instant,
};
