// An epic's wall time against what no schedule can beat. Agents and suites sleep, so the machine's speed hardly counts.
import { createHash } from 'node:crypto';
import { timeEpic, withProject } from './timing.ts';

const [TASKS, SLOTS] = [40, 8];
const SEED = process.env.BENCH_SEED ?? '1';

/** The same number in [0, 1) for the same seed and key. */
const chance = (key) => createHash('sha256').update(`${SEED} ${key}`).digest().readUInt32BE() / 2 ** 32;

/**
 * Agents take 3 to 27 s, mostly little.
 * @param odds For each of two dependencies, how likely a later task is to have it.
 */
const graphOf = (odds) =>
  Array.from({ length: TASKS }, (_, index) => ({
    agent: Number((3 * 9 ** (chance(`time ${index}`) ** 1.3)).toFixed(1)),
    needs: odds.flatMap((each, slot) =>
      index >= SLOTS && chance(`edge ${index} ${slot}`) < each
        ? Math.floor(chance(`need ${index} ${slot}`) * index)
        : [],
    ),
  }));

/** The same tasks. Among the first it counts to keep the slots full, and among the second to land each link soon. */
const GRAPHS = { wide: graphOf([0.4, 0.1]), chained: graphOf([0.8, 0.2]) };

/** The longest chain, and the work for each slot. A task is its agent and one run of the suite. */
function bounds(graph, suite) {
  const ends = [];
  for (const { agent, needs } of graph) ends.push(Math.max(0, ...needs.map((need) => ends[need])) + agent + suite);
  return { chain: Math.max(...ends), work: graph.reduce((sum, { agent }) => sum + agent + suite, 0) / SLOTS };
}

function run(graph, schedule, suite) {
  const tasks = graph.map(({ agent, needs }, index) => ({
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
  for (const [name, graph] of Object.entries(GRAPHS)) {
    const { chain, work } = bounds(graph, suite);
    const [rolling, lockstep] = [await run(graph, 'rolling', suite), await run(graph, 'lockstep', suite)];
    yield { what: `${name}: the longest chain`, value: chain, unit: ' s' };
    yield { what: `${name}: the work for each slot`, value: work, unit: ' s' };
    yield { what: `${name}: rolling, against the bound`, value: rolling.elapsed / Math.max(chain, work), atMost: 1.35 };
    yield { what: `${name}: lockstep, against rolling`, value: lockstep.elapsed / rolling.elapsed, atLeast: 1.5 };
    yield {
      what: `${name}: suite runs a wave, beyond the attempts'`,
      value: rolling.suitesPerWave,
      unit: '',
      atMost: 1,
    };
  }
}

/** The suite takes as long as the median agent. */
export async function* slowSuite() {
  const graph = GRAPHS.chained;
  const suite = graph.map(({ agent }) => agent).sort((a, b) => a - b)[TASKS / 2];
  const bound = Math.max(...Object.values(bounds(graph, suite)));
  const { elapsed } = await run(graph, 'rolling', suite);
  yield { what: `lower bound, with a suite of ${suite} s`, value: bound, unit: ' s' };
  yield { what: 'rolling, against the bound', value: elapsed / bound, atMost: 1.5 };
}
