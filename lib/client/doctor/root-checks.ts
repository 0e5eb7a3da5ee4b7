// The checks of `fleet doctor` for all that a supervisor needs. Starting the root's own would resume its work, so what
// is not up is started in a scratch root.
import { existsSync } from 'node:fs';
import type { Connection } from '@temporalio/client';
import { attach, ensureSupervisor, stopSupervisor } from '../../../workers/supervisor/lifecycle.ts';
import { requireSameServer } from '../../../workers/supervisor/open-work.ts';
import { checkUpgrade } from '../../../workers/supervisor/takeover/plan.ts';
import { clientFor } from '../../../workers/temporal/connection.ts';
import { startServer } from '../../../workers/temporal/embedded-server.ts';
import { prepareNamespace } from '../../../workers/temporal/namespace.ts';
import { FleetError, messageOf } from '../../errors.ts';
import { takeSupervisorLock } from '../../journal/supervisor-lock.ts';
import type { Root } from '../../root/root.ts';
import {
  externalEndpoint,
  liveSupervisor,
  readMode,
  readSupervisorInfo,
  type TemporalEndpoint,
} from '../../root/supervisor-info.ts';
import { copyFolder } from '../../sandbox/copy-layer.ts';
import { BUILD_ID } from '../../system/build-id.ts';
import { requireDiskSpace } from '../../system/disk.ts';
import { oneLine } from '../../text/format.ts';
import { shellWord } from '../../text/shell-quote.ts';
import type { ClientContext } from '../context.ts';
import { withScratchRoot } from '../scratch-worker.ts';

const SERVER_MS = 10_000;
/** A scratch supervisor leaves by itself if this command is killed. */
const IDLE_MS = 10_000;

/** Whether the root can be written, and the files that a scratch root would make anew can be used. */
export async function checkRoot(context: ClientContext): Promise<string> {
  const { root } = context;
  await withScratchRoot(root, () => Promise.resolve(requireDiskSpace(root.path)));
  context.journal.verify();
  readMode(root);
  takeSupervisorLock(root.file('supervisor.lock'))?.release();
  return root.path;
}

/** The server that the next command would use. An embedded one that is down is started on a copy of its history. */
export async function checkServer(root: Root): Promise<string> {
  const [live, last, external] = [await liveSupervisor(root), readSupervisorInfo(root), externalEndpoint()];
  if (!live) requireSameServer(root, last?.temporal, external);
  const check = async (endpoint: TemporalEndpoint): Promise<void> => {
    await reach(root, endpoint);
    if (last?.temporal && live?.build !== BUILD_ID) await checkUpgrade(root, endpoint);
  };

  const endpoint = live?.temporal ?? external;
  if (endpoint) {
    await check(endpoint);
    return `${endpoint.pid === undefined ? `namespace ${endpoint.namespace}` : 'embedded'} at ${endpoint.address}${exposure(endpoint)}`;
  }
  return withScratchRoot(root, async (scratch) => {
    if (existsSync(root.file('temporal'))) await copyFolder(root.file('temporal'), scratch.file('temporal'));
    const { process: server, endpoint: started } = await startServer(scratch, undefined).catch((error: unknown) => {
      throw new FleetError(messageOf(error), 'See whether it starts by hand: temporal server start-dev');
    });
    try {
      await check(started);
      return `the embedded server starts${exposure(started)}; none is up now`;
    } finally {
      server.kill();
      await server.exit;
    }
  });
}

/** The supervisor that is up must answer. If the next command would start one, that must get ready. */
export async function checkSupervisor(root: Root): Promise<string> {
  const live = await liveSupervisor(root);
  if (live) (await attach(root, live))?.socket.destroy();
  if (live?.build === BUILD_ID) return `process ${live.pid} is up`;
  return withScratchRoot(root, async (scratch) => {
    try {
      (await ensureSupervisor(scratch, { flags: { idleExitMs: IDLE_MS } })).socket.destroy();
      return `starts; ${live ? 'one of another version is up' : 'none is up now'}`;
    } catch (error) {
      // The scratch root's log will be gone.
      if (error instanceof FleetError && error.hint?.includes(scratch.path)) throw new FleetError(error.message);
      throw error;
    } finally {
      await stopSupervisor(scratch);
    }
  });
}

const exposure = ({ exposed }: TemporalEndpoint): string =>
  exposed ? `, open to this machine's other accounts (${exposed})` : '';

async function reach(root: Root, endpoint: TemporalEndpoint): Promise<void> {
  const client = clientFor(root, endpoint);
  const { address, namespace, pid } = endpoint;
  try {
    if (pid === undefined) return await prepareNamespace(client, endpoint);
    await (client.connection as Connection)
      .withDeadline(Date.now() + SERVER_MS, () => client.workflowService.describeNamespace({ namespace }))
      .catch((error: unknown) => {
        const flag = `--root ${shellWord(root.path)}`;
        throw new FleetError(
          `The embedded server at ${address} does not answer: ${oneLine(messageOf(error), 300)}`,
          `Start it again: fleet down ${flag} && fleet up ${flag}`,
        );
      });
  } finally {
    await client.connection.close();
  }
}
