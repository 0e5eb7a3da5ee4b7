import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { listProcesses } from '../../lib/system/process-table.ts';
import { watchdogTag } from '../../lib/system/process.ts';
import { Root } from '../../lib/root/root.ts';
import { startServer } from '../../workers/temporal/embedded-server.ts';
import { eventually, useFleet } from '../support/project.ts';

const { folder } = useFleet();

test('two servers that race for the same ports both start', async () => {
  const root = (name: string) => new Root(join(folder, name));
  const { endpoint, process } = await startServer(root('first'), undefined);
  process.kill();
  await process.exit;

  // By the time that the first looks for its program, it has found the ports free, and so will the second.
  const first = startServer(root('first'), endpoint);
  await new Promise((resolve) => setTimeout(resolve, 20));
  const started = await Promise.allSettled([first, startServer(root('second'), endpoint)]);
  const servers = started.flatMap((result) => (result.status === 'fulfilled' ? result.value : []));
  for (const server of servers) server.process.kill();
  await Promise.all(servers.map((server) => server.process.exit));
  expect(new Set(servers.flatMap(({ endpoint }) => [endpoint.address, endpoint.ui])).size).toBe(4);
});

test('a server that is killed while it makes its database is started again', async () => {
  const starting = startServer(new Root(join(folder, 'killed')), undefined);
  const own = ` ${watchdogTag(process.pid)} `;
  const { group } = await eventually('the server to be launched', async () =>
    (await listProcesses()).find(({ command }) => command.includes(own) && command.includes('start-dev')),
  );
  await eventually('its database', () => existsSync(join(folder, 'killed/temporal/history.sqlite')));
  process.kill(-group, 'SIGKILL');
  const server = await starting;
  server.process.kill();
  expect(server.endpoint.pid).not.toBe(group);
});
