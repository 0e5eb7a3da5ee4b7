import type { Root } from '../../lib/root/root.ts';
import { liveSupervisor } from '../../lib/root/supervisor-info.ts';

/** Makes addresses in the Temporal Web UI. There are none while no supervisor is up to name it. */
export async function workflowLinks(root: Root): Promise<(workflowId: string) => string | null> {
  const temporal = (await liveSupervisor(root))?.temporal;
  return (workflowId) =>
    temporal?.ui
      ? `${temporal.ui.replace(/\/$/, '')}/namespaces/${encodeURIComponent(temporal.namespace)}/workflows/${encodeURIComponent(workflowId)}`
      : null;
}
