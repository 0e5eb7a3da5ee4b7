// Fleet's workflows, and two that do not yield.
import { workflowInfo } from '@temporalio/workflow';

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
