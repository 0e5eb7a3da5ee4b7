import type { TemporalEndpoint } from '../../../lib/host/presence.ts';
import type { Root } from '../../../lib/host/root.ts';
import { clientFor, externalEndpoint } from '../../temporal.ts';
import { refuseToStrand } from '../open-work.ts';
import { planUpgrade } from './plan.ts';

/** Throws what a supervisor of this build would, while another build's is still running. */
export async function checkUpgrade(root: Root, site: TemporalEndpoint): Promise<void> {
  refuseToStrand(root, site, externalEndpoint());
  const client = clientFor(root, site);
  await planUpgrade(root, client).finally(() => client.connection.close());
}
