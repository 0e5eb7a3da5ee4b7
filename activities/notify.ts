import { finished } from 'node:stream/promises';
import type { Recorded } from '../lib/domain/events.ts';
import type { Step } from '../lib/domain/job.ts';
import type { WorkerContext } from '../lib/steps/worker-context.ts';
import { AwakeTimer } from '../lib/system/awake-timer.ts';
import { LogFile } from '../lib/system/log-file.ts';
import { type Environment, start } from '../lib/system/process.ts';

export type Notice = Recorded & { epic?: string; next?: string };

const NOTIFY_MS = 30_000;

/** Its result is saved, so a notice is sent twice only if the supervisor dies while it is being sent. */
export function sendNotification(worker: WorkerContext, step: Step, notice: Notice): Promise<{ exitCode: number }> {
  return worker.steps.once(step, async () => {
    const { checkout, config } = worker.settings(step);
    const log = new LogFile(worker.root.stepFile(step, 'log'));
    const program = start(['/bin/sh', '-c', config.notify ?? ':'], {
      cwd: checkout,
      env: worker.environment.latest as Environment,
    });
    const streams = [program.stdout, program.stderr].map((stream) =>
      stream.setEncoding('utf8').on('data', (text: string) => log.write(text)),
    );
    const timer = new AwakeTimer(NOTIFY_MS, () => program.kill());
    program.stdin.end(`${JSON.stringify(notice)}\n`);
    const exitCode = await program.exit;
    timer.stop();
    // Outside a sandbox, a child that detached itself can keep the streams open for ever.
    await Promise.allSettled(streams.map((stream) => finished(stream, { signal: AbortSignal.timeout(1000) })));
    for (const stream of streams) stream.destroy();
    log.close();
    return { exitCode };
  });
}
