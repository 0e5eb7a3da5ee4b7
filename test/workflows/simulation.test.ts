// The real workflows on a real server, through random graphs, failures and finishing orders.
// For a longer run: SIMULATION_RUNS=500 SIMULATION_SEED=7 npm run jest -- simulation
import { mkdtempSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Context } from '@temporalio/activity';
import { DefaultLogger, NativeConnection, Runtime, Worker } from '@temporalio/worker';
import fc from 'fast-check';
import { watchActivities } from '../../activities/watch.ts';
import { parseConfig } from '../../lib/core/config.ts';
import { epicWorkflowId, homeQueue } from '../../lib/core/ids.ts';
import { parseTasks } from '../../lib/core/plan.ts';
import { policyOf } from '../../lib/core/policy.ts';
import { isAtRest } from '../../lib/core/records.ts';
import { builtFile } from '../../lib/host/package.ts';
import { removeTree } from '../../lib/host/remove-tree.ts';
import { Root } from '../../lib/host/root.ts';
import { RootCodec } from '../../workers/codec.ts';
import { startServer } from '../../workers/embedded-server.ts';
import { clientFor } from '../../workers/temporal.ts';
import { eventually } from '../support/project.ts';
import { SimulatedHost } from './simulated-host.ts';

const RUNS = Number(process.env.SIMULATION_RUNS ?? 20);
const SEED = Number(process.env.SIMULATION_SEED ?? 1);
const DEMOTIONS = 3;

const index = fc.nat(7);
const pairs = fc.array(fc.tuple(index, index), { maxLength: 8, size: 'max' });
const task = fc.record({
  needs: fc.array(index, { maxLength: 1 }),
  scope: fc.constantFrom([], [], [], ['hot']),
  tests: fc.constantFrom(true, true, true, false),
  ms: fc.nat(120),
  fates: fc.array(fc.constantFrom('green', 'red', 'crash', 'outage', 'limit'), { maxLength: 2 }),
  otherwise: fc.constantFrom(...Array(8).fill('green'), 'red', 'crash'),
});
const scenarios = fc.record({
  tasks: fc.array(task, { minLength: 3, maxLength: 8, size: 'max' }).map((tasks) =>
    tasks.map((each, at) => ({
      ...each,
      id: `t${at}`,
      needs: each.needs.filter((need) => need < at).map((need) => `t${need}`),
    })),
  ),
  conflicts: pairs,
  clashes: pairs,
  waves: fc.record({
    schedule: fc.constantFrom('rolling', 'lockstep'),
    size: fc.constantFrom(4, 1, 2, 8),
    concurrency: fc.constantFrom(4, 1, 2, 8),
  }),
  attempts: fc.integer({ min: 1, max: 3 }),
  // The short history makes the epic continue as new with attempts in flight.
  historyEvents: fc.constantFrom(3000, 80),
  quick: fc.boolean(),
  flaky: fc.boolean(),
  // Behind a slow suite, waves are tried ahead.
  slowSuite: fc.constantFrom(true, true, false),
  delays: fc.array(fc.nat(15), { minLength: 5, maxLength: 11 }),
  lostAnswers: fc.array(fc.nat(80), { maxLength: 6 }),
});

const root = new Root(mkdtempSync(join(tmpdir(), 'fleet-simulation-')));
const hosts = new Map();
let server, client, connection, worker, stopped;

beforeAll(async () => {
  Runtime.install({
    logger: new DefaultLogger('ERROR'),
    shutdownSignals: [],
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' } } },
  });
  server = await startServer(root, undefined);
  client = clientFor(root, server.site);
  const simulated =
    (name) =>
    async (...args) => {
      const { workflowExecution, attempt } = Context.current().info;
      return hosts.get(workflowExecution.workflowId.split(/[/@]/)[0]).call(name, args, attempt > 1);
    };
  const names = ['fetch', 'turn', 'scope', 'gate', 'rebase', 'publish', 'mirror', 'strayed', 'stop', 'tidy'];
  connection = await NativeConnection.connect({ address: server.site.address });
  worker = await Worker.create({
    connection,
    taskQueue: homeQueue(root.identity.id),
    workflowBundle: { codePath: builtFile('workflow-bundle.js') },
    activities: { ...Object.fromEntries(names.map((name) => [name, simulated(name)])), ...watchActivities(client) },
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
  const { tasks, waves, attempts, historyEvents, quick } = scenario;
  const id = `e${hosts.size}`;
  const host = new SimulatedHost(scenario);
  hosts.set(id, host);
  const config = {
    gates: { test: 'simulated', ...(quick && { test_quick: 'simulated' }) },
    agents: { worker: { driver: 'command', command: ['simulated'] } },
    review: { families: 0 },
    limits: { attempts, history_events: historyEvents },
    waves,
  };
  const policy = { ...policyOf(parseConfig(JSON.stringify(config), 'fleet.yaml')), faultDelayMs: 10 };
  const plan = parseTasks(
    tasks.map(({ id, needs, scope, tests }) => ({ id, needs, scope, tests, mode: 'auto', spec: 'spec' })),
  );
  const start = {
    root: root.identity.id,
    id,
    project: id,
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
  await eventually('the epic to rest', () => host.epic && isAtRest(host.epic.state) && !host.epic.busy);
  host.continued = (await client.workflow.getHandle(handle.workflowId).describe()).runId !== handle.firstExecutionRunId;
  return host;
}

function check({ repository, tasks, turns, epic, scenario }) {
  expect(repository.violations).toEqual([]);
  const all = [...tasks.values()];
  const done = all.filter(({ state }) => state === 'done').map(({ id }) => id);
  expect(repository.tasksAt(repository.head).sort()).toEqual(done.sort());
  expect(epic.state).toBe(done.length === scenario.tasks.length ? 'awaiting_merge' : 'waiting_on_human');

  for (const { id, state, needs, failures, demotions } of all) {
    const met = turns.get(id) ?? [];
    const paid = met.filter((fate) => fate !== 'outage' && fate !== 'limit');
    // P9: each turn that got an answer is accounted for, the others cost nothing, and both counts have their bound.
    expect(paid.length).toBe(failures + demotions + (state === 'done' ? 1 : 0));
    expect(failures).toBeLessThanOrEqual(
      Math.min(scenario.attempts, met.filter((fate) => fate === 'red' || fate === 'crash').length),
    );
    expect(demotions).toBeLessThanOrEqual(DEMOTIONS);
    // The epic rests only when nothing is left that it could do.
    if (state !== 'done') expect(state).toBe(needs.every((need) => done.includes(need)) ? 'spec_needed' : 'ready');
  }
}

test(
  'P3, P4 and P9 hold in every simulated epic',
  async () => {
    await fc.assert(
      fc.asyncProperty(scenarios, async (scenario) => check(await simulate(scenario))),
      { numRuns: RUNS, seed: SEED, endOnFailure: true },
    );

    // A simulation that never met the hard cases would prove nothing.
    const all = [...hosts.values()];
    const met = new Set(all.flatMap(({ events }) => events.map(({ type, trigger }) => trigger ?? type)));
    expect([...met]).toEqual(
      expect.arrayContaining(['conflict', 'bisect', 'gate_flaky', 'attempt_failed', 'task_escalated', 'task_landed']),
    );
    expect([all.some(({ continued }) => continued), all.some(({ triedAhead }) => triedAhead)]).toEqual([true, true]);
  },
  RUNS * 30_000,
);
