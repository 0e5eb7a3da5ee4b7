const NOTICE = '[a line of the hidden check]';
/** Shorter text, such as `});` or `exit 1`, gives nothing away, and is in much that is no quotation. */
const SHORTEST_QUOTE = 8;
/** Code that a line shares with the check for this long is a quotation, whatever has been cut from it or put around it. */
const SHARED_CHARS = 24;
/** Tells a piece of code from a message that the check prints, which is in its source too. */
const CODE = /\w\(|[;|]|&&/;

/** A shell takes quotes and escapes out of what it passes on, and puts others into a trace. */
const bare = (line: string): string => line.replace(/[\s'"\\]/g, '');

/** Takes out of a hidden check's output the lines that quote it, as a stack trace, a code frame or a shell's error does. */
export function withoutSource(output: string, sources: string[]): string {
  const lines = sources.flatMap((source) => source.split('\n')).map(bare);
  const quotable = lines.filter((line) => line.length >= SHORTEST_QUOTE);
  const whole = quotable.join('\n');

  function quotes(shown: string): boolean {
    if (shown.length < SHORTEST_QUOTE) return false;
    const pieces = Array.from({ length: Math.max(1, shown.length - SHARED_CHARS + 1) }, (_, start) =>
      shown.slice(start, start + SHARED_CHARS),
    );
    return (
      quotable.some((line) => shown.includes(line)) || pieces.some((piece) => CODE.test(piece) && whole.includes(piece))
    );
  }

  return output
    .split('\n')
    .map((line) => (quotes(bare(line)) ? NOTICE : line))
    .join('\n');
}
