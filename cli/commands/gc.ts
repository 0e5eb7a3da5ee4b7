import { collectGarbage, type GcOptions } from '../../lib/client/gc/gc.ts';
import type { CliContext } from '../context.ts';
import { describeGc } from '../render/gc.ts';

export async function gc(context: CliContext, names: string[], options: GcOptions): Promise<void> {
  context.report(await collectGarbage(context, names, options), describeGc);
}
