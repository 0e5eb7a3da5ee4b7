// The `auth.json` of opencode and of pi, which have one shape.
import { z } from 'zod';
import type { Subscription } from './access.ts';

const entry = z.looseObject({
  type: z.string(),
  key: z.string().optional(),
  access: z.string().optional(),
  expires: z.number().optional(),
});

export const storedLogins = z.record(z.string(), entry);
export type StoredLogin = z.infer<typeof entry>;

/** A login as a sandbox gets it: one whose refresh token works only once goes without, and never looks expired. */
export function lend(
  provider: string,
  login: StoredLogin,
  file: string,
): { lent: StoredLogin; subscription?: Subscription } {
  const { type, access: token, expires: expiresAt } = login;
  if (type !== 'oauth' || !token || !expiresAt || provider === 'github-copilot') return { lent: login };
  return {
    lent: { ...login, refresh: '', expires: Number.MAX_SAFE_INTEGER },
    subscription: { file, token, expiresAt },
  };
}
