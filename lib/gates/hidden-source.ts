const NOTICE = '[a line of the hidden check]';
/** Shorter text, such as `});` or `exit 1`, gives nothing away, and is in much that is no quotation. */
const SHORTEST_QUOTE = 8;
/** Tells a piece of code from a message that the check prints, which is in its source too. */
const CODE = /\w\(|[;|]|&&/;

/** Takes out of a hidden check's output the lines that quote it, as a stack trace, a code frame or a shell's error does. */
export function withoutSource(output: string, sources: string[]): string {
  const lines = sources.flatMap((source) => source.split('\n')).map((line) => line.trim());
  const quotable = lines.filter((line) => line.length >= SHORTEST_QUOTE);
  const quotes = (shown: string): boolean =>
    quotable.some((line) => shown.includes(line)) ||
    (shown.length >= SHORTEST_QUOTE && CODE.test(shown) && quotable.some((line) => line.includes(shown)));
  return output
    .split('\n')
    .map((line) => (quotes(line.trim()) ? NOTICE : line))
    .join('\n');
}
