// What the page can read, each under a name in its URL.
import * as z from 'zod';
import type { ClientContext } from '../../lib/client/context.ts';
import { filesOf } from './patch.ts';

export type PageReader = (context: ClientContext, query: Record<string, string>) => unknown;

/** A query that names an epic, a task or a node. */
export const subject = z.object({ id: z.string() });

export const reader =
  <Query>(schema: z.ZodType<Query>, read: (context: ClientContext, query: Query) => unknown): PageReader =>
  (context, query) =>
    read(context, schema.parse(query));

const fileSchema = z.object({ file: z.coerce.number().int().min(0).optional() });

export const patchReader =
  <Query>(schema: z.ZodType<Query>, read: (context: ClientContext, query: Query) => Promise<string>): PageReader =>
  async (context, query) =>
    filesOf(await read(context, schema.parse(query)), fileSchema.parse(query).file);
