import { isLockfile } from '../workspace/setup/manifest-files.ts';
import { plural } from './format.ts';

/** About 40,000 tokens: it leaves a reviewer room to read the files around the change. */
const PART_CHARS = 160_000;
/** What one review may paste into prompts, and so a bound on its turns. */
const PASTED_CHARS = 6 * PART_CHARS;
const FILE_CHARS = 100_000;
const GENERATED = /\.(?:min\.(?:js|css)|(?:js|css)\.map|pb\.go|g\.dart)$|_pb2\.py$/;
const FILE_START = /^(?=diff --git )/m;

/** Names, and does not show, the changes that nobody reads line by line. Of too long a diff, the largest go first. */
export function abridgeDiff(diff: string, max = PASTED_CHARS): string {
  const files = diff.split(FILE_START).map((text) => ({ text, why: whyOmitted(text) }));
  let room = max;
  for (const file of files.filter(({ why }) => !why).sort((a, b) => a.text.length - b.text.length)) {
    room -= file.text.length;
    if (room < 0) file.why = 'the whole diff is too long';
  }
  const note = (text: string, why: string): string =>
    `${headerOf(text)}\n(${plural(text.split('\n').length - 1, 'line')} not shown: ${why})\n`;
  return files.map(({ text, why }) => (why ? note(text, why) : text)).join('');
}

const headerOf = (file: string): string => file.slice(0, file.indexOf('\n'));

function whyOmitted(file: string): string | undefined {
  const header = headerOf(file).replace(/"$/, '');
  if (isLockfile(header)) return 'a lockfile';
  if (GENERATED.test(header)) return 'a generated file';
  return file.length > FILE_CHARS ? 'it is very large' : undefined;
}

/** Splits a diff at the largest boundaries that fit: files, then hunks, then lines. Nothing is left out. */
export function splitDiff(diff: string): string[] {
  const parts = [''];
  for (const file of diff.split(FILE_START)) {
    const header = `${file.slice(0, Math.min(file.indexOf('\n'), PART_CHARS / 4))} (continued)\n`;
    pieces(file, PART_CHARS - header.length, [/^(?=@@ )/m, /(?<=\n)/]).forEach((piece, index) => {
      const last = parts.length - 1;
      if ((parts[last] ?? '').length + piece.length <= PART_CHARS) parts[last] += piece;
      else parts.push(index === 0 ? piece : header + piece);
    });
  }
  return parts;
}

function pieces(text: string, max: number, [boundary, ...finer]: RegExp[]): string[] {
  if (text.length <= max) return [text];
  if (!boundary) return text.match(new RegExp(`.{1,${Math.floor(max / 2)}}`, 'gsu')) ?? [];
  return text.split(boundary).flatMap((piece) => pieces(piece, max, finer));
}
