import type * as z from 'zod';
import { FleetError } from '../errors.ts';
import { oneLine, plural } from '../text/format.ts';
import { quoted, suggestion } from '../text/spelling.ts';

export type Path = readonly PropertyKey[];

/** Something wrong with a value, and the keys that lead to it. */
export interface Problem {
  path: Path;
  cause: string;
}

const MAX_SHOWN = 20;

export function problemsOf(error: z.ZodError): Problem[] {
  return error.issues.flatMap((issue) => {
    if (issue.code !== 'unrecognized_keys')
      return { path: issue.path, cause: `${nameOf(issue.path)} ${issue.message}` };
    const causes = issue.message.split('\n');
    return issue.keys.map((key, index) => ({ path: [...issue.path, key], cause: causes[index] ?? issue.message }));
  });
}

/** Without a list of agents, any name passes. */
export function unknownAgent(path: Path, name: string | undefined, known: string[] | undefined): Problem[] {
  if (name === undefined || !known || known.includes(name)) return [];
  return [{ path, cause: `unknown agent ${quoted(name)}; ${suggestion(name, known)}` }];
}

/** One error with a line for each of the first few problems. */
export function refusal<T>(problems: T[], describe: (problem: T) => string, hint?: string): FleetError {
  const lines = problems.slice(0, MAX_SHOWN).map((problem) => oneLine(describe(problem), 1000));
  if (problems.length > MAX_SHOWN) lines.push(`… and ${plural(problems.length - MAX_SHOWN, 'more problem')}`);
  return new FleetError(lines.join('\n'), hint);
}

/** `limits.attempts`, or just `mode` inside an entry of a list. */
function nameOf(path: Path): string {
  if (path.length === 0) return 'the file';
  if (typeof path.at(-1) === 'number') return `an entry of ${nameOf(path.slice(0, -1))}`;
  return path.slice(path.findLastIndex((key) => typeof key === 'number') + 1).join('.');
}
