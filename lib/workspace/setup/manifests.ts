import { Memo } from '../../memo.ts';
import type { Git } from '../../vcs/git.ts';
import { listTree, readBlobs, type TreeEntry } from '../../vcs/objects.ts';
import { canNameRegistry, defaultRegistries, isDependencyFile, registriesNamedIn } from './manifest-files.ts';

/** Finds the files of a commit that decide what `setup` installs. */
export class Manifests {
  private readonly fingerprints = new Memo<string>(100);
  private readonly hosts = new Memo<string[]>(4);
  /** The commit that was last listed whole. Most others differ from it in no such file, which is far quicker to see. */
  private last?: { commit: string; fingerprint: string };

  constructor(private readonly git: Git) {}

  /** A fingerprint that is equal for two commits in which those files are equal. */
  at(commit: string): Promise<string> {
    return this.fingerprints.get(commit, async () => {
      const { last } = this;
      if (last && !(await this.git.changedFiles(last.commit, commit)).some(isDependencyFile)) return last.fingerprint;
      const fingerprint = JSON.stringify((await this.list(commit)).map(({ path, id }) => [path, id]));
      this.last = { commit, fingerprint };
      return fingerprint;
    });
  }

  /** The hosts that `commands` would download from at a commit, whether or not it has any dependency yet. */
  registries(commit: string, commands: string): Promise<string[]> {
    return this.hosts.get(`${commit} ${commands}`, async () => {
      const files = await this.list(commit);
      const settings = files.filter(({ path }) => canNameRegistry(path));
      const texts = [...(await readBlobs(this.git, settings)).values()];
      const paths = files.map(({ path }) => path);
      return [...defaultRegistries(paths, commands), ...texts.flatMap(registriesNamedIn)];
    });
  }

  private async list(commit: string): Promise<TreeEntry[]> {
    const entries = [...(await listTree(this.git, commit)).values()];
    return entries.filter(({ path, kind }) => kind !== 'submodule' && isDependencyFile(path));
  }
}
