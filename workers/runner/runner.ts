// The process behind `fleet worker`. It runs attempts for a supervisor elsewhere, and keeps nothing that matters.
import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { Worker } from '@temporalio/worker';
import { Runner } from '../../activities/remote/runner.ts';
import { ActivityWrapper } from '../../activities/wrapper.ts';
import { attemptQueue, runnerQueue } from '../../lib/domain/ids.ts';
import { FleetError } from '../../lib/errors.ts';
import { takeSupervisorLock } from '../../lib/journal/supervisor-lock.ts';
import { gitSaid, gitWithExchange } from '../../lib/remote/exchange.ts';
import { Root } from '../../lib/root/root.ts';
import type { TemporalEndpoint } from '../../lib/root/supervisor-info.ts';
import { WorkerContext } from '../../lib/steps/worker-context.ts';
import { removeTree } from '../../lib/system/remove-tree.ts';
import { Git, privateEnvironment } from '../../lib/vcs/git.ts';
import { RootCodec } from '../temporal/codec.ts';
import { clientFor } from '../temporal/connection.ts';
import { ACCEPTED } from '../temporal/contract.ts';
import { log } from '../temporal/log.ts';
import { checkNamespace } from '../temporal/namespace.ts';
import { workerOptions } from '../temporal/workers.ts';
import type { Invitation } from './join.ts';

export interface RunnerOptions extends Invitation {
  folder: string;
  name: string;
  slots: number;
  endpoint: TemporalEndpoint;
}

/** Returns once it has been told to stop, and has drained. */
export async function serve({ id, key, remote, folder, name, slots, endpoint }: RunnerOptions): Promise<void> {
  const root = new Root(folder, { id, key });
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const lock = takeSupervisorLock(root.file('runner.lock'));
  if (!lock) throw new FleetError(`Another runner is using ${folder}.`, 'Give this one its own folder, with --root.');
  const checkout = await resetRoot(root);
  await requireRemote(remote, checkout, id);
  await checkNamespace(endpoint);
  const client = clientFor(root, endpoint);

  // A queue for each process, so that nothing that was asked of one that died is given to its successor.
  const queue = runnerQueue(id, `${name}-${randomBytes(3).toString('hex')}`);
  const runner = new Runner(new WorkerContext(root, process.env, checkout), {
    ...{ name, queue, remote },
    accept: (assignment, acceptance) =>
      client.workflow.getHandle(assignment.workflow, assignment.id).signal(ACCEPTED, acceptance),
  });
  // Its own results are small enough for history, so the supervisor never waits on the remote to read one.
  const codec = new RootCodec(root, { inlineBytes: Infinity, missing: (...wanted) => runner.receive(...wanted) });
  const options = await workerOptions(endpoint, codec, name);
  const activities = new ActivityWrapper(folder).wrap(runner.own);
  const own = await Worker.create({ ...options, taskQueue: queue, activities });
  const shared = await Worker.create({
    ...options,
    taskQueue: attemptQueue(id),
    activities: runner.shared,
    maxConcurrentActivityTaskExecutions: slots,
    // A poll that is open when a runner is cut off can swallow one attempt for a while.
    maxConcurrentActivityTaskPolls: 1,
    // Draining takes as long as the attempts do. This is the longest timer that Node has.
    shutdownGraceTime: '24 days',
  });

  const stop = (): void => {
    if (shared.getState() !== 'RUNNING') return runner.abandon();
    log.info('Draining: it takes no more attempts. A second signal gives up those that it has', {
      attempts: runner.leases.size,
    });
    shared.shutdown();
  };
  process.on('SIGTERM', stop).on('SIGINT', stop);
  log.info('The runner is ready', { name, slots, root: id, temporal: endpoint.address });
  await Promise.race([own.run(), shared.run()]);
  log.info('The runner has drained');
  lock.release();
}

/**
 * @returns The repository that stands in for the user's checkout. It is empty unless an operator has put there what does
 * not travel: the files of `sandbox.copy`, submodules and LFS content.
 */
async function resetRoot(root: Root): Promise<string> {
  for (const name of ['projects', 'blobs']) await removeTree(root.file(name));
  const checkout = root.file('checkout');
  await new Git(root.path, privateEnvironment(root.path)).run(['init', '--quiet', '--template=', checkout]);
  return checkout;
}

async function requireRemote(remote: string, checkout: string, root: string): Promise<void> {
  await gitWithExchange(remote, checkout)('ls-remote', 'exchange', `refs/fleet/${root}`).catch((error: unknown) => {
    throw new FleetError(
      `This machine cannot read the runners' git remote: ${gitSaid(error)}`,
      'Give git a credential for it. If it has another address from here, name that with --remote.',
    );
  });
}
