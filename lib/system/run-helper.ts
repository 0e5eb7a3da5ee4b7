// The process behind `delegateRuns`. Each thing that it loads makes every start of a program slower.
import { type Call, executeHere, HEARTBEAT_MS } from './run.ts';

/** No call has this number. */
const HEARTBEAT = [0];

// Sending fails only if nobody is left to receive it.
const send = (message: unknown[]): unknown => process.send?.(message, () => undefined);

process.on('message', ([id, call]: [number, Call]) => {
  const heartbeat = setInterval(() => send(HEARTBEAT), HEARTBEAT_MS);
  void executeHere(call).then((outcome) => {
    clearInterval(heartbeat);
    send([id, outcome]);
  });
});
