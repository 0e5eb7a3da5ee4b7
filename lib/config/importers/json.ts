/** JSON that another program wrote. Keys that Fleet has no use for pass, and those that it reads are checked. */
import * as z from 'zod';
import { toDotPath } from 'zod/v4/core';
import { FleetError, messageOf } from '../../errors.ts';
import { oneLine } from '../../text/format.ts';
import { expected, isRecord, trimmed } from '../fields.ts';
import { refusal } from '../problems.ts';

export const key = trimmed.pipe(z.string().min(1, 'is empty'));
export const optionalText = z.string(expected('text')).nullish();
/** A status or a type. Letter case and the choice between `-` and `_` are ignored. */
export const word = key.transform((value) => value.toLowerCase().replace(/[ -]/g, '_'));

export const record = <S extends z.ZodRawShape>(shape: S): z.ZodObject<S> => z.object(shape, expected('an object'));

export function optionalList<T>(entry: z.ZodType<T>): z.ZodType<T[]> {
  return z
    .array(entry, expected('a list'))
    .nullish()
    .transform((list) => list ?? []);
}

export const hasAnyKey = (value: unknown, ...keys: string[]): boolean =>
  isRecord(value) && keys.some((name) => name in value);

export function parseJson(json: string, file: string, firstLine = 1): unknown {
  try {
    return JSON.parse(json);
  } catch (error) {
    const conflict = json.search(/^(?:<{7}|={7}|>{7})/m);
    const offset = conflict === -1 ? /position (\d+)/.exec(messageOf(error))?.[1] : conflict;
    const isPlaced = offset !== undefined || !json.includes('\n');
    const where = isPlaced ? `${file}:${firstLine + json.slice(0, Number(offset)).split('\n').length - 1}` : file;
    if (conflict !== -1) throw new FleetError(`${where}: this is a marker of an unresolved merge conflict`);
    throw new FleetError(`${where}: this is not valid JSON (${oneLine(messageOf(error), 200)})`);
  }
}

export function jsonOrNothing(text = ''): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** A tracker's export has an issue's comments, or only their number. */
export const hasComments = (comments: unknown): boolean =>
  Array.isArray(comments) ? comments.length > 0 : Number(comments) > 0;

export function check<T>(schema: z.ZodType<T>, value: unknown, where: string, hint?: string): T {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  throw refusal(result.error.issues, ({ path, message }) => `${where}: ${toDotPath(path) || 'this'} ${message}`, hint);
}
