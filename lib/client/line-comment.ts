import { render } from '../agents/prompts/render.ts';
import { LIMITS } from '../config/limits.ts';
import { oneLine } from '../text/format.ts';
import type { ClientContext } from './context.ts';
import { requireOpenEpic } from './epic-commands.ts';
import { checkProse } from './input-files.ts';
import { addFixUp } from './task-commands.ts';

/** A line of an epic's diff. */
export interface CommentedLine {
  head: string;
  path: string;
  /** In the base for a removed line, and else in the head. */
  line: number;
  /** The lines that lead up to it, and last itself, each with its sign. */
  code: string[];
}

/** Opens a task that does what a person's comment on a line asks for. @returns Its id. */
export async function commentOnLine(
  context: ClientContext,
  id: string,
  { code, ...place }: CommentedLine,
  comment: string,
): Promise<string> {
  checkProse(comment, 'comment', LIMITS.messageBytes);
  const quoted = code.map((line) => `> ${line}`).join('\n');
  const spec = render('line-comment', { ...place, isRemoved: code.at(-1)?.startsWith('-'), quoted, comment });
  const title = oneLine(`fix: ${comment.trim().split('\n')[0]}`, 72);
  return addFixUp(context, await requireOpenEpic(context, id), { title, spec, mode: 'auto+' });
}
