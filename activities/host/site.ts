import { Checkout } from '../../lib/host/repo/checkout.ts';
import { Repository } from '../../lib/host/repo/repository.ts';
import type { Root } from '../../lib/host/root.ts';
import { ensureTool } from '../../lib/host/tools/ensure.ts';
import { Dependencies } from '../gates/dependencies.ts';
import { Manifests } from '../gates/manifests.ts';
import { Ledger } from '../turns/ledger.ts';
import { Pool } from './pool.ts';

/** One project on this host: its private repository, its workspaces, its installed dependencies and its spend. */
export class Site {
  readonly pool: Pool;
  readonly dependencies: Dependencies;
  readonly manifests: Manifests;
  readonly ledger: Ledger;

  private constructor(
    root: Root,
    readonly checkout: Checkout,
    readonly repository: Repository,
    project: string,
  ) {
    this.pool = new Pool(root, repository, root.project(project, 'workspaces'));
    this.dependencies = new Dependencies(root.project(project, 'dependencies'));
    this.manifests = new Manifests(repository.git);
    this.ledger = new Ledger(root.project(project, 'spend.jsonl'));
  }

  static async open(root: Root, project: string, checkoutPath: string, env: NodeJS.ProcessEnv): Promise<Site> {
    const checkout = new Checkout(checkoutPath);
    const repository = await Repository.open(root.project(project), checkout, await ensureTool('jj', { env }));
    return new Site(root, checkout, repository, project);
  }
}
