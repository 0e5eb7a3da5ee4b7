// Lets a process that does not have a secret, such as the next supervisor or `fleet diff`, recognise it in text.
import { createHmac, randomUUID } from 'node:crypto';
import type { Fingerprint } from '../domain/job.ts';
import { encodedForms } from './masking.ts';

const BASE = 31;
const SIXTEEN_BITS = 0xffff;

const digestOf = (bytes: Buffer, salt: string): string => createHmac('sha256', salt).update(bytes).digest('hex');
const roll = (sum: number, byte: number): number => (sum * BASE + byte) & SIXTEEN_BITS;

export function fingerprintsOf(secrets: string[]): Fingerprint[] {
  return encodedForms(secrets).map((secret) => {
    const [bytes, salt] = [Buffer.from(secret), randomUUID()];
    return { length: bytes.length, sum: bytes.reduce(roll, 0), salt, digest: digestOf(bytes, salt) };
  });
}

/** The secrets that are in `bytes`. A rolling sum picks the few places that are worth a digest. */
export function recognize(bytes: Buffer, fingerprints: Fingerprint[]): string[] {
  return fingerprints.flatMap(({ length, sum, salt, digest }) => {
    const weight = Buffer.alloc(length).reduce(roll, 1);
    for (let end = 0, rolling = 0; end < bytes.length; end++) {
      const leaving = end < length ? 0 : (bytes[end - length] ?? 0);
      rolling = roll(rolling, (bytes[end] ?? 0) - leaving * weight);
      if (rolling !== sum || end + 1 < length) continue;
      const found = bytes.subarray(end + 1 - length, end + 1);
      if (digestOf(found, salt) === digest) return found.toString();
    }
    return [];
  });
}
