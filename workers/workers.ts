import { NativeConnection, Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import type { TemporalSite } from '../lib/host/presence.ts';
import type { RootCodec } from './codec.ts';
import { log } from './log.ts';
import { accessTo } from './temporal.ts';

const TUNING = {
  // Most of these wait for an agent or a gate. How many of those run is for the workflows to decide.
  maxConcurrentActivityTaskExecutions: 5000,
  maxCachedWorkflows: 300,
  // After a crash, a workflow's next task waits this long for the worker that is gone.
  stickyQueueScheduleToStartTimeout: '1s',
  maxHeartbeatThrottleInterval: '1s',
} satisfies Partial<WorkerOptions>;

/** The Temporal workers of one process, on one connection. */
export class Workers {
  private constructor(
    private readonly connection: NativeConnection,
    private readonly common: Partial<WorkerOptions>,
  ) {}

  /** @param name What the Temporal Web UI calls this process. */
  static async connect(site: TemporalSite, codec: RootCodec, name: string): Promise<Workers> {
    Runtime.install({
      logger: log,
      shutdownSignals: [],
      telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
    });
    return new Workers(await NativeConnection.connect(accessTo(site)), {
      namespace: site.namespace,
      identity: `${name}:${process.pid}`,
      dataConverter: { payloadCodecs: [codec] },
    });
  }

  async start(options: WorkerOptions): Promise<{ worker: Worker; stopped: Promise<void> }> {
    const worker = await Worker.create({ ...TUNING, ...this.common, connection: this.connection, ...options });
    return { worker, stopped: worker.run() };
  }
}
