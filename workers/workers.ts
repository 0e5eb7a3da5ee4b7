import { type Logger, NativeConnection, Runtime, DefaultLogger, Worker, type WorkerOptions } from '@temporalio/worker';
import type { TemporalSite } from '../lib/host/presence.ts';
import type { Root } from '../lib/host/root.ts';
import { RootCodec } from './codec.ts';
import { accessTo } from './temporal.ts';

/** One JSON object a line, on stderr. */
export const log: Logger = new DefaultLogger('INFO', ({ level, message, meta, timestampNanos }) => {
  const at = new Date(Number(timestampNanos / 1_000_000n)).toISOString();
  const plain = (_: string, value: unknown): unknown =>
    value instanceof Error ? (value.stack ?? value.message) : typeof value === 'bigint' ? String(value) : value;
  process.stderr.write(`${JSON.stringify({ at, level: level.toLowerCase(), message, ...meta }, plain)}\n`);
});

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
    private readonly root: Root,
    private readonly namespace: string,
  ) {}

  static async connect(root: Root, site: TemporalSite): Promise<Workers> {
    Runtime.install({
      logger: log,
      shutdownSignals: [],
      telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
    });
    return new Workers(await NativeConnection.connect(accessTo(site)), root, site.namespace);
  }

  async start(options: WorkerOptions): Promise<{ worker: Worker; stopped: Promise<void> }> {
    const { connection, namespace, root } = this;
    const dataConverter = { payloadCodecs: [new RootCodec(root)] };
    const worker = await Worker.create({ ...TUNING, connection, namespace, dataConverter, ...options });
    return { worker, stopped: worker.run() };
  }
}
