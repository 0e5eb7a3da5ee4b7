// The secret with which a runner joins a fleet. It holds the root's signing key, so a person carries it, not history.
import * as z from 'zod';
import { FleetError } from '../../lib/errors.ts';

const PREFIX = 'fleet-join-';

const invitation = z.object({
  id: z.string().regex(/^[0-9a-f]+$/),
  key: z.string().regex(/^[0-9a-f]{64}$/),
  remote: z.string().min(1),
});

export type Invitation = z.infer<typeof invitation>;

export const joinSecret = (given: Invitation): string =>
  PREFIX + Buffer.from(JSON.stringify(given)).toString('base64url');

export function readJoinSecret(secret: string): Invitation {
  try {
    return invitation.parse(JSON.parse(Buffer.from(secret.trim().replace(PREFIX, ''), 'base64url').toString()));
  } catch {
    throw new FleetError(
      'This is not a whole join secret.',
      "Print it again in the project's checkout on the supervisor's machine: fleet worker invite",
    );
  }
}
