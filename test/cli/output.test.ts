import { sanitize } from '../../cli/output.ts';

test('every string of a value loses its control sequences, at any depth and under any key, and the value stays', () => {
  const json = (text) => `{"list":[{"text":"${text}"},1,null],"files":{"__proto__":"${text}"}}`;
  const value = JSON.parse(json('a\\u001b[2Jb'));
  expect(JSON.stringify(sanitize(value))).toBe(json('ab'));
  expect(JSON.stringify(value)).toBe(json('a\\u001b[2Jb'));
});
