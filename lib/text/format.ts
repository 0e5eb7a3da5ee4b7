/* eslint-disable no-control-regex -- control characters are the subject of this file */
const CONTROL_SEQUENCE = /(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]/;
const CONTROL_STRING = /(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x90-\x9f\n]*(?:\x07|\x1b\\|\x9c)/;
const SHORT_ESCAPE = /\x1b[ -/]*[0-~]/;
const CONTROL_CHARACTER = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/;
const UNPRINTABLE = new RegExp(
  [CONTROL_SEQUENCE, CONTROL_STRING, SHORT_ESCAPE, CONTROL_CHARACTER].map(({ source }) => source).join('|'),
  'g',
);

const CUT = '…';

/** The text without anything that a terminal would interpret. Newlines and tabs stay. */
export function printable(text: string): string {
  return text.replace(UNPRINTABLE, '');
}

/** `<U+00A0>` for a no-break space. */
export const codePointOf = (char: string): string =>
  `<U+${char.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0')}>`;

/** For code, where leaving something out would hide it: control characters are shown as code points. CRLF stays. */
export function visible(text: string): string {
  return text.replace(new RegExp(`(?!\\r\\n)${CONTROL_CHARACTER.source}`, 'g'), codePointOf);
}

/** The text as one printable line of at most `max` characters. */
export function oneLine(text: string, max = Infinity): string {
  const line = printable(text.replace(/[\r\v\f\x85]/g, ' '))
    .replace(/\s+/g, ' ')
    .trim();
  if (line.length <= max) return line;
  if (max < CUT.length) return '';
  return line.slice(0, max - CUT.length).replace(/[ \ud800-\udbff]$/, '') + CUT;
}

/** The end of an output in at most `maxChars` characters: whole lines, unless the last alone is too long. */
export function tail(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  if (maxChars < CUT.length) return '';
  const end = text.slice(text.length - maxChars + CUT.length);
  const newline = end.trimEnd().indexOf('\n');
  return CUT + (newline === -1 ? end.replace(/^[\udc00-\udfff]/, '') : end.slice(newline));
}

/** "1 task", "2 tasks", "3 families". */
export function plural(n: number, noun: string): string {
  if (n === 1) return `1 ${noun}`;
  return `${n} ${noun.replace(/(?<=[^aeiou])y$/, 'ie').replace(/(?<=s|x|ch|sh)$/, 'e')}s`;
}
