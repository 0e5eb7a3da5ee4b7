import { stripVTControlCharacters } from 'node:util';

export { stateText } from '../../lib/client/text/colours.ts';

/** Lines with every column but the last padded. Those hold only ids, states and numbers, whose width is their length. */
export function table(rows: string[][]): string[] {
  const width = (cell: string): number => (cell.includes('\x1b') ? stripVTControlCharacters(cell) : cell).length;
  const widths: number[] = [];
  for (const row of rows) row.forEach((cell, column) => (widths[column] = Math.max(widths[column] ?? 0, width(cell))));
  const pad = (cell: string, column: number, { length }: string[]): string =>
    column === length - 1 ? cell : cell + ' '.repeat((widths[column] ?? 0) - width(cell));
  return rows.map((row) => row.map(pad).join('  ').trimEnd());
}
