import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { type HttpBindings, serve } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { getMimeType } from 'hono/utils/mime';
import * as z from 'zod';
import { ClientContext } from '../../lib/client/context.ts';
import { LIMITS } from '../../lib/config/limits.ts';
import { codeOf, FleetError, messageOf, UnconfirmedError } from '../../lib/errors.ts';
import type { Root } from '../../lib/root/root.ts';
import { builtFile } from '../../lib/system/package.ts';
import { inform, printError, sanitize } from '../output.ts';
import type { Failure } from './api.ts';
import { EPIC_READERS } from './epic-page.ts';
import { requireToken, headers, sameOrigin } from './guards.ts';
import { NODE_READERS } from './node-page.ts';
import { OVERVIEW_READERS } from './overview.ts';
import type { PageReader } from './readers.ts';
import { type ActionReply, carryOut, requestSchema } from './requests.ts';
import { REVIEW_READERS } from './review-page.ts';

const HOST = '127.0.0.1';

/** JSON spells a control character in six bytes. */
const BODY_BYTES = 8 * LIMITS.messageBytes;

const READERS: Record<string, PageReader> = {
  ...OVERVIEW_READERS,
  ...EPIC_READERS,
  ...NODE_READERS,
  ...REVIEW_READERS,
};

const reply = (value: unknown): Response =>
  Response.json(sanitize(value), { headers: { 'cache-control': 'no-store' } });

const isRefused = (error: unknown): boolean => error instanceof FleetError && !(error instanceof UnconfirmedError);

/**
 * Serves the page until the process ends. The default port is a new one each time: on a known port, another account could
 * leave a service worker behind that reads the next token.
 * @returns Its address, whose fragment holds a token made for this run.
 */
export async function servePage(root: Root, port = 0): Promise<string> {
  const token = randomBytes(24).toString('base64url');
  const server = serve({ fetch: createApp(root, token).fetch, hostname: HOST, port });
  await once(server, 'listening').catch((error: unknown) => {
    const cause = codeOf(error) === 'EADDRINUSE' ? 'it is in use' : messageOf(error);
    throw new FleetError(`The page cannot be served on port ${port}: ${cause}.`, 'Take a free one: fleet ui');
  });
  return `http://${HOST}:${(server.address() as AddressInfo).port}/#token=${token}`;
}

function createApp(root: Root, token: string): Hono<{ Bindings: HttpBindings }> {
  /** Each request has a context of its own, so that an open page never keeps a supervisor from going idle. */
  async function inContext<T>(handle: (context: ClientContext) => T, requestId?: string): Promise<Awaited<T>> {
    const context = new ClientContext(root.path, { progress: inform }, requestId);
    try {
      return await handle(context);
    } finally {
      await context.close();
    }
  }

  const app = new Hono<{ Bindings: HttpBindings }>().use(headers, sameOrigin).use('/api/*', requireToken(token));
  for (const name of readdirSync(builtFile('web'))) {
    const content = readFileSync(builtFile(`web/${name}`), 'utf8');
    const fileHeaders = { 'content-type': getMimeType(name) ?? 'text/plain', 'cache-control': 'no-cache' };
    app.get(name === 'index.html' ? '/' : `/${name}`, (c) => c.body(content, 200, fileHeaders));
  }

  for (const [name, read] of Object.entries(READERS))
    app.get(`/api/${name}`, async (c) => reply(await inContext((context) => read(context, c.req.query()))));

  const limit = bodyLimit({
    maxSize: BODY_BYTES,
    onError: (c) => c.json<Failure>({ error: `That is over the limit of ${LIMITS.messageBytes >> 10} KiB.` }, 413),
  });
  // A request that comes again gets the first one's reply, unless that one left its outcome unknown.
  const replies = new Map<string, Promise<ActionReply>>();
  app.post('/api/actions', limit, async (c) => {
    const { id, action } = requestSchema.parse(await c.req.json().catch(() => undefined));
    const replied = replies.get(id) ?? inContext((context) => carryOut(context, action), id);
    replies.set(id, replied);
    replied.catch((error: unknown) => isRefused(error) || replies.delete(id));
    return reply(await replied);
  });
  // For a page that has missed a reply. Unlike the request itself, this can start nothing.
  app.get('/api/replies/:id', async (c) => {
    const replied = replies.get(c.req.param('id'));
    return replied ? reply(await replied) : c.json<Failure>({ error: 'This fleet ui has no reply to that.' }, 404);
  });

  return app.onError((error, c) => {
    if (error instanceof z.ZodError) return c.json<Failure>({ error: z.prettifyError(error) }, 400);
    if (error instanceof FleetError)
      return c.json<Failure>(sanitize({ error: error.message, hint: error.hint }), isRefused(error) ? 409 : 504);
    printError(error);
    return c.json<Failure>({ error: error.message, hint: 'The terminal that runs fleet ui says more.' }, 500);
  });
}
