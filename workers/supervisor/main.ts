// The entry point of a supervisor: `main.js ROOT FLAGS`. It takes the lease before it loads anything heavy,
// so that a process which loses the race for it exits at once.
import { inspect } from 'node:util';
import { FleetError, messageOf } from '../../lib/errors.ts';
import { takeSupervisorLock } from '../../lib/journal/supervisor-lock.ts';
import { Root } from '../../lib/root/root.ts';
import {
  DEFAULT_FLAGS,
  externalEndpoint,
  liveSupervisor,
  type SupervisorFlags,
} from '../../lib/root/supervisor-info.ts';
import { preloadSandbox } from '../../lib/sandbox/open.ts';
import { keepReserve } from '../../lib/system/disk.ts';
import { writeJson } from '../../lib/system/json-file.ts';
import { isLoadError, loadFailure } from '../../lib/system/load-failure.ts';
import { poll } from '../../lib/system/poll.ts';
import { delegateRuns } from '../../lib/system/run.ts';
import { failureFile, type StartFailure } from './lifecycle.ts';
import { SupervisorProcess } from './process.ts';

const [path = '', given = '{}'] = process.argv.slice(2);
const root = new Root(path);

// A line that a full disk keeps out of the log is no reason to stop.
process.stderr.on('error', () => undefined);
// When a CommonJS module fails to load, Node rejects the import, and also a promise of its own that nothing handles.
process.on('unhandledRejection', (error) => {
  if (!isLoadError(error)) throw error;
});

try {
  // The holder may be one that has not written supervisor.json yet, or one that is exiting.
  const lease = await poll(
    async () => takeSupervisorLock(root.file('supervisor.lock')) ?? ((await liveSupervisor(root)) && 'taken'),
    10_000,
  );
  if (typeof lease !== 'object') process.exit(0);
  process.once('exit', () => lease.release());
  keepReserve(root.path);

  const supervisorProcess = await SupervisorProcess.take(root, {
    ...DEFAULT_FLAGS,
    ...(JSON.parse(given) as Partial<SupervisorFlags>),
  });
  const { startServer } = await import('../temporal/embedded-server.ts');
  // The server starts while the rest is loaded.
  const [embedded, { supervise }] = await Promise.all([
    externalEndpoint() ? undefined : startServer(root, supervisorProcess.info.temporal),
    import('./supervisor.ts'),
    preloadSandbox(),
  ]);
  await Promise.race([delegateRuns(), supervise(root, supervisorProcess, embedded)]);
} catch (thrown) {
  const error = isLoadError(thrown) ? loadFailure('The supervisor', thrown) : thrown;
  const entry = { at: new Date(), level: 'error', message: messageOf(error), error: inspect(error) };
  process.stderr.write(`${JSON.stringify(entry)}\n`);
  const hint = error instanceof FleetError ? error.hint : `See more: tail ${root.file('supervisor.log')}`;
  await writeJson(failureFile(root), { at: Date.now(), message: messageOf(error), hint } satisfies StartFailure);
  process.exit(1);
}
