// An epic's wall time against what no schedule can beat. Agents and suites sleep, so the machine's speed hardly counts.
import { createHash } from 'node:crypto';
import { timeEpic, withProject } from './timing.ts';

const [TASKS, SLOTS] = [40, 8];
const SEED = process.env.BENCH_SEED ?? '1';

/** The same number in [0, 1) for the same seed and key. */
const chance = (key) => createHash('sha256').update(`${SEED} ${key}`).digest().readUInt32BE() / 2 ** 32;

/** Agents take 3 to 27 s, mostly little. Four in five of the later tasks need one earlier task, and one in five two. */
const GRAPH = Array.from({ length: TASKS }, (_, index) => ({
  agent: Number((3 * 9 ** (chance(`time ${index}`) ** 1.3)).toFixed(1)),
  needs: [0.8, 0.2].flatMap((odds, slot) =>
    index >= SLOTS && chance(`edge ${index} ${slot}`) < odds ? Math.floor(chance(`need ${index} ${slot}`) * index) : [],
  ),
}));

/** The longer of the longest chain and the work for each slot. A task is its agent and one run of the suite. */
function lowerBound(suite) {
  const ends = [];
  for (const { agent, needs } of GRAPH) ends.push(Math.max(0, ...needs.map((need) => ends[need])) + agent + suite);
  return Math.max(...ends, GRAPH.reduce((sum, { agent }) => sum + agent + suite, 0) / SLOTS);
}

function run(schedule, suite) {
  const tasks = GRAPH.map(({ agent, needs }, index) => ({
    id: `t${index}`,
    needs: [...new Set(needs)].map((need) => `t${need}`),
    does: `sleep ${agent}; touch t${index}`,
  }));
  const options = {
    tasks,
    gates: { test: `sleep ${suite}` },
    config: { waves: { schedule, size: SLOTS, concurrency: SLOTS } },
  };
  return withProject(options, async (project) => ({
    elapsed: await timeEpic(project),
    // One more is the base's.
    suitesPerWave: (project.gatesRun().length - TASKS - 1) / (await project.epic()).wave,
  }));
}

export async function* makespan() {
  const suite = 1;
  const [bound, rolling, lockstep] = [lowerBound(suite), await run('rolling', suite), await run('lockstep', suite)];
  yield { what: 'lower bound', value: bound, unit: ' s' };
  yield { what: 'rolling, against the bound', value: rolling.elapsed / bound, atMost: 1.35 };
  yield { what: 'lockstep, against rolling', value: lockstep.elapsed / rolling.elapsed, atLeast: 1.5 };
  yield { what: "suite runs a wave, beyond the attempts' own", value: rolling.suitesPerWave, unit: '', atMost: 1 };
}

/** The suite takes as long as the median agent. */
export async function* slowSuite() {
  const suite = GRAPH.map(({ agent }) => agent).sort((a, b) => a - b)[TASKS / 2];
  const bound = lowerBound(suite);
  yield { what: `lower bound, with a suite of ${suite} s`, value: bound, unit: ' s' };
  yield { what: 'rolling, against the bound', value: (await run('rolling', suite)).elapsed / bound, atMost: 1.5 };
}
