import { createServer } from 'node:http';
import { openLocalProxy } from '../../../lib/sandbox/seatbelt/local-proxy.ts';
import { run } from '../../../lib/system/run.ts';
import { listen } from '../world.ts';

test.each([[[]], [['--proxytunnel']]])('with curl %j, it serves its own sandbox and no other', async (way) => {
  const port = await listen(createServer((_, response) => response.end('served')));
  const [own, other] = await Promise.all([1, 2].map(() => openLocalProxy({ hosts: [`127.0.0.1:${port}`] }, {})));
  const get = async (proxy, host = '127.0.0.1') =>
    (await run('curl', ['-sf', ...way, '--noproxy', '', '-x', proxy, `${host}:${port}`], { allow: [22, 56] })).stdout;
  try {
    const url = new URL(own.env.HTTPS_PROXY);
    expect(own.ports).toEqual([Number(url.port), port]);
    expect([await get(url.href), await get(url.href, 'localhost')]).toEqual(['served', '']);
    url.password = new URL(other.env.HTTPS_PROXY).password;
    expect([await get(url.href), await get(url.origin)]).toEqual(['', '']);
    expect(own.traffic()).toEqual({ reached: [`127.0.0.1:${port}`], refused: [`localhost:${port}`] });
  } finally {
    for (const proxy of [own, other]) proxy.close();
  }
});
