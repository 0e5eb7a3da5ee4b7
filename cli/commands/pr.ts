import { publishEpic, type PublishOptions } from '../../lib/client/pull-request/publish.ts';
import { epicBranch } from '../../lib/domain/ids.ts';
import type { CliContext } from '../context.ts';
import { inform } from '../output.ts';

export async function pr(context: CliContext, id: string, options: PublishOptions): Promise<void> {
  const result = await publishEpic(context, id, options);
  inform(`${result.created ? 'Opened a' : 'Updated the'} pull request for ${epicBranch(id)}.`);
  context.report(result, ({ url }) => url);
}
