import { MetricsBuffer, NativeConnection, Runtime, type WorkerOptions } from '@temporalio/worker';
import { FleetError, messageOf } from '../../lib/errors.ts';
import type { Root } from '../../lib/root/root.ts';
import type { TemporalEndpoint } from '../../lib/root/supervisor-info.ts';
import type { RootCodec } from './codec.ts';
import { connectionSettings } from './connection.ts';
import { log } from './log.ts';
import { serveMetrics } from './metrics-server.ts';

/** After a start, every event of every open epic is counted at once. */
const METRIC_UPDATES = 500_000;

/**
 * The options that all Temporal workers of one process share, with their one connection.
 * @param name What the Temporal Web UI calls this process.
 */
export async function workerOptions(
  endpoint: TemporalEndpoint,
  codec: RootCodec,
  name: string,
): Promise<Partial<WorkerOptions>> {
  await installRuntime(codec.root);
  return {
    connection: await NativeConnection.connect({
      ...connectionSettings(endpoint),
      // On one machine, compressing a call takes longer than sending it.
      ...(endpoint.pid !== undefined && { grpcCompression: { codec: 'none' } }),
    }),
    namespace: endpoint.namespace,
    identity: `${name}:${process.pid}`,
    dataConverter: { payloadCodecs: [codec] },
    // Most of these wait for an agent or a gate. How many of those run is for the workflows to decide.
    maxConcurrentActivityTaskExecutions: 5000,
    maxCachedWorkflows: 300,
    // After a crash, a workflow's next task waits this long for the worker that is gone.
    stickyQueueScheduleToStartTimeout: '1s',
    maxHeartbeatThrottleInterval: '1s',
  };
}

/** Metrics are served only on request. */
async function installRuntime(root: Root): Promise<void> {
  const port = process.env.FLEET_METRICS_PORT;
  const hint = 'Set FLEET_METRICS_PORT to a free port, such as 9464, or unset it.';
  if (port && !(/^[1-9]\d*$/.test(port) && Number(port) < 65536))
    throw new FleetError(`FLEET_METRICS_PORT is not a port: ${port}`, hint);
  const buffer = port ? new MetricsBuffer({ maxBufferSize: METRIC_UPDATES }) : undefined;
  const logging = { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } as const;
  Runtime.install({
    logger: log,
    shutdownSignals: [],
    telemetryOptions: { logging, ...(buffer && { metrics: { buffer } }) },
  });
  if (!buffer) return;
  await serveMetrics(root, Number(port), buffer).catch((error: unknown) => {
    throw new FleetError(`Metrics cannot be served on port ${port}: ${messageOf(error)}`, hint);
  });
}
