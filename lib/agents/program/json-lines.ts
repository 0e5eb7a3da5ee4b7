import type { Readable } from 'node:stream';
import { jsonOrText } from './event-parsing.ts';

const LINE_BYTES = 32 * 1024 * 1024;
const LF = 0x0a;

export type JsonLine = { json: object } | { junk: string };

/** Reads one JSON object a line, in bounded memory. Only LF ends a line: JSON strings may hold the other line breaks. */
export async function* jsonLines(stream: Readable, maxBytes = LINE_BYTES): AsyncGenerator<JsonLine> {
  let pieces: Buffer[] = [];
  let bytes = 0;
  const append = (piece: Buffer): void => {
    bytes += piece.length;
    if (bytes > maxBytes) pieces = [];
    else pieces.push(piece);
  };
  function* flush(): Generator<JsonLine> {
    const text = Buffer.concat(pieces).toString();
    const json = text.trimStart().startsWith('{') && jsonOrText(text);
    if (bytes > maxBytes) yield { junk: `[a line of ${bytes} bytes is left out here]` };
    else if (text.trim()) yield json && typeof json === 'object' ? { json } : { junk: text };
    pieces = [];
    bytes = 0;
  }

  for await (const chunk of stream as AsyncIterable<Buffer>) {
    let start = 0;
    for (let end = chunk.indexOf(LF); end !== -1; end = chunk.indexOf(LF, start)) {
      append(chunk.subarray(start, end));
      yield* flush();
      start = end + 1;
    }
    append(chunk.subarray(start));
  }
  yield* flush();
}
