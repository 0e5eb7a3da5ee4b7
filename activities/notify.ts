import { finished } from 'node:stream/promises';
import { answerCommand, sentenceFor } from '../lib/client/text/events.ts';
import type { Recorded } from '../lib/domain/events.ts';
import type { Step } from '../lib/domain/job.ts';
import type { WorkerContext } from '../lib/steps/worker-context.ts';
import { AwakeTimer } from '../lib/system/awake-timer.ts';
import { LogFile } from '../lib/system/log-file.ts';
import { type Environment, start } from '../lib/system/process.ts';
import { oneLine } from '../lib/text/format.ts';

export type Notice = Recorded & { epic?: string; next?: string };

const NOTIFY_MS = 30_000;

/** Its result is saved, so a notice is sent twice only if the supervisor dies while it is being sent. */
export function sendNotification(worker: WorkerContext, step: Step, notice: Notice): Promise<{ exitCode: number }> {
  return worker.steps.once(step, async () => {
    const { checkout, config } = worker.settings(step);
    const log = new LogFile(worker.root.stepFile(step, 'log'));
    const summary = summaryOf(notice);
    const next = nextAfter(notice);
    const variables = { FLEET_EVENT: notice.type, FLEET_SUMMARY: summary, FLEET_NEXT: oneLine(next) };
    const program = start(['/bin/sh', '-c', config.notify ?? ':'], {
      cwd: checkout,
      env: { ...(worker.environment.latest as Environment), ...variables },
    });
    const streams = [program.stdout, program.stderr].map((stream) =>
      stream.setEncoding('utf8').on('data', (text: string) => log.write(text)),
    );
    const timer = new AwakeTimer(NOTIFY_MS, () => program.kill());
    program.stdin.end(`${JSON.stringify({ ...notice, summary, next })}\n`);
    const exitCode = await program.exit;
    timer.stop();
    // Outside a sandbox, a child that detached itself can keep the streams open for ever.
    await Promise.allSettled(streams.map((stream) => finished(stream, { signal: AbortSignal.timeout(1000) })));
    for (const stream of streams) stream.destroy();
    log.close();
    return { exitCode };
  });
}

/** The terminal's sentence. It starts with the name of an epic or a node, so no program takes it for an option or a file. */
function summaryOf(notice: Notice): string {
  const sentence = oneLine(sentenceFor(notice));
  if ('node' in notice) return sentence;
  return `${notice.epic}${notice.type === 'epic_state' ? ' is' : ':'} ${sentence}`;
}

const nextAfter = (notice: Notice): string =>
  notice.next ?? answerCommand(notice) ?? `fleet status ${notice.epic ?? ''}`.trimEnd();
