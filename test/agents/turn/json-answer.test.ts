import fc from 'fast-check';
import * as z from 'zod';
import { parseAnswer } from '../../../lib/agents/turn/json-answer.ts';

const verdict = z.object({ approve: z.boolean() });
const YES = '{"approve": true}';

test.each([
  YES,
  `Here it is:\r\n\`\`\`json\r\n${YES}\r\n\`\`\`\r\n`,
  `Answer: ${YES}. I looked at src/{a,b}.ts, \${name} and the {} in "main".`,
  `A draft was {"approve": false}, but now: ${YES}`,
  `It has an unmatched { and a "{" and a } too. ${YES}`,
  `\`\`\`js\nfunction f() {\n  return { a: 1, b: "}" };\n\`\`\`\n${YES}`,
  `The diff stops at \`{ "name": "x",\` so here is my answer:\n${YES}`,
  '{"reason": "a } and a \\" and {\\"approve\\": false} \\\\", "approve": true}',
  '{\n"list": [\n{"approve": false},\n{"approve": false}\n],\n"approve": true\n}',
])('reads %j', (message) => expect(parseAnswer(message, verdict)).toEqual({ ok: true, value: { approve: true } }));

test.each([
  ['Looks good to me.', 'no JSON object'],
  [`${YES}\n{"approve": fal`, 'cut off'],
  [`${YES} No: {`, 'cut off'],
  [`${YES}\n\`\`\`json\n{\n\`\`\``, 'cut off'],
  [`{"approve": false, "example": ${YES}`, 'cut off'],
  [`{"approve": false, "example":\n${YES}`, 'cut off'],
  [`{"approve": false, "reason": "it printed\n${YES}`, 'cut off'],
  [`${YES}\n{"approve": false,}`, 'not valid JSON'],
  [`${YES} I mean {approve: false} after all.`, 'not valid JSON'],
  [`${YES} I mean {'approve': False}`, 'not valid JSON'],
  [`${YES} I mean {“approve”: false}`, 'not valid JSON'],
  [`{"approve": false "inner": ${YES}}`, 'not valid JSON'],
  [`{"approve": false, "reason": "a "}" b", "inner": ${YES}}`, 'part of'],
  [`${YES}, "approve": false}`, 'part of'],
  [`[{"approve": false}, ${YES}]`, 'part of'],
  [`${YES}\n{}`, 'approve: Invalid input'],
  [`{"result": ${YES}}`, 'approve: Invalid input'],
  [`${YES}\n{"approve": "no"}`, 'approve: Invalid input: expected boolean'],
])('refuses %j', (message, cause) => {
  expect(parseAnswer(message, verdict)).toEqual({ ok: false, error: expect.stringContaining(cause) });
});

const key = fc.oneof(fc.stringMatching(/^[a-z]{1,6}$/), fc.string({ unit: fc.constantFrom(...'{}[]":,\\ a') }));
const objects = fc.dictionary(key, fc.oneof(key, fc.jsonValue({ maxDepth: 2 })), { minKeys: 1, maxKeys: 4 });
const written = fc.tuple(objects, fc.constantFrom(0, 2), fc.boolean()).map(([object, indent, flush]) => {
  const json = JSON.stringify(object, null, indent);
  return flush ? json.replace(/^ +/gm, '') : json;
});

test('any object is found behind any earlier one', () => {
  const prose = fc.constantFrom('', 'So {a,b} it is.', 'if (x) { "', '} ', '```json');
  fc.assert(
    fc.property(written, prose, written, (draft, between, json) => {
      const answer = parseAnswer(`${draft}\nthen ${between}\n${json}\n`, z.unknown());
      expect(answer).toEqual({ ok: true, value: JSON.parse(json) });
    }),
    { seed: 1, numRuns: 300 },
  );
});

test('an object that is cut off anywhere yields nothing, not even the one before it', () => {
  fc.assert(
    fc.property(written, fc.constantFrom('\n', ' or rather '), (json, between) => {
      const cuts = Array.from({ length: json.length - 1 }, (_, index) => json.slice(0, index + 1));
      expect(cuts.filter((cut) => parseAnswer(YES + between + cut, z.unknown()).ok)).toEqual([]);
    }),
    { seed: 1, numRuns: 150 },
  );
});

test.each(['{ ', '{"a":', '{}', '{"a":1}\n', '\n{', '{"', '"\\'])('gets through a megabyte of %j', (unit) => {
  const noise = unit.repeat(2 ** 20 / unit.length);
  expect(parseAnswer(`${noise}\n{"approve": tru`, verdict).ok).toBe(false);
});
