import { DefaultLogger, type LogEntry, type Logger, type LogLevel } from '@temporalio/worker';

const LEVELS: LogLevel[] = ['DEBUG', 'INFO', 'WARN', 'ERROR'];
const level = LEVELS.find((name) => name === process.env.FLEET_LOG?.toUpperCase()) ?? 'INFO';

/** Fields that the SDK adds to each line, and that do not help to find a workflow. */
const NOISE = new Set([
  ...['sdkComponent', 'namespace', 'taskQueue', 'taskToken', 'isLocal', 'activityId', 'attempt'],
  ...['workflowRunId', 'runId', 'workflowType', 'durationMs'],
]);

/** One JSON object a line, on stderr. `FLEET_LOG=debug` adds all that the SDK says. */
export const log: Logger = new DefaultLogger(level, (entry) => {
  const verbose = level === 'DEBUG';
  if (!verbose && isWorkerStateChange(entry)) return;
  const at = new Date(Number(entry.timestampNanos / 1_000_000n)).toISOString();
  const fields = Object.entries(entry.meta ?? {}).filter(([name]) => verbose || !NOISE.has(name));
  const line = { at, level: entry.level.toLowerCase(), message: entry.message, ...Object.fromEntries(fields) };
  process.stderr.write(`${JSON.stringify(line, toJsonValue)}\n`);
});

function isWorkerStateChange({ level, meta }: LogEntry): boolean {
  return level === 'INFO' && ['worker', 'core'].includes(meta?.sdkComponent as string);
}

function toJsonValue(_: string, value: unknown): unknown {
  if (value instanceof Error) return value.stack ?? value.message;
  return typeof value === 'bigint' ? String(value) : value;
}
