// Epics whose agents and suites sleep, so that the machine's speed hardly counts. BENCH_SEED picks the times and the graphs.
import { createHash } from 'node:crypto';

export const SEED = process.env.BENCH_SEED ?? '1';

/** The share of its time that an agent needs to mend an edit that it finds in its workspace. */
const MENDING = 0.15;

/** The same number in [0, 1) for the same seed and key. */
const chance = (key) => createHash('sha256').update(`${SEED} ${key}`).digest().readUInt32BE() / 2 ** 32;
const tenths = (seconds) => Number(seconds.toFixed(1));
const sum = (values) => values.reduce((total, value) => total + value, 0);

/**
 * 40 tasks on 8 slots. Agents take 3 to 27 s, mostly little, and the suite 1 s.
 * @param odds For each of two dependencies, how likely a later task is to have it.
 */
function fortyTasks(odds) {
  const slots = 8;
  const tasks = Array.from({ length: 40 }, (_, index) => {
    const needs = odds.flatMap((each, edge) =>
      index >= slots && chance(`edge ${index} ${edge}`) < each
        ? `t${Math.floor(chance(`need ${index} ${edge}`) * index)}`
        : [],
    );
    return { id: `t${index}`, seconds: tenths(3 * 9 ** (chance(`time ${index}`) ** 1.3)), needs: [...new Set(needs)] };
  });
  return { tasks, slots, suite: 1 };
}

/** The same tasks. Among the first it counts to keep the slots full, and among the second to land each link soon. */
export const WIDE = fortyTasks([0.4, 0.1]);
export const CHAINED = fortyTasks([0.8, 0.2]);

/** Each task has the size that an architect would give it who misjudges its time by up to a factor of two. */
export const SIZED = {
  ...WIDE,
  tasks: WIDE.tasks.map((task) => {
    const estimate = task.seconds * 2 ** (2 * chance(`estimate ${task.id}`) - 1);
    return { ...task, size: estimate < 6 ? 'small' : estimate < 14 ? 'medium' : 'large' };
  }),
};

/** The suite takes as long as the median agent. */
export const SLOW_SUITE = { ...CHAINED, suite: CHAINED.tasks.map(({ seconds }) => seconds).sort((a, b) => a - b)[20] };

/** About a quarter of the first edits fail the suite, and about a fifth of the tasks append to one file. */
export const SLIPS = {
  ...CHAINED,
  tasks: CHAINED.tasks.map((task) => ({
    ...task,
    slips: chance(`slip ${task.id}`) < 1 / 4,
    appends: chance(`append ${task.id}`) < 1 / 5,
  })),
};

/** Agents take about 1 s, and every fourth about 4 s. It is short, so what an epic pays to start and to end counts. */
export const STRAGGLERS = {
  slots: 3,
  suite: 0,
  tasks: Array.from({ length: 12 }, (_, index) => ({
    id: `t${index}`,
    seconds: tenths((index % 4 === 0 ? 4 : 1) * (0.8 + 0.4 * chance(`straggler ${index}`))),
    needs: [],
  })),
};

export const INSTANT = {
  slots: 3,
  suite: 0,
  tasks: Array.from({ length: 60 }, (_, index) => ({ id: `t${index}`, seconds: 0, needs: [] })),
};

/** The agent's script. It notes each turn's seconds as the turn starts, so one that is cut short is paid in full. */
export const scriptOf = ({ id, seconds, slips, appends }) => `
  if [ -e ${id} ]; then turn=${(seconds * MENDING).toFixed(2)}; else turn=${seconds}; fi
  echo $turn >>"$NOTES/paid"
  ${seconds > 0 ? 'sleep $turn' : ''}
  ${appends ? `{ grep '^t' shared; echo ${id}; } | awk '!seen[$0]++' >${id}; cp ${id} shared` : ''}
  ${slips ? `if [ $CALL = 1 ]; then echo wrong >${id}; exit; fi` : ''}
  echo right >${id}
`;

export const suiteOf = ({ suite }) => (suite > 0 ? `sleep ${suite}; ! grep -qs wrong t*` : 'true');

export const leastAgentTime = ({ seconds, slips }) => seconds * (slips ? 1 + MENDING : 1);

/** The seconds of agents' work, if each slip is mended in place and no conflict costs anything. */
export const leastWork = ({ tasks }) => sum(tasks.map(leastAgentTime));

/** The longest chain, and the work for each slot. A task is its agent, and one run of the suite for each turn. */
export function bounds({ tasks, slots, suite }) {
  const cost = (task) => leastAgentTime(task) + suite * (task.slips ? 2 : 1);
  const ends = {};
  for (const task of tasks) ends[task.id] = Math.max(0, ...task.needs.map((need) => ends[need])) + cost(task);
  return { chain: Math.max(...Object.values(ends)), work: sum(tasks.map(cost)) / slots };
}
