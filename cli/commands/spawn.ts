import { spawnNode, type SpawnOptions } from '../../lib/client/spawn-node.ts';
import type { CliContext } from '../context.ts';

export async function spawn(context: CliContext, parent: string, file: string, options: SpawnOptions): Promise<void> {
  context.report({ node: await spawnNode(context, parent, file, options) }, ({ node }) => node);
}
