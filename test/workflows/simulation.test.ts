// The real workflows on a real server, through random graphs, failures and finishing orders.
// For a longer run: SIMULATION_RUNS=500 SIMULATION_SEED=7 npm run jest -- simulation
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import fc from 'fast-check';
import { awaitChildResult } from '../../activities/children.ts';
import { parseConfig } from '../../lib/config/config.ts';
import { policyOf } from '../../lib/config/policy-of.ts';
import { epicWorkflowId, homeQueue } from '../../lib/domain/ids.ts';
import { parseTasks } from '../../lib/config/plan.ts';
import { isWaitingOrClosed } from '../../lib/domain/records.ts';
import { builtFile } from '../../lib/system/package.ts';
import { removeTree } from '../../lib/system/remove-tree.ts';
import { Root } from '../../lib/root/root.ts';
import { RootCodec } from '../../workers/temporal/codec.ts';
import { readEntries } from '../../workers/temporal/history.ts';
import { startServer } from '../../workers/temporal/embedded-server.ts';
import { connectionSettings, clientFor } from '../../workers/temporal/connection.ts';
import { eventually } from '../support/project.ts';
import { SimulatedHost } from './simulated-host.ts';

const RUNS = Number(process.env.SIMULATION_RUNS ?? 20);
const SEED = Number(process.env.SIMULATION_SEED ?? 1);

const index = fc.nat(7);
const pairs = fc.array(fc.tuple(index, index), { maxLength: 8, size: 'max' });
const task = fc.record({
  needs: fc.array(index, { maxLength: 2 }),
  scope: fc.constantFrom([], [], [], ['hot']),
  tests: fc.constantFrom(true, true, true, false),
  ms: fc.nat(120),
  fates: fc.array(fc.constantFrom('green', 'red', 'crash', 'timeout', 'guarded', 'outage', 'limit'), { maxLength: 3 }),
  otherwise: fc.constantFrom(...Array(8).fill('green'), 'guarded', 'red', 'crash'),
});
const scenarios = fc.record({
  tasks: fc.array(task, { minLength: 3, maxLength: 8, size: 'max' }).map((tasks) =>
    tasks.map((each, at) => ({
      ...each,
      id: `t${at}`,
      needs: [...new Set(each.needs)].filter((need) => need < at).map((need) => `t${need}`),
    })),
  ),
  conflicts: pairs,
  clashes: pairs,
  waves: fc.record({
    schedule: fc.constantFrom('rolling', 'rolling', 'lockstep'),
    size: fc.constantFrom(4, 1, 2, 8),
    concurrency: fc.constantFrom(4, 1, 2, 8),
  }),
  attempts: fc.integer({ min: 1, max: 3 }),
  repairs: fc.constantFrom(2, 2, 1, 0),
  // The short history makes the epic continue as new with attempts in flight.
  historyEvents: fc.constantFrom(3000, 80),
  quick: fc.boolean(),
  flaky: fc.boolean(),
  // Behind a slow suite, waves are tried ahead.
  slowSuite: fc.constantFrom(true, true, false),
  delays: fc.array(fc.nat(15), { minLength: 5, maxLength: 11 }),
  lostAnswers: fc.array(fc.nat(80), { maxLength: 6 }),
});

/** Chance seldom has a change arrive while a slow suite runs on another. */
const BEHIND_A_SLOW_SUITE = {
  ...{ conflicts: [], clashes: [], attempts: 1, repairs: 2, historyEvents: 3000, delays: [0], lostAnswers: [] },
  ...{ quick: true, flaky: false, slowSuite: true, waves: { schedule: 'rolling', size: 1, concurrency: 8 } },
  tasks: [...Array(8).keys()].map((at) => ({
    id: `t${at}`,
    needs: [],
    scope: [],
    tests: true,
    ms: 0,
    fates: [],
    otherwise: 'green',
  })),
};

/** t2 and t3 start on t1, which is green alone and red on t0. */
const ON_A_RED_CHANGE = {
  ...BEHIND_A_SLOW_SUITE,
  clashes: [[0, 1]],
  tasks: BEHIND_A_SLOW_SUITE.tasks
    .slice(0, 4)
    .map((each, at) => ({ ...each, needs: at > 1 ? ['t1'] : [], ms: at === 1 ? 2000 : 0, tests: at !== 2 })),
};

