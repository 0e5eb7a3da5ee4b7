// The Temporal Web UI has no login, takes any Host header, and can start, signal and terminate workflows. So it
// listens where no web page can guess, and people reach it through this, which passes on only their own reads.
import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, request, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { json } from 'node:stream/consumers';

export interface Address {
  host: string;
  port: number;
}

/** Any port, since a tunnel may change it. A page that has pointed its own name at this machine sends that name. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;
/** A query changes nothing, and is the one read that is sent by POST. */
const QUERY = /^\/api\/v1\/namespaces\/[\w-]+\/workflows\/[^/?]+\/query\/\w+(\?|$)/;
const SETTINGS = /^\/api\/v1\/settings(\?|$)/;

/** Only Linux answers on all of 127.0.0.0/8. */
export const hiddenLoopback = (): string =>
  process.platform === 'linux' ? [127, ...[1, 2, 3].map(() => randomInt(1, 255))].join('.') : '127.0.0.1';

/** @returns The function that closes it. */
export async function frontUi(front: Address, ui: Address): Promise<() => void> {
  const server = createServer((incoming, response) => {
    const { method = '', url = '', headers } = incoming;
    const reads = ['GET', 'HEAD'].includes(method) || (method === 'POST' && QUERY.test(url));
    if (!OWN_HOST.test(headers.host ?? '')) return void response.writeHead(403).end('Open this page as localhost.\n');
    if (!reads) return void response.writeHead(405).end('This page only shows history. Use the fleet command.\n');

    const isSettings = SETTINGS.test(url);
    if (isSettings) delete headers['accept-encoding'];
    const outgoing = request({ ...ui, method, path: url, headers, agent: false }, (answer) => {
      if (isSettings) return void hideWriteButtons(answer, response).catch(() => response.destroy());
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => undefined);
    });
    outgoing.on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
    incoming.pipe(outgoing);
  });
  await once(server.listen(front.port, front.host), 'listening');
  return () => server.close().closeAllConnections();
}

async function hideWriteButtons(answer: IncomingMessage, response: ServerResponse): Promise<void> {
  const settings = { ...((await json(answer)) as object), DisableWriteActions: true };
  const { 'content-length': length, ...headers } = answer.headers;
  response.writeHead(answer.statusCode ?? 502, headers).end(JSON.stringify(settings));
}
