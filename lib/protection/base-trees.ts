import type { Config } from '../config/config.ts';
import { Memo } from '../memo.ts';
import type { Git } from '../vcs/git.ts';
import { listTree, readBlobs, type TreeEntry } from '../vcs/objects.ts';
import { readGates, type GateGuards } from './gates/gate-guards.ts';
import type { Tree } from './gates/guard.ts';
import { baseSide } from './tests/conflicts.ts';

export interface BaseTree extends GateGuards {
  tree: Tree;
  /** The guards in words, once a prompt has asked for them. */
  described?: string[];
}

/** The attempts in flight start from the last few heads of an epic. */
const CACHED_COMMITS = 8;

/** What is known about the commits that one repository's attempts start from. Nothing is read until it is needed. */
export class BaseTrees {
  private readonly bases = new Memo<BaseTree>(CACHED_COMMITS);
  /** By blob id. The files behind the gates are few, and rarely differ from one base to the next. */
  private readonly texts = new Memo<string>();

  constructor(private readonly git: Git) {}

  at(commit: string, { gates, setup, relock }: Config): Promise<BaseTree> {
    const key = JSON.stringify([commit, gates, setup, relock]);
    return this.bases.get(key, async () => {
      const tree = this.tree(commit);
      return { tree, ...(await readGates({ gates, setup, relock }, tree)) };
    });
  }

  private tree(commit: string): Tree {
    const listing = new Memo<Map<string, TreeEntry | undefined>>();
    const entries = (): ReturnType<typeof listTree> => listing.get(commit, () => listTree(this.git, commit));
    const textsOf = async (paths: string[], kind: TreeEntry['kind']): Promise<Map<string, string>> => {
      const all = await entries();
      const found = paths.filter((path) => all.get(path)?.kind === kind);
      const texts = await this.read(found.map((path) => all.get(path)?.id ?? ''));
      return new Map(found.map((path, index) => [path, texts[index] ?? '']));
    };
    return {
      paths: async () => [...(await entries()).keys()],
      read: async (path) => (await textsOf([path], 'file')).get(path),
      readAll: (paths) => textsOf(paths, 'file'),
      target: async (path) => (await textsOf([path], 'symlink')).get(path),
    };
  }

  /** The blobs that are not known yet share one git process. */
  private read(ids: string[]): Promise<string[]> {
    const missing: string[] = [];
    let batch: Promise<Map<string, string>> | undefined;
    const load = async (id: string): Promise<string> => {
      missing.push(id);
      // It starts once the loop below has been through every id.
      batch ??= Promise.resolve().then(() => readBlobs(this.git, missing));
      const text = (await batch).get(id) ?? '';
      return text.includes('\0') ? '' : baseSide(text);
    };
    return Promise.all(ids.map((id) => this.texts.get(id, () => load(id))));
  }
}
