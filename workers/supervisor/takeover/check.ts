import type { Root } from '../../../lib/root/root.ts';
import type { TemporalEndpoint } from '../../../lib/root/supervisor-info.ts';
import { clientFor, externalEndpoint } from '../../temporal/connection.ts';
import { requireSameServer } from '../open-work.ts';
import { planUpgrade } from './plan.ts';

/** Throws what a supervisor of this build would, while another build's is still running. */
export async function checkUpgrade(root: Root, endpoint: TemporalEndpoint): Promise<void> {
  requireSameServer(root, endpoint, externalEndpoint());
  const client = clientFor(root, endpoint);
  await planUpgrade(root, client).finally(() => client.connection.close());
}
