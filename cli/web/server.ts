import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { type HttpBindings, serve } from '@hono/node-server';
import { Hono } from 'hono';
import { bodyLimit } from 'hono/body-limit';
import { getMimeType } from 'hono/utils/mime';
import { z } from 'zod';
import { ClientContext } from '../../lib/client/context.ts';
import { LIMITS } from '../../lib/config/limits.ts';
import { codeOf, FleetError, messageOf } from '../../lib/errors.ts';
import type { Root } from '../../lib/root/root.ts';
import { builtFile } from '../../lib/system/package.ts';
import { inform, printError, sanitize } from '../output.ts';
import { actionSchema, perform } from './actions.ts';
import type { Failure } from './api.ts';
import { readEpicPage } from './epic-page.ts';
import { requireToken, headers, sameOrigin } from './guards.ts';
import { readLogEnds, readNodePage, readPatch } from './node-page.ts';
import { readOverview } from './overview.ts';

const HOST = '127.0.0.1';

/** JSON spells a control character in six bytes. */
const BODY_BYTES = 8 * LIMITS.messageBytes;

const subjectSchema = z.object({ id: z.string(), attempt: z.coerce.number().int().min(1).optional() });

/** Serves the page until the process ends. @returns Its address, whose fragment holds a token made for this run. */
export async function servePage(root: Root, port: number): Promise<string> {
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
  async function answer(handle: (context: ClientContext) => unknown): Promise<Response> {
    const context = new ClientContext(root.path, { progress: inform });
    try {
      return Response.json(sanitize(await handle(context)), { headers: { 'cache-control': 'no-store' } });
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

  app.get('/api/overview', () => answer(readOverview));
  const readers = { epic: readEpicPage, node: readNodePage, logs: readLogEnds, diff: readPatch };
  for (const [name, read] of Object.entries(readers)) {
    app.get(`/api/${name}`, (c) => {
      const { id, attempt } = subjectSchema.parse(c.req.query());
      return answer((context) => read(context, id, attempt));
    });
  }

  const limit = bodyLimit({
    maxSize: BODY_BYTES,
    onError: (c) => c.json<Failure>({ error: `That is over the limit of ${LIMITS.messageBytes >> 10} KiB.` }, 413),
  });
  app.post('/api/actions', limit, async (c) => {
    const action = actionSchema.parse(await c.req.json().catch(() => undefined));
    return answer(async (context) => ({ note: await perform(context, action) }));
  });

  return app.onError((error, c) => {
    if (error instanceof z.ZodError) return c.json<Failure>({ error: z.prettifyError(error) }, 400);
    if (error instanceof FleetError) return c.json<Failure>(sanitize({ error: error.message, hint: error.hint }), 409);
    printError(error);
    return c.json<Failure>({ error: error.message, hint: 'The terminal that runs fleet ui says more.' }, 500);
  });
}
