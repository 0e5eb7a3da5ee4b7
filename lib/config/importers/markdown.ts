/** The lines, with those of code blocks and the text of comments left empty: examples name no dependency. */
export function proseLines(markdown: string): string[] {
  let fence: string | undefined;
  let inComment = false;
  return markdown.split(/\r\n?|\n/).map((line) => {
    const mark = inComment ? undefined : /^\s*(`{3,}(?!.*`)|~{3,})/.exec(line)?.[1];
    if (fence !== undefined) {
      if (mark?.startsWith(fence) && line.trim() === mark) fence = undefined;
      return '';
    }
    fence = mark;
    if (mark) return '';
    // Only a comment that starts a line goes on into the next.
    const opened = inComment ? `<!--${line}` : line;
    inComment = /^\s*<!--/.test(opened) && !opened.includes('-->');
    if (inComment) return '';
    return opened.replace(/<!--.{0,1000}?-->|^<!--.*?-->/g, '').trimEnd();
  });
}

const FENCE_END = String.raw` {0,3}\k<fence>[\x60~]*[ \t]*$`;
// A fence in a list ends with its item, at the first line that is indented less.
const FENCED = String.raw`^(?<indent> {0,3})(?<fence>\x60{3,}(?!.*\x60)|~{3,}).*(?:\n(?!${FENCE_END})(?:\k<indent>.*|[ \t]*$))*(?:\n${FENCE_END})?`;
const CODE_SPAN = String.raw`(?<![\x60\\])(?<ticks>\x60+)(?!\x60).{1,1000}?(?<!\x60)\k<ticks>(?!\x60)`;
const COMMENT = String.raw`<!--(?:-?>|[^]*?-->|[^]*)`;
const CODE_OR_COMMENT = new RegExp(`${FENCED}|${CODE_SPAN}|${COMMENT}`, 'gm');

/** Without the HTML comments that a reader of the rendered text does not see. Those in code are seen, and stay. */
export const withoutComments = (markdown: string): string =>
  markdown.replace(CODE_OR_COMMENT, (found) => (found.startsWith('<!--') ? '' : found));

export function headingOf(line: string): { level: number; title: string } | undefined {
  const [, marks, title = ''] = /^ {0,3}(#{1,6})\s+(.*)/.exec(line) ?? [];
  return marks ? { level: marks.length, title: title.replaceAll('**', '') } : undefined;
}
