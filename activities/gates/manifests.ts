import { DECLARING_FILES, dependencyFiles } from '../../lib/core/manifests.ts';
import { Memo } from '../../lib/core/memo.ts';
import type { Git } from '../../lib/host/repo/git.ts';
import { listTree, readBlobs } from '../../lib/host/repo/objects.ts';

interface Listing {
  commit: string;
  /** The texts that name the workspace's members. */
  declaring: Record<string, string>;
  fingerprint: string;
}

/** Finds the files of a commit that decide what `setup` installs. */
export class Manifests {
  private readonly fingerprints = new Memo<string>(100);
  /** The commit that was last listed whole. Most others differ from it in no such file, which is far quicker to see. */
  private last?: Listing;

  constructor(private readonly git: Git) {}

  /** Equal for two commits in which those files are. */
  at(commit: string): Promise<string> {
    return this.fingerprints.get(commit, async () => {
      const { last } = this;
      return last && (await this.isLike(last, commit))
        ? last.fingerprint
        : (this.last = await this.list(commit)).fingerprint;
    });
  }

  private async isLike({ commit, declaring }: Listing, other: string): Promise<boolean> {
    const changed = await this.git.changedFiles(commit, other);
    return dependencyFiles(changed, declaring).length === 0;
  }

  private async list(commit: string): Promise<Listing> {
    const entries = await listTree(this.git, commit);
    const idOf = (path: string): string => entries.get(path)?.id ?? '';
    const files = DECLARING_FILES.filter((path) => entries.get(path)?.kind === 'file');
    const texts = await readBlobs(this.git, files.map(idOf));
    const declaring = Object.fromEntries(files.map((path) => [path, texts.get(idOf(path)) ?? '']));
    const fingerprint = JSON.stringify(
      dependencyFiles([...entries.keys()], declaring).map((path) => [path, idOf(path)]),
    );
    return { commit, declaring, fingerprint };
  }
}