const root = new Root(mkdtempSync(join(tmpdir(), 'fleet-simulation-')));
const hosts = new Map();
let server, client, connection, worker, stopped;

/** Reads each run's batches after those of the run before it. */
function follow({ workflowId, runId }) {
  const host = hosts.get(workflowId.split('@')[0]);
  host.followed = Promise.resolve(host.followed).then(async () => {
    for await (const entries of readEntries(root, client, { workflowId, runId }))
      for (const batch of entries.flatMap(({ batches }) => batches)) host.applyBatch(batch);
  });
}

beforeAll(async () => {
  Runtime.install({
    logger: new DefaultLogger('ERROR'),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } },
  });
  server = await startServer(root, undefined);
  client = clientFor(root, server.endpoint);
  const simulated =
    (name) =>
    async (...args) => {
      const { workflowExecution, attempt } = Context.current().info;
      return hosts.get(workflowExecution.workflowId.split(/[/@]/)[0]).call(name, args, attempt > 1);
    };
  const names = [
    'fetchCommit',
    'runAgentTurn',
    'checkScope',
    'runGate',
    'carryOverCommit',
    'stackCommits',
    'publishBranch',
    'checkBranchMoved',
    'findNewBase',
    'stopJob',
    'cleanUpWorkspaces',
  ];
  connection = await NativeConnection.connect(connectionSettings(server.endpoint));
  worker = await Worker.create({
    connection,
    taskQueue: homeQueue(root.identity.id),
    workflowBundle: { codePath: builtFile('workflow-bundle.js') },
    activities: {
      ...Object.fromEntries(names.map((name) => [name, simulated(name)])),
      awaitChildResult: (id) => awaitChildResult(client, id),
    },
    sinks: { journal: { follow: { fn: follow } } },
    dataConverter: { payloadCodecs: [new RootCodec(root)] },
  });
  stopped = worker.run();
});

afterAll(async () => {
  worker.shutdown();
  await stopped;
  await Promise.all([connection.close(), client.connection.close()]);
  server.process.kill();
  await server.process.exit;
  await removeTree(root.path);
});

async function simulate(scenario) {
  const { tasks, waves, attempts, repairs, historyEvents, quick } = scenario;
  const id = `e${hosts.size}`;
  const host = new SimulatedHost(scenario);
  hosts.set(id, host);
  const config = {
    gates: { test: 'simulated', ...(quick && { test_quick: 'simulated' }) },
    agents: { worker: { driver: 'command', command: ['simulated'] } },
    review: { families: 0 },
    limits: { attempts, repairs, history_events: historyEvents },
    waves,
  };
  const policy = { ...policyOf(parseConfig(JSON.stringify(config), 'fleet.yaml')), faultDelayMs: 10 };
  const plan = parseTasks(
    tasks.map(({ id, needs, scope, tests }) => ({ id, needs, scope, tests, mode: 'auto', spec: 'spec' })),
  );
  const start = {
    root: root.identity.id,
    id,
    instanceId: id,
    policy,
    plan,
    base: { ref: 'refs/heads/main', commit: 'base' },
    redBase: false,
  };
  const handle = await client.workflow.start('epic', {
    workflowId: epicWorkflowId(start.root, id),
    taskQueue: homeQueue(start.root),
    args: [start],
  });
  await eventually('the epic to stop', async () => {
    const waiting = [...host.tasks.values()].filter(({ permission }) => permission);
    for (const { id: task } of waiting.filter((each) => !host.allowed.has(each.id))) {
      host.allowed.add(task);
      await handle.signal('task_allow', { id: `allow-${task}`, instanceId: id, command: { type: 'task_allow', task } });
    }
    return waiting.length === 0 && host.epic && isWaitingOrClosed(host.epic.state) && !host.epic.busy;
  });
  host.continued = (await client.workflow.getHandle(handle.workflowId).describe()).runId !== handle.firstExecutionRunId;
  await client.workflow.getHandle(handle.workflowId).terminate();
  await host.followed;
  return host;
}

