import type { Config } from '../../lib/core/config.ts';
import { gateGuards } from '../../lib/core/protection/gate-guards.ts';
import type { Guard, Tree } from '../../lib/core/protection/guard.ts';
import type { Git } from '../../lib/host/repo/git.ts';
import { listTree, readBlobs, type TreeEntry } from '../../lib/host/repo/objects.ts';
import { Memo } from '../../lib/core/memo.ts';

export interface Base {
  tree: Tree;
  guards: Guard[];
}

/** The attempts in flight start from the last few heads of an epic. */
const KEPT = 8;

/** What is known about the commits that one repository's attempts start from. Nothing is read until it is needed. */
export class BaseTrees {
  private readonly bases = new Memo<Base>(KEPT);
  /** By blob id. The files behind the gates are few, and rarely differ from one base to the next. */
  private readonly texts = new Memo<string>();

  constructor(private readonly git: Git) {}

  at(commit: string, { gates, setup, relock }: Config): Promise<Base> {
    const key = JSON.stringify([commit, gates, setup, relock]);
    return this.bases.get(key, async () => {
      const tree = this.tree(commit);
      return { tree, guards: await gateGuards({ gates, setup, relock }, tree) };
    });
  }

  private tree(commit: string): Tree {
    const listing = new Memo<Map<string, TreeEntry | undefined>>();
    const entries = (): ReturnType<typeof listTree> => listing.get(commit, () => listTree(this.git, commit));
    const textOf = async (path: string, kind: TreeEntry['kind']): Promise<string | undefined> => {
      const entry = (await entries()).get(path);
      return entry?.kind === kind ? this.text(entry.id) : undefined;
    };
    return {
      paths: async () => [...(await entries()).keys()],
      read: (path) => textOf(path, 'file'),
      target: (path) => textOf(path, 'symlink'),
    };
  }

  private text(id: string): Promise<string> {
    return this.texts.get(id, async () => {
      const text = (await readBlobs(this.git, [id])).get(id) ?? '';
      return text.includes('\0') ? '' : text;
    });
  }
}
