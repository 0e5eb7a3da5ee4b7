import fc from 'fast-check';
import { parseMarker } from '../../../lib/agents/turn/end-marker.ts';

test.each([
  'FLEET-DONE',
  'All set.\r\n\r\nFLEET-DONE\r\n',
  '**FLEET-DONE**',
  '`FLEET-DONE`',
  '```FLEET-DONE```',
  '**`FLEET-DONE`**.',
  '## FLEET-DONE',
  '\x1b[32mFLEET-DONE\x1b[0m',
  '```sh\nnpm test\n```\nFLEET-DONE\nThanks!',
  'BLOCKED: at first\nFLEET-DONE',
])('%j is done', (message) => expect(parseMarker(message)).toEqual({ kind: 'done' }));

test.each([
  ['BLOCKED: no key', 'no key'],
  ['**BLOCKED:** no **key**', 'no **key**'],
  ['**BLOCKED**: no key', 'no key'],
  ['**BLOCKED: no key**', 'no key'],
  ['`BLOCKED: no key`', 'no key'],
  ['BLOCKED: cannot read `a_b`', 'cannot read `a_b`'],
  ['BLOCKED:\n\nno key', 'no key'],
  ['BLOCKED:', 'no reason given'],
  ['FLEET-DONE\nBLOCKED: no key', 'no key'],
])('%j is blocked', (message, why) => expect(parseMarker(message)).toEqual({ kind: 'blocked', why }));

test.each([
  ['FLEET-ASK: Which? | default: sqlite | priority: 2', { question: 'Which?', default: 'sqlite', priority: 2 }],
  ['**FLEET-ASK: Which?|Priority: 0|Default: a | b**', { question: 'Which?', default: 'a | b', priority: 0 }],
  ['**FLEET-ASK:** Which? | **default:** a', { question: 'Which?', default: 'a' }],
  ['FLEET-ASK: `a | b` or c?', { question: '`a | b` or c?' }],
  ['FLEET-ASK: Which? | default: | priority: high', { question: 'Which?' }],
])('%j asks', (message, ask) => expect(parseMarker(message)).toStrictEqual({ kind: 'ask', ...ask }));

test.each([
  '',
  'I will print FLEET-DONE later.',
  'FLEET-DONE is the marker.',
  '`FLEET-DONE` is the marker.',
  'Blocked: a heading',
  'BLOCKED: none',
  'BLOCKED_HOSTS: a',
  'FLEET-ASK:',
  '> BLOCKED: quoted',
  '"FLEET-DONE"',
  '- BLOCKED: an item',
  '    FLEET-DONE',
  '```\nFLEET-DONE\n```',
  '~~~\n```\nFLEET-DONE\n~~~',
  '````md\n```\nFLEET-DONE\n```\n````',
  '1. ```\n   FLEET-DONE\n   ```',
  '```\nFLEET-DONE',
])('%j has no marker', (message) => expect(parseMarker(message)).toBeUndefined());

test('the last real marker wins, whatever is quoted around it', () => {
  const marker = fc.constantFrom('FLEET-DONE', 'BLOCKED: why', 'FLEET-ASK: what? | default: this');
  const disguise = fc.constantFrom('> @', '```\n@\n```', '~~~text\n@\n~~~', 'then @', '\t@');
  const decoys = fc.array(fc.tuple(disguise, marker).map(([form, text]) => form.replace('@', text)));
  fc.assert(
    fc.property(
      marker,
      decoys,
      marker,
      decoys,
      fc.constantFrom('\n', '\r\n'),
      (early, before, real, after, newline) => {
        expect(parseMarker([...before, ...after].join(newline))).toBeUndefined();
        expect(parseMarker([early, ...before, real, ...after].join(newline))).toEqual(parseMarker(real));
      },
    ),
    { seed: 1, numRuns: 300 },
  );
});

test('a check can be called wrong, though not in a block of code', () => {
  const line = '**FLEET-WRONG-CHECK:** sum expects 5 from 2 + 2';
  expect(parseMarker(line)).toEqual({ kind: 'wrong_check', why: 'sum expects 5 from 2 + 2' });
  expect(parseMarker(`\`\`\`\n${line}\n\`\`\``)).toBeUndefined();
});
