// A folder for each test, and what `fleet init` would propose for the files in it.
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { detectProject } from '../../../lib/config/detect/detect.ts';
import { chain } from '../../../lib/config/detect/project-commands.ts';

export type Files = Record<string, string>;

export const BINS = 'PATH="$PWD/node_modules/.bin:$PATH"';
export const VENV = 'PATH="$PWD/.venv/bin:$PATH"';
export const manifest = (scripts: Files = {}, rest = {}) => ({ 'package.json': JSON.stringify({ scripts, ...rest }) });

export let top: string;
beforeEach(() => void (top = mkdtempSync(join(tmpdir(), 'fleet-detect-'))));
afterEach(() => rmSync(top, { recursive: true }));

export async function detect(files: Files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    writeFileSync(join(top, path), text);
  }
  const { proposals, ...project } = await detectProject(top);
  const joined = Object.entries(proposals).map(([key, parts]) => [key, chain(parts.map(({ command }) => command))]);
  const { setup, relock, ...gates } = Object.fromEntries(joined);
  return { ...project, setup, relock, gates };
}

export const asWindowsSaves = (files: Files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [path, `\uFEFF${text.replaceAll('\n', '\r\n')}`]));
