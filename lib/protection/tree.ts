import { Memo } from '../memo.ts';
import type { Git } from '../vcs/git.ts';
import { listTree, readBlobs, type TreeEntry } from '../vcs/objects.ts';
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

/** The files of the commit that a change starts from. Nothing is read until it is needed. */
export class CommitTree implements Tree {
  private readonly listing = new Memo<Map<string, TreeEntry>>();

  /** @param texts By blob id. The files behind the gates are few, and rarely differ from one commit to the next. */
  constructor(
    private readonly git: Git,
    private readonly commit: string,
    private readonly texts: Map<string, string>,
  ) {}

  async paths(): Promise<string[]> {
    return [...(await this.entries()).keys()];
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
    const unknown = found.filter(({ id }) => !this.texts.has(id));
    for (const [id, text] of await readBlobs(this.git, unknown))
      this.texts.set(id, text.includes('\0') ? '' : baseSide(text));
    return new Map(found.map(({ path, id }) => [path, this.texts.get(id) ?? '']));
  }

  private entries(): Promise<Map<string, TreeEntry>> {
    return this.listing.get(this.commit, () => listTree(this.git, this.commit));
  }
}
