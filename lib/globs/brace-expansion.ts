/** Braces multiply, so a short glob could otherwise stand for millions. */
export const MAX_ALTERNATIVES = 256;

/** `{a,b}.ts` as `a.ts` and `b.ts`, with escapes kept; undefined if there are too many alternatives. */
export function expandBraces(glob: string): string[] | undefined {
  const expanded: string[] = [];
  const pending = [glob];
  for (let text = pending.pop(); text !== undefined; text = pending.pop()) {
    const marks = outermostGroup(text);
    if (!marks) {
      expanded.push(text);
      continue;
    }
    if (expanded.length + pending.length + marks.length - 1 > MAX_ALTERNATIVES) return undefined;
    const [before, ...choices] = [-1, ...marks].map((mark, index) => text.slice(mark + 1, marks[index]));
    const after = choices.pop();
    pending.push(...choices.map((choice) => `${before}${choice}${after}`));
  }
  return expanded;
}

/** The positions of the braces and commas of the first group. Braces with no comma, or no partner, are text. */
function outermostGroup(glob: string): number[] | undefined {
  const open: [number, ...number[]][] = [];
  let first: [number, ...number[]] | undefined;
  for (const { 0: mark, index } of glob.matchAll(/\\.|[{,}]/gs)) {
    if (mark === '{') open.push([index]);
    if (mark === ',') open.at(-1)?.push(index);
    const group = mark === '}' ? open.pop() : undefined;
    if (group && group.length > 1 && (!first || group[0] < first[0])) first = [...group, index];
  }
  return first;
}
