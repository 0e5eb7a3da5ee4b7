// Files and texts that the user gives to a command.
import { isUtf8 } from 'node:buffer';
import { createReadStream, existsSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { LIMITS } from '../config/limits.ts';
import type { Settings } from '../domain/policy.ts';
import { codeOf, FleetError, messageOf } from '../errors.ts';
import { findCheckout } from '../root/root.ts';
import { pinEnvironment } from '../sandbox/pinned-environment.ts';

const CAUSES: Record<string, string> = {
  ENOENT: 'there is no such file',
  EISDIR: 'it is a folder',
  EACCES: 'you may not read it',
};

/** Reads no further than the limit, so that a file of any size is refused at once. `-` is stdin. */
export async function readInput(path: string, what: string, maxBytes: number): Promise<string> {
  const stream = createReadStream(path, { fd: path === '-' ? 0 : undefined, end: maxBytes });
  const bytes = await buffer(stream).catch((error: unknown) => {
    throw new FleetError(`The ${what} ${path} cannot be read: ${CAUSES[codeOf(error) ?? ''] ?? messageOf(error)}.`);
  });
  if (bytes.length > maxBytes) throw tooLarge(`The ${what} ${path}`, maxBytes);
  const text = bytes.toString();
  if (isUtf8(bytes)) return text;
  const line = text.slice(0, text.indexOf('\ufffd')).split('\n').length;
  throw new FleetError(`${path}:${line}: this ${what} is not UTF-8 text.`, 'Save it as UTF-8.');
}

/** A text for an agent to read, from a file. */
export async function readProse(path: string, what: string, maxBytes: number = LIMITS.specBytes): Promise<string> {
  const text = await readInput(path, what, maxBytes);
  if (text.includes('\0')) throw new FleetError(`The ${what} ${path} is not UTF-8 text.`, 'Save it as UTF-8.');
  return checkProse(text.replace(/^\ufeff/, '').replaceAll('\r\n', '\n'), what, maxBytes);
}

export function checkProse(text: string, what: string, maxBytes: number): string {
  if (text.trim() === '') throw new FleetError(`The ${what} is empty.`);
  if (Buffer.byteLength(text) > maxBytes) throw tooLarge(`The ${what}`, maxBytes);
  return text;
}

export async function readSettings(checkout = findCheckout()): Promise<Settings> {
  const file = join(checkout, 'fleet.yaml');
  if (!existsSync(file)) throw new FleetError(`${checkout} has no fleet.yaml.`, 'Write one: fleet init');
  const { parseConfig } = await import('../config/config.ts');
  const config = parseConfig(await readInput(file, 'config', LIMITS.configBytes), 'fleet.yaml');
  return { checkout, config, environment: pinEnvironment(config, process.env) };
}

function tooLarge(subject: string, maxBytes: number): FleetError {
  const limit = maxBytes < 1 << 20 ? `${maxBytes >> 10} KiB` : `${maxBytes >> 20} MiB`;
  return new FleetError(`${subject} is over the limit of ${limit}.`);
}
