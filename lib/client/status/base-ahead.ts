import type { EpicRecord } from '../../domain/records.ts';
import type { Root } from '../../root/root.ts';
import { outputOf } from '../../system/process.ts';
import { userEnvironment } from '../../vcs/git.ts';
import { UserJj } from '../../vcs/user-jj.ts';

/** How many commits the user's base branch has that the epic lacks. Undefined where git cannot tell. */
export async function countBaseAhead(root: Root, { settings, base, head }: EpicRecord): Promise<number | undefined> {
  if (base.ref === 'HEAD') return undefined;
  const { checkout } = root.settings(settings);
  const store = UserJj.at(checkout)?.store;
  const command = ['git', '-C', checkout, 'rev-list', '--count', base.ref, `^${base.commit}`, `^${head}`, '--'];
  // Not `Git`, whose library takes longer to load than all of `fleet status` runs.
  return outputOf(command, { ...userEnvironment(), ...(store && { GIT_DIR: store }) }).then(Number, () => undefined);
}
