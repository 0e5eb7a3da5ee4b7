// The user's own settings and login files. Fleet only ever reads them.
import { readFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { parse as parseJsonc, type ParseError } from 'jsonc-parser';
import { parse as parseToml } from 'smol-toml';
import { z } from 'zod';
import { codeOf, FleetError, messageOf } from '../../../lib/core/errors.ts';
import { run } from '../../../lib/host/process.ts';

const REWRITE_MS = 100;
const COMMAND_TIMEOUT = 30_000;

export const inHome = (userEnv: NodeJS.ProcessEnv, path: string): string => join(userEnv.HOME || homedir(), path);

/** Reads TOML, or JSON with comments. A missing file is an empty one. */
export async function readUserFile<T>(path: string, schema: z.ZodType<T>): Promise<T> {
  const read = async (): Promise<T | undefined> => {
    const text = new TextDecoder().decode(await readFile(path));
    return text.trim() ? schema.parse(path.endsWith('.toml') ? parseToml(text) : parseJson(text)) : undefined;
  };
  try {
    // The programs rewrite their files in place, so the first read may find half of one.
    const first = await read().catch((error: unknown) => (codeOf(error) === 'ENOENT' ? schema.parse({}) : undefined));
    return first ?? (await sleep(REWRITE_MS).then(read)) ?? schema.parse({});
  } catch (error) {
    // A parser's message goes on to quote the file, which holds secrets.
    const cause = error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error).split('\n')[0];
    throw new FleetError(`Cannot read ${path}: ${cause}`, 'Correct that file, then check it: fleet doctor');
  }
}

function parseJson(text: string): unknown {
  const errors: ParseError[] = [];
  const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
  if (errors[0]) throw new Error(`invalid JSON on line ${text.slice(0, errors[0].offset).split('\n').length}`);
  return value;
}

/** Runs the command that the user's settings name for fetching a key. It needs the host: a keyring, a vault. */
export async function keyFrom(command: string[], userEnv: NodeJS.ProcessEnv): Promise<string> {
  const [program = '', ...args] = command;
  const options = { env: userEnv, cwd: inHome(userEnv, ''), timeout: COMMAND_TIMEOUT };
  const { stdout } = await run(program, args, options).catch((error: unknown) => {
    throw new FleetError(`The command that fetches the agent's key failed: ${messageOf(error)}`);
  });
  return stdout.trim();
}
