/** The agent of `fleet sync` starts from git's own merge, whose files can hold conflict markers. */
const CONFLICT = /^<{7} [0-9a-f]{40}.*\n([^]*?)^={7}\r?\n([^]*?)^>{7} [0-9a-f]{40}.*\n?/gm;

/** The text with each conflict resolved in favour of the epic branch. */
export const epicSide = (text: string): string => text.replace(CONFLICT, '$1');

/** The text with each conflict resolved in favour of the base branch. */
export const baseSide = (text: string): string => text.replace(CONFLICT, '$2');

/** Whether a text with conflicts became `after` by nothing but a choice among their lines that keeps the base branch's. */
export function onlyResolves(before: string, after: string): boolean {
  const [required, offered, kept] = [linesOf(baseSide(before)), new Set(linesOf(before)), linesOf(after)];
  let found = 0;
  for (const line of kept) if (line === required[found]) found++;
  return baseSide(before) !== before && found === required.length && kept.every((line) => offered.has(line));
}

const linesOf = (text: string): string[] => text.split('\n').filter((line) => /\S/.test(line));
