/** About 40,000 tokens: it leaves a reviewer room to read the files around the change. */
const PART_CHARS = 160_000;

/** Splits a diff at the widest seams that will do: files, then hunks, then lines. Nothing is left out. */
export function splitDiff(diff: string, max = PART_CHARS): string[] {
  const parts = [''];
  for (const file of diff.split(/^(?=diff --git )/m)) {
    const header = `${file.slice(0, Math.min(file.indexOf('\n'), max / 4))} (continued)\n`;
    pieces(file, max - header.length, [/^(?=@@ )/m, /(?<=\n)/]).forEach((piece, index) => {
      const last = parts.length - 1;
      if ((parts[last] ?? '').length + piece.length <= max) parts[last] += piece;
      else parts.push(index === 0 ? piece : header + piece);
    });
  }
  return parts;
}

function pieces(text: string, max: number, [seam, ...finer]: RegExp[]): string[] {
  if (text.length <= max) return [text];
  if (!seam) return text.match(new RegExp(`.{1,${Math.floor(max / 2)}}`, 'gsu')) ?? [];
  return text.split(seam).flatMap((piece) => pieces(piece, max, finer));
}
