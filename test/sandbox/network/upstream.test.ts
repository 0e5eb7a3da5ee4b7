import { upstreamFor } from '../../../lib/sandbox/network/upstream.ts';

const target = { host: 'api.example.test', port: 443 };

test('the proxy follows the scheme, and may be written without one', () => {
  const env = { HTTPS_PROXY: 'secure.test:3128', ALL_PROXY: 'socks5://all.test' };
  expect(upstreamFor(target, 'https', env)).toBe('http://secure.test:3128');
  expect(upstreamFor(target, 'http', env)).toBe('socks5://all.test');
  expect(upstreamFor(target, 'https', {})).toBeUndefined();
});

test.each([
  ['*', target.host, true],
  ['other.test, Example.test', target.host, true],
  ['.example.test', target.host, true],
  ['*.example.test:443', target.host, true],
  ['example.test:80', target.host, false],
  ['ample.test', target.host, false],
  ['10.0.0.0/8', '10.1.2.3', true],
  ['10.0.0.0/8', '2001:db8::1', false],
  ['', target.host, false],
  ['', 'localhost', true],
])('NO_PROXY="%s" exempts %s: %s', (NO_PROXY, host, exempt) => {
  expect(upstreamFor({ host, port: 443 }, 'https', { https_proxy: 'http://p.test', NO_PROXY }) === undefined).toBe(
    exempt,
  );
});
