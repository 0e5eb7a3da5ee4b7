// The `auth.json` of opencode and of pi, which have the same format.
import * as z from 'zod';
import type { Subscription } from './access.ts';

const entry = z.looseObject({
  type: z.string(),
  key: z.string().optional(),
  access: z.string().optional(),
  expires: z.number().optional(),
});

export const storedLogins = z.record(z.string(), entry);
export type StoredLogin = z.infer<typeof entry>;

/** The copy of a login that a sandbox gets. It has no single-use refresh token, and never looks expired. */
export function sandboxCopy(
  provider: string,
  login: StoredLogin,
  file: string,
): { copy: StoredLogin; subscription?: Subscription } {
  const { type, access: token, expires: expiresAt } = login;
  if (type !== 'oauth' || !token || !expiresAt || provider === 'github-copilot') return { copy: login };
  return {
    copy: { ...login, refresh: '', expires: Number.MAX_SAFE_INTEGER },
    subscription: { file, token, expiresAt },
  };
}
