// The user's own settings and login files. Fleet only ever reads them.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse as parseJsonc, type ParseError } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import * as z from 'zod';
import { codeOf, FleetError, messageOf } from '../../errors.ts';
import { run } from '../../system/run.ts';

const REWRITE_MS = 100;
const COMMAND_TIMEOUT = 30_000;
const HINT = 'Correct it, then check: fleet doctor';

/** An environment with no HOME has no files. */
export const inHome = (userEnv: NodeJS.ProcessEnv, path: string): string => join(userEnv.HOME || '/nonexistent', path);

/** A missing file is an empty one. */
export async function readUserFile<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const read = (): Promise<string> =>
    readFile(path, 'utf8').catch((error: unknown) => {
      if (codeOf(error) === 'ENOENT') return '\n';
      throw new FleetError(`Cannot read ${path}: ${messageOf(error)}`, HINT);
    });
  try {
    const text = await read();
    if (text) return parseUserText(path, text, schema);
  } catch {
    // The programs rewrite their files in place, so the first read may find none or half of one.
  }
  await sleep(REWRITE_MS);
  return parseUserText(path, await read(), schema);
}

/** Parses TOML, or JSON with comments. */
export function parseUserText<T>(name: string, text: string, schema: z.ZodType<T>): T {
  try {
    const content = text.replace(/^\ufeff/, '');
    return schema.parse(name.endsWith('.toml') ? parseToml(content) : content.trim() ? parseJson(content) : {});
  } catch (error) {
    // A parser's message goes on to quote the file, which holds secrets.
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error).split('\n')[0];
    throw new FleetError(`Cannot read ${name}: ${cause}`, HINT);
  }
}

/** A copy of some settings, with every string in them replaced. */
export async function mapStrings<T>(value: T, replace: (text: string) => Promise<string>): Promise<T> {
  if (typeof value === 'string') return (await replace(value)) as T;
  if (typeof value !== 'object' || value === null) return value;
  const values = await Promise.all(Object.values(value).map((each: unknown) => mapStrings(each, replace)));
  return (
    Array.isArray(value) ? values : Object.fromEntries(Object.keys(value).map((key, i) => [key, values[i]]))
  ) as T;
}

function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`invalid JSON on line ${text.slice(0, errors[0].offset).split('\n').length}`);
  return value;
}

/** Runs the user's own command for fetching a key. It runs on the host, where the keyring or the vault is. */
export async function keyFrom(command: string[], userEnv: NodeJS.ProcessEnv): Promise<string> {
  const [program = '', ...args] = command;
  const options = { env: userEnv, cwd: inHome(userEnv, ''), timeout: COMMAND_TIMEOUT };
  const { stdout } = await run(program, args, options).catch((error: unknown) => {
    throw new FleetError(`The command that fetches the agent's key failed: ${messageOf(error)}`);
  });
  return stdout.trim();
}
