import { Checkout } from '../../lib/host/repo/checkout.ts';
import { Repository } from '../../lib/host/repo/repository.ts';
import type { Root } from '../../lib/host/root.ts';
import { ensureTool } from '../../lib/host/tools/ensure.ts';
import { Dependencies } from '../gates/dependencies.ts';
import { Manifests } from '../gates/manifests.ts';
import { Ledger } from '../turns/ledger.ts';
import { WorkspacePool } from './pool.ts';

/** One project on this host: its private repository, its workspaces, its installed dependencies and its spend. */
export class EpicResources {
  readonly pool: WorkspacePool;
  readonly dependencies: Dependencies;
  readonly manifests: Manifests;
  readonly ledger: Ledger;

  private constructor(
    root: Root,
    readonly checkout: Checkout,
    readonly repository: Repository,
    instanceId: string,
  ) {
    this.pool = new WorkspacePool(root, repository, root.instance(instanceId, 'workspaces'));
    this.dependencies = new Dependencies(root.instance(instanceId, 'dependencies'));
    this.manifests = new Manifests(repository.git);
    this.ledger = new Ledger(root.instance(instanceId, 'spend.jsonl'));
  }

  static async open(root: Root, instanceId: string, checkoutPath: string, env: NodeJS.ProcessEnv): Promise<EpicResources> {
    const checkout = new Checkout(checkoutPath);
    const repository = await Repository.open(root.instance(instanceId), checkout, await ensureTool('jj', { env }));
    return new EpicResources(root, checkout, repository, instanceId);
  }
}
