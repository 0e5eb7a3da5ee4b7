/** Schemas for lists, each of which also takes a value without brackets. */
import * as z from 'zod';
import { globProblem } from '../globs/scope.ts';
import { quoted } from '../text/spelling.ts';
import { checked, isGiven, text } from './fields.ts';
import { LIMITS } from './limits.ts';

const MAX_GLOB_LENGTH = 1024;

function listOf(entry: z.ZodType<string>): z.ZodType<string[]> {
  const bounded = (value: unknown[], context: z.RefinementCtx): unknown[] => {
    if (value.length > LIMITS.tasks) context.addIssue('is over the limit of 5,000 entries');
    return value;
  };
  return z.preprocess(bounded, z.array(entry).meta({ type: ['array', 'string', 'number'] }));
}

/** Names, which hold no commas or spaces, so that `a, b` can only be two of them. */
export function names(entry: z.ZodType<string>): z.ZodType<string[]> {
  const split = (value: unknown): unknown[] => (typeof value === 'string' ? value.split(/[\s,;]+/) : [value]);
  return z
    .preprocess((value) => [value].flat().flatMap(split).filter(isGiven), listOf(entry))
    .transform((entries) => [...new Set(entries)]);
}

/** Paths. Without brackets, commas separate them, and a space could be either a separator or part of one. */
export function paths(entry: z.ZodType<string>): z.ZodType<string[]> {
  return z.preprocess((value, context) => {
    if (typeof value !== 'string') return [value].flat().filter(isGiven);
    const entries = splitOutsideBraces(value).filter(isGiven);
    if (entries.some((path) => /\s/.test(path))) {
      context.addIssue(`has a space in ${quoted(value)}; write a list: [a, b] for two paths, ["a b"] for one`);
    }
    return entries;
  }, listOf(entry));
}

/** A program's arguments. No shell reads them, so nothing splits them at spaces. */
export const words = z.preprocess((value, context) => {
  if (typeof value === 'string' && /\s/.test(value.trim())) {
    context.addIssue(`must be a list with an entry for each argument, such as [sh, agent.sh], not ${quoted(value)}`);
  }
  return typeof value === 'string' ? [value.trim()] : [value].flat();
}, listOf(text));

export const globs = paths(
  checked((glob) => {
    const problem = glob.length > MAX_GLOB_LENGTH ? `is over ${MAX_GLOB_LENGTH} characters long` : globProblem(glob);
    return problem && `(${quoted(glob)}) ${problem}`;
  }, text),
);

function splitOutsideBraces(value: string): string[] {
  const entries: string[] = [];
  let start = 0;
  let depth = 0;
  for (const { 0: mark, index } of value.matchAll(/\\.|[{,}]/g)) {
    if (mark === '{') depth++;
    if (mark === '}' && depth > 0) depth--;
    if (mark === ',' && depth === 0) {
      entries.push(value.slice(start, index));
      start = index + 1;
    }
  }
  return [...entries, value.slice(start)].map((entry) => entry.trim());
}
