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

export function headingOf(line: string): { level: number; title: string } | undefined {
  const [, marks, title = ''] = /^ {0,3}(#{1,6})\s+(.*)/.exec(line) ?? [];
  return marks ? { level: marks.length, title: title.replaceAll('**', '') } : undefined;
}
