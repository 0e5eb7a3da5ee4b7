import { Memo } from '../memo.ts';
import type { Git } from '../vcs/git.ts';
import { listTree, readBlobs, treeChanges, type TreeEntry } from '../vcs/objects.ts';
import { baseSide } from './tests/conflicts.ts';

/** A project's files, by their paths from its top. */
export interface Tree {
  paths(): Promise<string[]>;
  hasFolder(folder: string): Promise<boolean>;
  /** The text of a symlink is where it points. */
  read(path: string, kind?: TreeEntry['kind']): Promise<string | undefined>;
  /** The text of those that are of this kind. */
  readAll(paths: string[], kind?: TreeEntry['kind']): Promise<Map<string, string>>;
}

/** What the trees of one repository share. */
export interface TreeCache {
  /** By blob id. The files behind the gates are few, and rarely differ from one commit to the next. */
  texts: Map<string, string>;
  /** The commit that was listed last. Its differences from the next are far quicker to read than a large tree is. */
  last?: { commit: string; entries: Map<string, TreeEntry> };
}

/** The files of the commit that a change starts from. Nothing is read until it is needed. */
export class CommitTree implements Tree {
  private readonly listing = new Memo<Map<string, TreeEntry>>();

  constructor(
    private readonly git: Git,
    private readonly commit: string,
    private readonly cache: TreeCache,
  ) {}

  async paths(): Promise<string[]> {
    return [...(await this.entries()).keys()].sort();
  }

  async hasFolder(folder: string): Promise<boolean> {
    return folder === '' || (await this.paths()).some((path) => path.startsWith(`${folder}/`));
  }

  async read(path: string, kind?: TreeEntry['kind']): Promise<string | undefined> {
    return (await this.readAll([path], kind)).get(path);
  }

  /** The blobs that are not known yet share one git process. */
  async readAll(paths: string[], kind: TreeEntry['kind'] = 'file'): Promise<Map<string, string>> {
    const entries = await this.entries();
    const found = paths.flatMap((path) => entries.get(path) ?? []).filter((entry) => entry.kind === kind);
    const unknown = found.filter(({ id }) => !this.cache.texts.has(id));
    for (const [id, text] of await readBlobs(this.git, unknown))
      this.cache.texts.set(id, text.includes('\0') ? '' : baseSide(text));
    return new Map(found.map(({ path, id }) => [path, this.cache.texts.get(id) ?? '']));
  }

  private entries(): Promise<Map<string, TreeEntry>> {
    return this.listing.get(this.commit, async () => {
      const { git, commit, cache } = this;
      const { last } = cache;
      const entries = last ? new Map(last.entries) : await listTree(git, commit);
      for (const { path, after } of last ? await treeChanges(git, last.commit, commit, '--no-renames') : []) {
        if (after) entries.set(path, after);
        else entries.delete(path);
      }
      cache.last = { commit, entries };
      return entries;
    });
  }
}
