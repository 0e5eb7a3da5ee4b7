import { liveSupervisor } from '../../lib/root/supervisor-info.ts';
import type { Root } from '../../lib/root/root.ts';

/** Makes addresses in the Temporal Web UI. There are none while no supervisor is up to name it. */
export async function workflowLinks(root: Root): Promise<(workflowId: string) => string | null> {
  const site = (await liveSupervisor(root))?.temporal;
  return (workflowId) =>
    site?.ui
      ? `${site.ui.replace(/\/$/, '')}/namespaces/${encodeURIComponent(site.namespace)}/workflows/${encodeURIComponent(workflowId)}`
      : null;
}
