// Helpers for parsing the events of agent programs.
import * as z from 'zod';
import { oneLine } from '../../text/format.ts';

const CALL_LENGTH = 300;

/** A count or a price. An invalid one becomes 0, so that the budget stays sound and the event is still handled. */
export const amount = z.number().nonnegative().catch(0);

/** The programs report a price of 0 for a model whose price they do not know. */
export const priceOf = (usd: number): number | null => (usd > 0 ? usd : null);

export const toolCallLine = (tool: string, input: unknown): string =>
  oneLine(`> ${tool} ${JSON.stringify(input) ?? ''}`, CALL_LENGTH);

/** The blocks of a message, of which some hold text. */
export const blocks = z.array(z.looseObject({ type: z.string(), text: z.string().optional() }));

export const textOf = (content: z.infer<typeof blocks>): string =>
  content.flatMap(({ type, text }) => (type === 'text' && text ? [text] : [])).join('\n');

/** Programs add kinds of events with every release, so one that does not fit the schema is ignored. */
export function eventHandler<T>(schema: z.ZodType<T>, handle: (event: T) => void): (event: object) => void {
  return (event) => {
    const parsed = schema.safeParse(event);
    if (parsed.success) handle(parsed.data);
  };
}

/** A text that is not JSON, or is cut off, stays as it is. */
export function jsonOrText(text: unknown): unknown {
  try {
    return JSON.parse(text as string);
  } catch {
    return text;
  }
}

/** A string that holds JSON. */
export const inJson = <T>(schema: z.ZodType<T>): z.ZodType<T> => z.preprocess(jsonOrText, schema);
