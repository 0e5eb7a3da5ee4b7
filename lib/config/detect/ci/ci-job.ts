import { parse } from 'yaml';
import { isRecord } from '../../fields.ts';

/** Stands in a script or a value for what only the CI service knows. */
export const CI_ONLY = '__CI_ONLY__';

/** A script that one shell runs. */
export interface CiStep {
  script: string;
  folder: string;
  env: Record<string, string>;
}

/** One run of a job whose failure would stop a change. */
export interface CiJob {
  /** The file that defines it. */
  source: string;
  steps: CiStep[];
}

// CI files are read leniently: what has an unexpected shape counts as missing.
export const mapOf = (value: unknown): Record<string, unknown> => (isRecord(value) ? value : {});
export const listOf = (value: unknown): unknown[] => (value === undefined || value === null ? [] : [value].flat(10));
export const scalarOf = (value: unknown): string =>
  typeof value === 'string' || typeof value === 'number' || typeof value === 'boolean' ? String(value) : '';

export const parseCiFile = (text: string, options: Parameters<typeof parse>[2] = {}): unknown =>
  parse(text, { merge: true, uniqueKeys: false, logLevel: 'error', maxAliasCount: 10_000, ...options });

/** Every way to pick one value for each name, up to GitHub's own limit. */
export function combinations(choices: Record<string, unknown>): Record<string, unknown>[] {
  return Object.entries(choices).reduce<Record<string, unknown>[]>(
    (all, [name, values]) =>
      all.flatMap((picked) => listOf(values).map((value) => ({ ...picked, [name]: value }))).slice(0, 256),
    [{}],
  );
}
