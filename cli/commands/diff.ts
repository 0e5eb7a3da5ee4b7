import { readDiff } from '../../lib/client/history/diffs.ts';
import { visible } from '../../lib/text/format.ts';
import type { CliContext } from '../context.ts';
import { inform, paint, print, printJson } from '../output.ts';

export async function diff(
  context: CliContext,
  id: string,
  taskId: string | undefined,
  { attempt }: { attempt?: number },
): Promise<void> {
  const patch = await readDiff(context, id, taskId, attempt);
  if (patch === '') inform('Nothing has changed.');
  // Anywhere but on a terminal the patch stays exact, so that `git apply` can take it.
  if (context.json) printJson({ diff: patch });
  else print(process.stdout.isTTY ? colourPatch(visible(patch)) : patch);
}

function colourPatch(patch: string): string {
  const colours: Record<string, (line: string) => string> = {
    '+': paint.green,
    '-': paint.red,
    '@': paint.cyan,
    d: paint.bold,
  };
  return patch.replace(/^[-+@d].*/gm, (line) => colours[line.charAt(0)]?.(line) ?? line);
}
