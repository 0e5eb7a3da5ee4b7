import { once } from 'node:events';
import type { AddressInfo, Server } from 'node:net';

/** @returns The port that the system chose. */
export async function listenOn(server: Server, host: string): Promise<number> {
  await once(server.listen(0, host), 'listening');
  return (server.address() as AddressInfo).port;
}