function checkSafety({ repository, tasks, epic, scenario }) {
  expect(repository.violations).toEqual([]);
  const all = [...tasks.values()];
  const done = all.filter(({ state }) => state === 'done').map(({ id }) => id);
  expect(repository.tasksAt(repository.head).sort()).toEqual(done.sort());
  expect(epic.state).toBe(done.length === scenario.tasks.length ? 'awaiting_merge' : 'waiting_on_human');
  // The epic stops only when nothing is left that it could do.
  for (const { state, needs } of all.filter(({ id }) => !done.includes(id)))
    expect(state).toBe(needs.every((need) => done.includes(need)) ? 'spec_needed' : 'ready');
}

/** P9 and P12: every paid turn has a cause, and only a failed attempt makes an agent start over. */
function checkSpend(host, { id, state, failures, demotions, attempts, suspended }) {
  const { scenario, events } = host;
  const paid = (host.turns.get(id) ?? []).filter(({ fate }) => fate !== 'outage' && fate !== 'limit');
  const own = (type) => events.filter((event) => event.type === type && event.task === id);
  const slips = paid.filter(({ fate }) => ['red', 'crash', 'timeout'].includes(fate)).length;
  // One that started early keeps its work while what it needs waits for a person.
  expect(attempts).toBe(failures + demotions + (state === 'done' || suspended ? 1 : 0));
  expect(failures).toBeLessThanOrEqual(Math.min(scenario.attempts, slips));
  // So `fleet allow` costs no turn, and nor does a base that is turned away, unless the work conflicts with the new one.
  const settled = paid.filter((turn, at) => turn.cause === 'conflict' && paid[at - 1].attempt === turn.attempt);
  expect(paid).toHaveLength(attempts + own('attempt_repair').length + settled.length);

  // Being unlucky sends no task to a person, and nobody is demoted for a change that does not land.
  if (slips === 0) expect(state).not.toBe('spec_needed');
  const landed = host.repository.tasksAt(host.repository.head).filter((other) => other !== id);
  const rivals = landed.filter((other) => host.conflicts(id, other) || host.clash(id, other));
  expect(demotions).toBeLessThanOrEqual(rivals.length + slips);
  if (scenario.repairs === 0) return;

  const failed = own('attempt_failed').map(({ attempt }) => attempt);
  for (const [index, { attempt, from, session }] of paid.entries()) {
    const before = paid[index - 1];
    const startsOver = !before || (before.attempt !== attempt && failed.includes(before.attempt));
    expect([id, index, from === undefined, session === undefined]).toEqual([id, index, startsOver, startsOver]);
  }
  for (const attempt of failed) {
    const turns = paid.filter((turn) => turn.attempt === attempt);
    const repairs = turns.filter(({ cause }) => cause === 'red').length;
    expect(repairs).toBeLessThanOrEqual(scenario.repairs);
    if (turns.at(-1).fate !== 'crash') expect(repairs).toBeGreaterThan(0);
  }
}

function check(host) {
  checkSafety(host);
  for (const task of host.tasks.values()) checkSpend(host, task);
}

test(
  'P3, P4, P9, P11 and P12 hold in every simulated epic',
  async () => {
    await fc.assert(
      fc.asyncProperty(scenarios, async (scenario) => check(await simulate(scenario))),
      { numRuns: RUNS, seed: SEED, endOnFailure: true, examples: [[BEHIND_A_SLOW_SUITE], [ON_A_RED_CHANGE]] },
    );

    // A simulation that never met the hard cases would prove nothing.
    const all = [...hosts.values()];
    const met = new Set(all.flatMap(({ events }) => events.map(({ type, trigger }) => trigger ?? type)));
    expect([...met]).toEqual(
      expect.arrayContaining(['conflict', 'bisect', 'gate_flaky', 'attempt_failed', 'task_escalated', 'task_landed']),
    );
    const causes = all.flatMap(({ turns }) => [...turns.values()].flat().map(({ cause }) => cause));
    expect(causes).toEqual(expect.arrayContaining(['red', 'permission', 'conflict', 'bisect']));
    expect(met).toContain('permission_decided');
    const cases = ['continued', 'triedAhead'];
    expect(cases.filter((name) => all.some((host) => host[name]))).toEqual(cases);
    expect(all.some(({ startedEarly }) => startedEarly.size > 0)).toBe(true);
    expect(all.flatMap(({ events }) => events.map(({ reason }) => reason))).toContainEqual(
      expect.stringContaining('What it was built on'),
    );
  },
  RUNS * 30_000,
);
