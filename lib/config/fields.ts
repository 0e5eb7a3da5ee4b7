/**
 * Schemas for values as people type them. YAML scalars arrive as text, so that each field decides what they
 * mean: `007` is a name as an id and a number as a priority. Every message continues the field's name.
 */
import ms from 'ms';
import * as z from 'zod';
import { quoted, suggestion } from '../text/spelling.ts';
import { LIMITS } from './limits.ts';

const NUMBER = /^[+-]?(?:\d+(?:_\d+)*(?:\.\d+)?|\.\d+)(?:e[+-]?\d+)?$/i;
const DURATION_PART = /\d+(?:\.\d+)? *[a-z]+ */gi;
/** Node's timers overflow a little past this. */
const LONGEST_DURATION = '24d';

/** The message for a value of the wrong kind, or for none. */
export function expected(what: string): { error: (issue: { input?: unknown }) => string } {
  return { error: ({ input }) => (input === undefined ? 'is required' : `must be ${what}, not ${describe(input)}`) };
}

function describe(value: unknown): string {
  if (value === null) return 'an empty value';
  if (typeof value === 'string') return quoted(value);
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  return Array.isArray(value) ? 'a list' : 'keys and values';
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isGiven(value: unknown): boolean {
  return typeof value === 'string' ? value.trim() !== '' : value !== null && value !== undefined;
}

/** Keys and values. A known key with no value counts as absent; each unknown key gets a line of the message. */
export function section<S extends z.ZodRawShape>(shape: S): z.ZodType<z.output<z.ZodObject<S, z.core.$strict>>> {
  const known = Object.keys(shape);
  const unknownKey = (key: string): string =>
    /\S[ :]|\S=/.test(key)
      ? `unknown key ${quoted(key)}; write "key: value" with a space, and quote a value that has a comma in it`
      : `unknown key ${quoted(key)}; ${suggestion(key, known)}`;
  const object = z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? issue.keys.map(unknownKey).join('\n')
        : expected(`keys and values (${known.slice(0, 3).join(', ')}, …)`).error(issue),
  });
  // Behind a preprocessor every field looks optional to `z.toJSONSchema`.
  const required = Object.entries(shape).flatMap(([key, field]) => (z.safeParse(field, undefined).success ? [] : key));
  return z.preprocess((value) => {
    if (!isRecord(value)) return value;
    return Object.fromEntries(Object.entries(value).filter(([key, field]) => isGiven(field) || !known.includes(key)));
  }, object.meta({ required }));
}

const string = z.string(expected('text (in quotes, if it starts with a bracket or has a colon in it)'));
const stringified = (value: unknown): unknown =>
  typeof value === 'number' || typeof value === 'boolean' ? String(value) : value;

/** Text, exactly as written. */
export const text = z.preprocess(stringified, string.meta({ type: ['string', 'number', 'boolean'] }));

export const trimmed = text.transform((value) => value.trim());

/** Text that passes a check, which returns what is wrong as the rest of a sentence. */
export function checked(
  problemWith: (value: string) => string | undefined,
  base: z.ZodType<string> = trimmed,
): z.ZodType<string> {
  return base.superRefine((value, context) => {
    const problem = problemWith(value);
    if (problem !== undefined) context.addIssue(problem);
  });
}

export function matching(pattern: RegExp, what: string): z.ZodType<string> {
  return checked((value) => (pattern.test(value) ? undefined : `must be ${what}, not ${quoted(value)}`));
}

export const command = checked((line) =>
  /[\u00a0\0]/.test(line) ? `has a no-break space or a NUL, which a shell would misread: ${quoted(line)}` : undefined,
);

export function mebibytes(bytes: number): string {
  return `${bytes / 2 ** 20} MiB`;
}

export const prose = checked(
  (value) =>
    Buffer.byteLength(value) > LIMITS.specBytes ? `is over the limit of ${mebibytes(LIMITS.specBytes)}` : undefined,
  text,
);

export function choice<const T extends string>(values: readonly T[]): z.ZodType<T> {
  const error = ({ input }: { input?: unknown }): string =>
    typeof input === 'string'
      ? `cannot be ${quoted(input)}; ${suggestion(input, values)}`
      : expected(`one of ${values.join(', ')}`).error({ input });
  const normal = (value: unknown): unknown =>
    (typeof value === 'string' && values.find((valid) => valid === value.trim().toLowerCase().replace(/[ -]/g, '_'))) ||
    value;
  return z.preprocess(normal, z.enum(values, { error }));
}

export const flag = z.preprocess(
  (value) => {
    if (typeof value !== 'string') return value;
    if (/^(?:true|yes|on)$/i.test(value.trim())) return true;
    return /^(?:false|no|off)$/i.test(value.trim()) ? false : value;
  },
  z.boolean(expected('true or false')),
);

export function numeric(schema: z.ZodNumber): z.ZodType<number> {
  return z.preprocess((value) => {
    if (typeof value !== 'string' || !NUMBER.test(value.trim())) return value;
    // `1.000` is one to some people and a thousand to others.
    return /^[1-9]\d{0,2}\.000$/.test(value.trim()) ? value : Number(value.replaceAll('_', ''));
  }, schema);
}

export function wholeNumber(least: number): z.ZodType<number> {
  const message = expected(`a whole number from ${least} up, in plain digits`);
  return numeric(z.int(message).min(least, message));
}

/** Milliseconds, from `90s`, `30m` or `1h 30m`. */
export const duration = trimmed.transform((value, context) => {
  const parts = value.length <= 100 ? (value.match(DURATION_PART) ?? []) : [];
  const total = parts.reduce((sum, part) => sum + ms(part.trim() as ms.StringValue), 0);
  if (parts.join('') !== value || Number.isNaN(total)) {
    context.addIssue(`must be a duration with a unit, such as 90s, 30m or 2h, not ${quoted(value)}`);
  } else if (total < 1 || total > ms(LONGEST_DURATION)) {
    context.addIssue(`must be between 1ms and ${LONGEST_DURATION}, not ${quoted(value)}`);
  }
  return Math.round(total);
});
