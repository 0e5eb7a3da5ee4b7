// The background process of a root. It has no model and decides nothing: it runs the Temporal workers and the server.
import fs from 'node:fs';
import { type InjectedSinks, Worker } from '@temporalio/worker';
import { onExit } from 'signal-exit';
import { createActivities } from '../../activities/index.ts';
import { RemoteAttempts } from '../../activities/remote/supervisor.ts';
import { ActivityWrapper } from '../../activities/wrapper.ts';
import { homeQueue } from '../../lib/domain/ids.ts';
import { FleetError, messageOf } from '../../lib/errors.ts';
import { Journal } from '../../lib/journal/journal.ts';
import type { Root } from '../../lib/root/root.ts';
import { externalEndpoint, type TemporalEndpoint } from '../../lib/root/supervisor-info.ts';
import { WorkerContext } from '../../lib/steps/worker-context.ts';
import { builtFile } from '../../lib/system/package.ts';
import { poll } from '../../lib/system/poll.ts';
import type { JournalSinks } from '../../workflows/shared/journal.ts';
import { RootCodec } from '../temporal/codec.ts';
import { clientFor } from '../temporal/connection.ts';
import { type EmbeddedServer, startServer } from '../temporal/embedded-server.ts';
import { log } from '../temporal/log.ts';
import { prepareNamespace } from '../temporal/namespace.ts';
import { workerOptions } from '../temporal/workers.ts';
import { serveControlSocket } from './control-socket.ts';
import { JournalFollower } from './journal/follower.ts';
import { restoreJournal } from './journal/rebuild.ts';
import { requireSameServer } from './open-work.ts';
import type { SupervisorProcess } from './process.ts';
import { Reconciler } from './reconciler.ts';
import { retryLostActivities } from './recovery.ts';
import { planUpgrade } from './takeover/plan.ts';
import { takeOver } from './takeover/take-over.ts';
import { migrateFiles } from './takeover/version-0/files.ts';
import { workflowCalls } from './workflow-calls.ts';

/** @param embedded Undefined if the environment names a server. */
export async function supervise(
  root: Root,
  supervisorProcess: SupervisorProcess,
  embedded: EmbeddedServer | undefined,
): Promise<never> {
  speedUpAtomicWrites();
  const before = supervisorProcess.info.temporal;
  const external = externalEndpoint();
  requireSameServer(root, before, external);
  const endpoint = embedded ? embedded.endpoint : (external as TemporalEndpoint);
  const client = clientFor(root, endpoint);
  await prepareNamespace(client, endpoint);
  supervisorProcess.update({ temporal: endpoint });

  if (before) await restoreJournal(root, client);
  const upgrades = before ? await planUpgrade(root, client) : [];
  await migrateFiles(root);
  Journal.upgrade(root.journal);
  // A write that waited for the lock would stop every heartbeat.
  const journal = Journal.open(root.journal, 0);
  const worker = new WorkerContext(root, process.env);
  const wrapper = new ActivityWrapper(root.path);
  const remote = new RemoteAttempts(worker);
  // No worker may be given a history that other code has made.
  for (const plan of upgrades) await takeOver({ client, worker, remote, log }, plan, 'Fleet was upgraded.');
  const activities = wrapper.wrap({
    ...createActivities(worker, client, supervisorProcess.info.cap),
    ...remote.activities,
  });
  const codec = new RootCodec(root, { stored: (...payload) => remote.forward(...payload) });
  const options = await workerOptions(endpoint, codec, 'supervisor');
  const follower = new JournalFollower(root, journal, client, log);
  if (before) await follower.catchUp();
  const sinks: InjectedSinks<JournalSinks> = {
    journal: {
      follow: { fn: ({ workflowId, runId }) => void follower.follow(workflowId, runId), callDuringReplay: true },
    },
  };
  const [temporalWorker] = await Promise.all([
    Worker.create({
      ...options,
      taskQueue: homeQueue(root.identity.id),
      activities,
      sinks,
      workflowBundle: { codePath: builtFile('workflow-bundle.js') },
    }),
    before && retryLostActivities(root, client).catch(leaveToHeartbeats),
  ]);
  const stopped = temporalWorker.run();

  if (process.env.FLEET_METRICS_PORT) (await import('./metrics.ts')).keepMetricsUpToDate(journal);
  const reconciler = new Reconciler({ root, supervisorProcess, journal, client, worker, remote, log });
  await reconciler.sendOutbox();
  const lastNeeded = await serveControlSocket((env) => worker.learn(env), workflowCalls(worker, client));
  supervisorProcess.update({ ready: true });
  log.info('The supervisor is ready', { epoch: supervisorProcess.info.epoch, temporal: endpoint.address });

  await Promise.race([
    stopped,
    failOnShutdown(temporalWorker),
    ...(embedded ? [keepAlive(root, supervisorProcess, embedded)] : []),
    reconciler.runUntilIdle(() => Math.max(wrapper.lastActive, lastNeeded(), follower.isBehind ? Infinity : 0)),
  ]);
  return supervisorProcess.exit();
}

/** For every file, write-file-atomic would install a dozen signal handlers, and wait for a thread once for each folder. */
function speedUpAtomicWrites(): void {
  onExit(() => undefined);
  const { native } = fs.realpath;
  Object.assign(fs, { realpath: Object.assign(native, { native }) });
}

/** Turns and gates belong to the worker, so they run on while the server is down. */
async function keepAlive(root: Root, supervisorProcess: SupervisorProcess, first: EmbeddedServer): Promise<void> {
  let server = first;
  while (server.endpoint.address === first.endpoint.address) {
    await server.process.exit;
    server = await startServer(root, server.endpoint);
    supervisorProcess.update({ temporal: server.endpoint });
  }
  throw new FleetError('The Temporal server stopped, and its port has been taken.');
}

/** After an unexpected fault the SDK takes no more tasks, and its shutdown may never end. A new supervisor can go on. */
async function failOnShutdown(worker: Worker): Promise<never> {
  await poll(() => worker.getState() !== 'RUNNING');
  throw new Error("Temporal's worker has stopped.");
}

function leaveToHeartbeats(error: unknown): void {
  log.warn('Lost activities wait for their heartbeats to time out', { cause: messageOf(error) });
}
