import { Readable } from 'node:stream';
import fc from 'fast-check';
import { jsonLines } from '../../../lib/agents/program/json-lines.ts';

async function read(bytes, cuts, maxBytes?) {
  const ends = [...cuts.map((cut) => cut % (bytes.length + 1)).sort((a, b) => a - b), bytes.length];
  const chunks = ends.map((end, index) => bytes.subarray(ends[index - 1] ?? 0, end));
  const lines = [];
  for await (const line of jsonLines(Readable.from(chunks), maxBytes)) lines.push(line);
  return lines;
}

const cuts = fc.array(fc.nat(), { maxLength: 30 });
const text = fc.string({ unit: fc.oneof(fc.constantFrom('\r', '\u2028', '\u2029', '{', '"', '日', '😀', '\n', 'a')) });
const event = fc.record({ type: text, content: fc.array(text) });

test("an agent's events come out whole and in order, however its stream is cut and whatever lies between", () =>
  fc.assert(
    fc.asyncProperty(fc.array(fc.tuple(event, text, fc.constantFrom('\n', '\r\n'))), cuts, async (parts, at) => {
      const stream = parts.map(([each, noise, end]) => `${noise}${end}${JSON.stringify(each)}`).join('\n');
      const events = (await read(Buffer.from(stream), at)).flatMap((line) => line.json ?? []);
      expect(events).toEqual(parts.map(([each]) => each));
    }),
    { seed: 1, numRuns: 300 },
  ));

test('no bytes, and no line past the limit, cost the event that follows', () =>
  fc.assert(
    fc.asyncProperty(fc.uint8Array({ maxLength: 400, size: 'max' }), cuts, async (noise, at) => {
      const lines = await read(Buffer.concat([noise, Buffer.from('\n{"type":"end"}')]), at, 100);
      expect(lines.at(-1)).toEqual({ json: { type: 'end' } });
      expect(lines.filter(({ junk }) => junk?.length > 100)).toEqual([]);
    }),
    { seed: 1, numRuns: 300 },
  ));
