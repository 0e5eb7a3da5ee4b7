// Preloaded through NODE_OPTIONS. It gives a supervisor the workflow bundle that the test has made.
import { isMainThread } from 'node:worker_threads';

if (isMainThread && process.argv[1]?.endsWith('supervisor/main.js')) {
  const { Worker } = await import('@temporalio/worker');
  const create = Worker.create.bind(Worker);
  Worker.create = (options) => create({ ...options, workflowBundle: { codePath: process.env.TEST_BUNDLE } });
}
