import type * as z from 'zod';
import type { Parsed } from '../../domain/epic/reviews.ts';
import { messageOf } from '../../errors.ts';
import { oneLine } from '../../text/format.ts';

/** Where an object, valid or not, lies in a message. It has no end if it was cut off. */
interface TextRange {
  start: number;
  end?: number;
}

const MAX_ISSUES = 10;

/** A brace that starts an attempt at an object, however badly written. Those of `{a,b}` and `${name}` do not. */
const OPENING = new RegExp(
  [
    /(?<=^|\n)\{/, // at the margin
    /\{\s*(?:"[^"\n]{0,80}"\s*:|\\?["'“‘]\w|\w+\s*:|\/[/*])/, // before a key or a comment
    /(?<!["'])\{\s*(?!\s)(?:\}|["'].{0,80}|\w*)[\s`]*$/, // empty, or cut off before its first colon, at the very end
  ]
    .map(({ source }) => source)
    .join('|'),
  'y',
);
/** Text that makes the object after it, or before it, a part of some larger value. */
const LEADS_INTO_VALUE = /(?:["']\s*:|\[|(?:["\]}\d]|true|false|null)\s*,)$/;
const CONTINUES_VALUE = /^(?:"|\s*[\]}]|\s*,\s*(?:["{[]|$))|"\s*:\s*(?:["[\d]|true|false)/;

/**
 * The last JSON object of a model's message. If it is broken, no other is used: an earlier object
 * may be a draft or a quotation, and an inner one may say the opposite of the whole.
 */
export function parseAnswer<T>(message: string, schema: z.ZodType<T>): Parsed<T> {
  const span = lastObject(message);
  if (!span) return refuse('Your message holds no JSON object.');
  const excerpt = oneLine(message.slice(span.start, Math.min(span.end ?? Infinity, span.start + 200)), 60);
  const subject = `The last JSON object of your message, which starts \`${excerpt}\`,`;
  if (span.end === undefined) return refuse(`${subject} is cut off, or has a brace or a quote that is never closed.`);
  if (isInnerValue(message, span.start) || CONTINUES_VALUE.test(message.slice(span.end))) {
    return refuse(`${subject} is part of a list or of a broken object.`);
  }

  let json: unknown;
  try {
    json = JSON.parse(message.slice(span.start, span.end));
  } catch (error) {
    return refuse(`${subject} is not valid JSON: ${oneLine(messageOf(error), 200)}.`);
  }
  const result = schema.safeParse(json);
  if (result.success) return { ok: true, value: result.data };
  const issues = result.error.issues
    .slice(0, MAX_ISSUES)
    .map(({ path, message }) => `- ${oneLine(`${path.join('.') || 'the object'}: ${message}`, 500)}`);
  return refuse([`${subject} does not have the form that was asked for:`, ...issues].join('\n'));
}

function refuse(cause: string): Parsed<never> {
  return { ok: false, error: `${cause}\nAnswer again. End with one complete JSON object, on lines of its own.` };
}

function lastObject(message: string): TextRange | undefined {
  let last: TextRange | undefined;
  let start = message.indexOf('{');
  while (start !== -1) {
    OPENING.lastIndex = start;
    if (OPENING.test(message)) {
      last = objectAt(message, start);
      if (last.end === undefined) break;
      start = last.end - 1;
    }
    start = message.indexOf('{', start + 1);
  }
  return last;
}

function objectAt(message: string, opening: number): TextRange {
  let start = opening;
  let depth = 0;
  let inString = false;
  for (let index = start; index < message.length; index++) {
    const character = message[index];
    if (character === '"') inString = !inString;
    else if (inString) index += character === '\\' ? 1 : 0;
    else if (character === '}' && --depth === 0) return { start, end: index + 1 };
    else if (character === '{') {
      // An object at the margin, where JSON expects no value, shows that what is still open was quoted code.
      if (message[index - 1] === '\n' && !isInnerValue(message, index)) [start, depth] = [index, 0];
      depth++;
    }
  }
  return { start };
}

function isInnerValue(message: string, start: number): boolean {
  return LEADS_INTO_VALUE.test(message.slice(0, start).trimEnd().slice(-20));
}
