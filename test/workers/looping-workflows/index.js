// Fleet's workflows, and some that fail or do not yield.
import { defineQuery, setHandler, sleep, workflowInfo } from '@temporalio/workflow';

export * from '../../../dist/workflows/index.js';

export async function loop() {
  await Promise.resolve();
  for (;;);
}

/** Says when it is inside workflow code, and stays there until that time. */
export async function busyUntil(time) {
  await Promise.resolve();
  console.log('inside workflow code');
  while (workflowInfo().unsafe.now() < time);
  return 'done';
}

export async function broken() {
  await sleep(1);
  throw new TypeError('a bug');
}

export const busyFor = (ms) => busyUntil(workflowInfo().unsafe.now() + ms);

/** Its first replay is stopped after it has made a command. */
export async function slowToReplay(until) {
  setHandler(defineQuery('answer'), () => 'whole');
  const timer = sleep('1 day');
  const { unsafe } = workflowInfo();
  while (unsafe.isReplaying && unsafe.now() < until);
  await timer;
}
