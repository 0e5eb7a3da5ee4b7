// What the user has seen and dismissed. It is kept in the root, since a browser forgets it when the page's port changes.
import { Mutex } from 'async-mutex';
import * as z from 'zod';
import type { Root } from '../../lib/root/root.ts';
import { readJson, writeJson } from '../../lib/system/json-file.ts';

/** How far an epic or a node had come when it was shown. */
const markSchema = z.strictObject({
  /** Of its last event. */
  seq: z.number(),
  spend: z.object({ tokens: z.number(), usd: z.number().nullable() }),
  /** A hash of each. */
  flags: z.array(z.string()),
});

export const seenSchema = z.strictObject({
  type: z.literal('seen'),
  /** By instance. */
  marks: z.record(z.string(), markSchema).optional(),
  /** The keys of inbox items. */
  dismissed: z.array(z.string()).optional(),
});

export type SeenMark = z.infer<typeof markSchema>;

export interface SeenRecord {
  marks: Record<string, SeenMark>;
  dismissed: string[];
}

const FILE = 'seen.json';
const writing = new Mutex();

export const readSeen = (root: Root): SeenRecord => readJson(root.file(FILE)) ?? { marks: {}, dismissed: [] };

export function markSeen(root: Root, { marks, dismissed = [] }: z.infer<typeof seenSchema>): Promise<void> {
  return writing.runExclusive(() => {
    const seen = readSeen(root);
    return writeJson(root.file(FILE), {
      marks: { ...seen.marks, ...marks },
      dismissed: [...new Set([...seen.dismissed, ...dismissed])],
    });
  });
}
