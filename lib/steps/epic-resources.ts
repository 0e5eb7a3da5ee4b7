import { Ledger } from '../root/ledger.ts';
import type { Root } from '../root/root.ts';
import type { Checkout } from '../vcs/checkout.ts';
import type { Repository } from '../vcs/repository.ts';
import { WorkspacePool } from '../workspace/pool.ts';
import { Dependencies } from '../workspace/setup/dependencies.ts';
import { Manifests } from '../workspace/setup/manifests.ts';

/** What one epic or node has on this worker: a private repository, workspaces, installed dependencies and its spend. */
export class EpicResources {
  readonly checkout: Checkout;
  readonly pool: WorkspacePool;
  readonly dependencies: Dependencies;
  readonly manifests: Manifests;
  readonly ledger: Ledger;

  constructor(
    root: Root,
    readonly repository: Repository,
    instanceId: string,
  ) {
    this.checkout = repository.checkout;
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
}
