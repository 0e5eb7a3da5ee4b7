import { FleetError } from '../errors.ts';
import { mebibytes } from './fields.ts';

/** A file's text with `\n` line ends and no byte-order mark. It refuses a file that is too large or is not text. */
export function normalizeSource(text: string, file: string, maxBytes: number): string {
  if (Buffer.byteLength(text) > maxBytes)
    throw new FleetError(`${file}:1: the file is over the limit of ${mebibytes(maxBytes)}`);
  const source = text.replace(/^\ufeff/, '').replace(/\r\n?/g, '\n');
  const nul = source.indexOf('\0');
  if (nul !== -1)
    throw new FleetError(`${file}:${lineAt(source, nul)}: this is not UTF-8 text; save the file as UTF-8`);
  return source;
}

/** The number, from 1, of the line that holds the offset. The end of the text belongs to its last line. */
export function lineAt(source: string, offset: number): number {
  return source.slice(0, Math.min(offset, source.length - 1)).replace(/[^\n]+/g, '').length + 1;
}
