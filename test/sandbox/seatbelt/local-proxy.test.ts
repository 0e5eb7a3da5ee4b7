import { createServer } from 'node:http';
import { openLocalProxy } from '../../../lib/sandbox/seatbelt/local-proxy.ts';
import { run } from '../../../lib/system/run.ts';
import { folder, listen, read } from '../world.ts';

test.each([[[]], [['--proxytunnel']]])('with curl %j, it serves its own sandbox and no other', async (way) => {
  const port = await listen(createServer((_, response) => response.end('served')));
  const [own, other] = await Promise.all(
    [1, 2].map(() => openLocalProxy({ hosts: [`127.0.0.1:${port}`] }, {}, folder())),
  );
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

test('Java and Maven are given the password', async () => {
  const { env, close } = await openLocalProxy({ hosts: ['a.test'] }, {}, folder());
  close();
  const { port, password } = new URL(env.HTTPS_PROXY);
  expect(env.JAVA_TOOL_OPTIONS).toContain(`-Dhttps.proxyPort=${port} -Dhttps.proxyUser=fleet`);
  expect(env.JAVA_TOOL_OPTIONS).toContain(`-Dhttps.proxyPassword=${password} `);
  expect(read(env.MAVEN_ARGS.replace('--global-settings ', ''))).toContain(
    `<port>${port}</port><username>fleet</username><password>${password}</password>`,
  );
});
