// What a second runner gains, and what a remote attempt costs at home. The runners are in network namespaces.
import { epicWorkflowId } from '../../lib/domain/ids.ts';
import { Root } from '../../lib/root/root.ts';
import { Network } from '../e2e/runners/network.ts';
import { cpuSeconds, helperOf } from '../support/processes.ts';
import { timeEpic } from './timing.ts';

const [TASKS, SLOTS, AGENT_SECONDS] = [16, 2, 15];

const totalSeconds = (pid) => cpuSeconds(pid).own + cpuSeconds(pid).children;

async function describe(network, epic) {
  const id = epicWorkflowId(new Root(network.root).identity.id, epic);
  return JSON.parse(await network.temporal('workflow', 'describe', '-w', id, '-o', 'json')).workflowExecutionInfo;
}

async function timeWith(count) {
  const network = new Network();
  try {
    await network.open();
    const does = `sleep ${AGENT_SECONDS}; touch "$FLEET_TASK"`;
    const tasks = Array.from({ length: TASKS }, (_, index) => ({ id: `t${index}`, does }));
    // More attempts than slots, so that one is waiting whenever a slot comes free.
    const project = network.remoteProject({ tasks, config: { waves: { concurrency: 3 * SLOTS } } });
    for (let number = 1; number <= count; number++) await network.machine(project, `runner${number}`, SLOTS);
    const { pid } = await project.json('up');
    const home = [pid, helperOf(pid), network.server.pid];
    const before = home.map(totalSeconds);
    const seconds = await timeEpic(project);
    const [supervisor, helper, server] = home.map((each, index) => (totalSeconds(each) - before[index]) / TASKS);
    const { historyLength } = await describe(network, project.name);
    return { seconds, supervisor: supervisor + helper, server, events: historyLength / TASKS };
  } finally {
    await network.remove();
  }
}

export async function* runners() {
  const [one, two] = [await timeWith(1), await timeWith(2)];
  yield { what: 'one runner', value: one.seconds, unit: ' s' };
  yield { what: 'two runners', value: two.seconds, unit: ' s' };
  yield { what: 'speed of two runners against one', value: one.seconds / two.seconds, atLeast: 1.7 };
  yield { what: "the supervisor's processor time for a task, with git and jj", value: two.supervisor, unit: ' s' };
  yield { what: "the Temporal server's processor time for a task", value: two.server, unit: ' s' };
  yield { what: "events in the epic's history for a task", value: two.events, unit: '' };
}
