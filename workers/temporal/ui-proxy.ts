// The Temporal Web UI has no login, takes any Host header, and can start, signal and terminate workflows. So people
// reach it through this, which passes on only their own reads. The token is the first part of every path: a cookie would
// also go to every other port of this machine.
import { createServer, type IncomingMessage, request, type Server, type ServerResponse } from 'node:http';
import { pipeline } from 'node:stream';
import { json } from 'node:stream/consumers';
import { isSameSecret } from '../../lib/secrets/compare.ts';

export interface Address {
  host: string;
  port: number;
}

/** Any port, since a tunnel may change it. A page that has pointed its own name at this machine sends that name. */
const OWN_HOST = /^(127\.0\.0\.1|localhost|\[::1\])(:\d+)?$/;
/** A query changes nothing, and is the one read that is sent by POST. */
const QUERY = /^\/api\/v1\/namespaces\/[\w-]+\/workflows\/[^/?]+\/query\/\w+(\?|$)/;
const SETTINGS = /^\/api\/v1\/settings(\?|$)/;

const NO_TOKEN =
  'This link has no valid token. Each start of the server has its own, which this prints: fleet status\n';

/** @param base The UI's public path, which is the token. */
export function createUiProxy(ui: Address, base: string): Server {
  return createServer((incoming, response) => {
    const { method = '', url = '', headers } = incoming;
    if (!OWN_HOST.test(headers.host ?? '')) return void response.writeHead(403).end('Open this page as localhost.\n');
    if (!isSameSecret(url.slice(0, base.length), base)) return void response.writeHead(401).end(NO_TOKEN);
    const path = url.slice(base.length);
    const reads = ['GET', 'HEAD'].includes(method) || (method === 'POST' && QUERY.test(path));
    if (!reads) return void response.writeHead(405).end('This page only shows history. Use the fleet command.\n');

    const isSettings = SETTINGS.test(path);
    if (isSettings) delete headers['accept-encoding'];
    const outgoing = request({ ...ui, method, path: url, headers, agent: false }, (answer) => {
      if (isSettings) return void hideWriteButtons(answer, response).catch(() => response.destroy());
      pipeline(answer, response.writeHead(answer.statusCode ?? 502, answer.headers), () => undefined);
    });
    outgoing.on('error', () => response.destroy());
    response.on('close', () => outgoing.destroy());
    incoming.pipe(outgoing);
  });
}

async function hideWriteButtons(answer: IncomingMessage, response: ServerResponse): Promise<void> {
  const settings = { ...((await json(answer)) as object), DisableWriteActions: true };
  const { 'content-length': length, ...headers } = answer.headers;
  response.writeHead(answer.statusCode ?? 502, headers).end(JSON.stringify(settings));
}
