import { Ledger } from '../root/ledger.ts';
import type { Root } from '../root/root.ts';
import { ensureTool } from '../tools/ensure.ts';
import { Checkout } from '../vcs/checkout.ts';
import { Repository } from '../vcs/repository.ts';
import { WorkspacePool } from '../workspace/pool.ts';
import { Dependencies } from '../workspace/setup/dependencies.ts';
import { Manifests } from '../workspace/setup/manifests.ts';

/** What one epic or node has on this worker: a private repository, workspaces, installed dependencies and its spend. */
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
    this.manifests = new Manifests(repository.git);
    this.dependencies = new Dependencies(
      root.instance(instanceId, 'dependencies'),
      this.pool,
      this.manifests,
      repository.git,
    );
    this.ledger = new Ledger(root.instance(instanceId, 'spend.jsonl'));
  }

  static async open(
    root: Root,
    instanceId: string,
    checkoutPath: string,
    env: NodeJS.ProcessEnv,
  ): Promise<EpicResources> {
    const checkout = new Checkout(checkoutPath);
    const repository = await Repository.open(root.instance(instanceId), checkout, await ensureTool('jj', { env }));
    return new EpicResources(root, checkout, repository, instanceId);
  }
}
