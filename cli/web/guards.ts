// Loopback keeps other machines out. These keep out other web sites, and other users of this machine.
import type { HttpBindings } from '@hono/node-server';
import type { MiddlewareHandler } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { timingSafeEqual } from 'hono/utils/buffer';
import type { Failure } from './api.ts';

type Middleware = MiddlewareHandler<{ Bindings: HttpBindings }>;

/** Any port will do, so that the page also works through `ssh -L`. */
const LOOPBACK = /^(127\.0\.0\.1|localhost)(:\d+)?$/;

const SELF = ["'self'"];
const NONE = ["'none'"];

/** The page can load nothing from elsewhere, run no inline script, and be framed by nobody. */
export const headers: Middleware = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
  },
  strictTransportSecurity: false,
  xFrameOptions: 'DENY',
});

/** A site that points its own name at this machine fails on Host. One that calls across origins fails on Origin. */
export const sameOrigin: Middleware = async (c, next) => {
  const [host = '', origin] = [c.req.header('host'), c.req.header('origin')];
  if (!LOOPBACK.test(host)) return c.json<Failure>({ error: 'Fleet answers only to 127.0.0.1 and localhost.' }, 403);
  // Browsers leave Origin out only where a page reads from its own site, or follows a link.
  const isOurs = origin === undefined ? c.req.method === 'GET' : origin === `http://${host}`;
  return isOurs ? next() : c.json<Failure>({ error: "Only Fleet's own page may ask this." }, 403);
};

/** The token travels in a header. A cookie would also go to every other port of this machine. */
export const requireToken =
  (token: string): Middleware =>
  async (c, next) =>
    (await timingSafeEqual(c.req.header('authorization') ?? '', `Bearer ${token}`))
      ? next()
      : c.json<Failure>(
          { error: 'This page has no valid token.', hint: 'Open the whole link that fleet ui printed.' },
          401,
        );
