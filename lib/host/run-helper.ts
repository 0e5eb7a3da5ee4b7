// The process behind `delegateRuns`. Each thing that it loads makes every start of a program slower.
import { type Call, executeHere } from './run.ts';

process.on('message', ([id, call]: [number, Call]) => {
  // Sending fails only if nobody is left to hear it.
  void executeHere(call).then((outcome) => process.send?.([id, outcome], () => undefined));
});
