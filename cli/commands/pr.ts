import { publishEpic, type PublishOptions, stopFollowing } from '../../lib/client/pull-request/publish.ts';
import { epicBranch } from '../../lib/domain/ids.ts';
import type { CliContext } from '../context.ts';
import { inform } from '../output.ts';

export async function pr(
  context: CliContext,
  id: string,
  options: PublishOptions & { unfollow?: boolean },
): Promise<void> {
  if (options.unfollow) {
    await stopFollowing(context, id);
    return context.report({ epic: id, followed: false }, () => `Fleet follows the pull request of ${id} no more.`);
  }
  const result = await publishEpic(context, id, options);
  if (result.url) inform(`${result.created ? 'Opened a' : 'Updated the'} pull request for ${epicBranch(id)}.`);
  if (result.url && result.followed) inform('Fleet follows it until it is merged or closed.');
  context.report(result, ({ url }) => url ?? `Fleet will open a pull request for ${id}, and follow it.`);
}
