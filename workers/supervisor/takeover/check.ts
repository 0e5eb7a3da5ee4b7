import type { Root } from '../../../lib/root/root.ts';
import type { TemporalEndpoint } from '../../../lib/root/supervisor-info.ts';
import { clientFor, externalEndpoint } from '../../temporal/connection.ts';
import { refuseToStrand } from '../open-work.ts';
import { planUpgrade } from './plan.ts';

/** Throws what a supervisor of this build would, while another build's is still running. */
export async function checkUpgrade(root: Root, resources: TemporalEndpoint): Promise<void> {
  refuseToStrand(root, resources, externalEndpoint());
  const client = clientFor(root, resources);
  await planUpgrade(root, client).finally(() => client.connection.close());
}
