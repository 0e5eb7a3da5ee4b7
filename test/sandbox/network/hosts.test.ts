import { canonicalHost, isListed, parseEntry } from '../../../lib/sandbox/network/hosts.ts';

test.each([
  ['example.test', 'example.test', 443, true],
  ['example.test', 'example.test', 80, true],
  ['example.test', 'example.test', 22, false],
  ['example.test', 'a.example.test', 443, false],
  ['example.test:8443', 'example.test', 8443, true],
  ['example.test:8443', 'example.test', 443, false],
  [' Example.TEST. ', 'EXAMPLE.test.', 443, true],
  ['bücher.test', 'xn--bcher-kva.test', 443, true],
  ['*.example.test', 'a.b.example.test', 443, true],
  ['*.example.test', 'example.test', 443, false],
  ['*.example.test', 'badexample.test', 443, false],
  ['[2001:db8:0::1]:81', '[2001:DB8::1]', 81, true],
  ['2001:db8::1', '[2001:db8::1]', 443, true],
  ['127.0.0.1:5432', '0x7f.1', 5432, true],
])('"%s" on %s:%d gives %s', (entry, host, port, verdict) => {
  expect(isListed(parseEntry(entry), { host: canonicalHost(host)!, port })).toBe(verdict);
});

test.each([
  '',
  '*',
  'https://a.test',
  'a.test/path',
  'a.test:0',
  'a.test:70000',
  'a b',
  'me@a.test',
  'a$(id).test',
  '.a.test',
  'a..test',
  '*.[::1]:5432',
])('"%s" is refused', (entry) => {
  expect(() => parseEntry(entry)).toThrow(`"${entry}" is not a host`);
});

test.each(['localhost', '127.0.0.1:80'])('%s cannot be forwarded', (entry) => {
  expect(() => parseEntry(entry)).toThrow('1024 or more');
});
