// Every connection here ends at a server of this file, on loopback. Names under .test end at its mock proxy.
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { join } from 'node:path';
import type { Sandbox } from '../../../lib/sandbox/sandbox.ts';
import { sandboxSpec, folder, ISOLATING, listen, open, output, sh } from '../world.ts';

const allowing = (...hosts: string[]) => sandboxSpec({ network: { hosts } });
const openNetwork = (...hosts: string[]) => sandboxSpec({ network: { hosts, open: true } });
/** The options that make curl use the proxy for loopback too, plainly and as a tunnel. */
const WAYS = ['--noproxy ""', '--noproxy "" --proxytunnel'];

describe.each(ISOLATING)('%s', (kind) => {
  const certificates = folder({ 'ca.pem': 'PEM', 'key.pem': 'PRIVATE' });
  let sandbox: Sandbox;
  let port: number;
  let hits: string[];
  let chained: string[];

  beforeAll(async () => {
    port = await listen(createServer(({ url = '' }, response) => response.end(`served ${hits.push(url) && url}`)));
    const note = ({ url, headers }) => chained.push(`${url} ${atob(headers['proxy-authorization'].slice(6))}`);
    const upstream = createServer((request, response) => response.end(`chained ${note(request)}`));
    upstream.on('connect', (request, socket) => {
      note(request);
      socket.on('error', () => undefined).write('HTTP/1.1 200 OK\r\n\r\n');
      socket.pipe(connect(port, '127.0.0.1').on('error', () => socket.destroy())).pipe(socket);
    });
    const proxy = `http://me:pw@127.0.0.1:${await listen(upstream)}`;
    const { PATH, HOME } = process.env;
    const trust = { SSL_CERT_FILE: join(certificates, 'ca.pem'), NODE_EXTRA_CA_CERTS: '/no/such.pem' };
    sandbox = await open(kind, { PATH, HOME, HTTP_PROXY: proxy, HTTPS_PROXY: proxy, ...trust });
  });

  beforeEach(() => {
    [hits, chained] = [[], []];
  });

  test('without hosts it reaches no port of the host', async () => {
    expect(await sh(sandbox, `curl -s 127.0.0.1:${port}`)).toMatchObject({ code: 7, reached: [], refused: [] });
    expect(await output(sandbox, 'env | grep -iE "proxy|cert" || true')).toBe('');
  });

  test.each(['0, "127.0.0.1"', '0', 'require("os").tmpdir() + "/s"'])('reaches its own server on %s', async (place) => {
    const code = `const server = require("net").createServer((socket) => socket.end("own")).listen(${place}, () => {
      const { port } = server.address();
      const to = port ? { port, host: "localhost" } : { path: server.address() };
      require("net").connect(to).on("close", () => server.close()).pipe(process.stdout);
    })`;
    expect(await output(sandbox, `node -e '${code}'`)).toBe('own');
  });

  test.each(['127.0.0.1', 'localhost'])('an entry for %s forwards that port and no other', async (host) => {
    const other = await listen(createServer((_, response) => response.end('other')));
    const script = `curl -s localhost:${port}/a 127.0.0.1:${port}/b 127.0.0.1:${other}`;
    const result = await sh(sandbox, script, allowing(`${host}:${port}`));
    expect(result).toMatchObject({ stdout: 'served /aserved /b', code: 7, reached: [] });
  });

  test('a forwarded port carries any bytes, and an answer that comes after the request ended', async () => {
    const counter = createTcpServer({ allowHalfOpen: true }, (socket) => {
      socket.resume().on('end', () => socket.end(Buffer.alloc(socket.bytesRead)));
    });
    const to = await listen(counter);
    const client = `require('net').connect(${to}, '127.0.0.1').end(Buffer.alloc(5e6, 255)).pipe(process.stdout)`;
    expect(await output(sandbox, `node -e "${client}" | wc -c | tr -d ' '`, allowing(`127.0.0.1:${to}`))).toBe(
      '5000000',
    );
  });

  test('a forwarded port where nothing listens fails, and the rest goes on', async () => {
    const closed = createTcpServer();
    const dead = await listen(closed);
    closed.close();
    const script = `curl -s 127.0.0.1:${dead} || curl -s 127.0.0.1:${port}`;
    expect(await output(sandbox, script, allowing(`127.0.0.1:${dead}`, `127.0.0.1:${port}`))).toBe('served /');
  });

  test.each(WAYS)('curl %s reaches a listed host, and an unlisted one is refused and reported', async (way) => {
    const script = `curl -sf ${way} 127.0.0.1:${port}/yes localhost:${port}/no`;
    const { reached, refused } = await sh(sandbox, script, allowing(`127.0.0.1:${port}`));
    expect([reached, refused, hits]).toEqual([[`127.0.0.1:${port}`], [`localhost:${port}`], ['/yes']]);
  });

  test('a refusal holds the line that would allow the host', async () => {
    const body = await output(sandbox, 'curl -s http://api.test:81', allowing('api.test'));
    expect([body, chained]).toEqual([expect.stringContaining('network: ["api.test:81"]'), []]);
  });

  test.each(WAYS)('with curl %s, an open sandbox reaches this machine only where it is listed', async (way) => {
    const urls = ['127.0.0.1', 'localhost', '[::ffff:127.0.0.1]'].map((host) => `'http://${host}:${port}'`);
    const { reached, refused } = await sh(sandbox, `curl -sg ${way} ${urls.join(' ')}`, openNetwork());
    expect([reached, refused.length, hits, chained]).toEqual([[], 3, [], []]);
    expect(await output(sandbox, `curl -s ${way} localhost:${port}`, openNetwork(`localhost:${port}`))).toBe(
      'served /',
    );
  });

  test("goes through the user's own proxy, whose login stays outside", async () => {
    const script = 'curl -s http://a.test/x; curl -s --proxytunnel http://B.a.test:443/y; env | grep -c me:pw';
    const { stdout, reached } = await sh(sandbox, script, allowing('a.test', '*.a.test'));
    expect(stdout).toBe('chained 1served /y0\n');
    expect(chained).toEqual(['http://a.test:80/x me:pw', 'b.a.test:443 me:pw']);
    expect(reached).toEqual(['a.test:80', 'b.a.test:443']);
  });

  test.each([
    ['git', 'git ls-remote https://a.test/repo'],
    ['npm', 'npm ping --registry https://a.test --fetch-retries 0 --no-update-notifier'],
  ])('%s finds the proxy', async (_, script) => {
    expect((await sh(sandbox, script, allowing('b.test'))).refused).toEqual(['a.test:443']);
  });

  test('malformed requests get an answer and do no harm', async () => {
    const targets = ['/relative', 'ftp://a.test/', `http://%zz@127.0.0.1:${port}/odd`];
    const curl = `curl -so /dev/null -w '%{http_code} ' --noproxy "" 127.0.0.1:${port} --request-target`;
    const script = targets.map((target) => `${curl} '${target}'`).join('\n');
    expect(await output(sandbox, script, allowing(`127.0.0.1:${port}`))).toBe('400 400 200');
  });

  test("the sandbox's variables do not break its network", async () => {
    const env = { NODE_OPTIONS: '--require /no/such/file', http_proxy: 'http://elsewhere.test' };
    expect(await output(sandbox, 'curl -s a.test', { ...allowing('a.test'), env })).toBe('chained 1');
  });

  test("Java gets the proxy as well as the user's own options", async () => {
    const spec = { ...allowing('a.test'), env: { JAVA_TOOL_OPTIONS: '-Xmx1g' } };
    expect(await output(sandbox, 'echo "$JAVA_TOOL_OPTIONS"', spec)).toMatch(/-Xmx1g .*-Dhttps.proxyHost=127.0.0.1/);
  });

  test("a sandbox with network gets the user's certificates, and nothing beside them", async () => {
    const script = `cat "$SSL_CERT_FILE"; echo " $NODE_EXTRA_CA_CERTS"; ! cat ${certificates}/key.pem`;
    expect(await output(sandbox, script, allowing('a.test'))).toBe('PEM');
  });
});
