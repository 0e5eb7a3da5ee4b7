import { oneLine, printable } from '../../text/format.ts';

export type Marker =
  | { kind: 'done' }
  | { kind: 'blocked'; why: string }
  | { kind: 'no_change'; why: string }
  | { kind: 'wrong_check'; why: string }
  | { kind: 'ask'; question: string; default?: string; priority?: number };

const FENCE_OPENING = /^\s*(?:(?:[-*+]|\d+[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})/;
/** Four spaces or a tab would make the line a block of code. */
const MARKER = /^ {0,3}(?:#{1,6} )?([*_`]{0,5})(FLEET-DONE|BLOCKED|FLEET-ASK|FLEET-NO-CHANGE|FLEET-WRONG-CHECK)(.*)$/s;
const ASK_FIELD = /\|\s*[*_]{0,2}(default|priority)[*_]{0,2}\s*:(?:\*\*|__)?/i;
/** A status report may say "BLOCKED: none". */
const NOT_BLOCKED = /^(?:no|none|nothing|n\/a)\.?$/i;

/** The last marker that stands on a line of its own, outside code and quotations. */
export function parseMarker(lastMessage: string): Marker | undefined {
  const lines = outsideFences(printable(lastMessage).split('\n'));
  let following = '';
  for (const line of lines.reverse()) {
    const marker = markerOn(line, following);
    if (marker) return marker;
    following = line.trim() || following;
  }
  return undefined;
}

function outsideFences(lines: string[]): string[] {
  let fence: string | undefined;
  return lines.filter((line) => {
    if (fence === undefined) {
      fence = FENCE_OPENING.exec(line)?.[1];
      return fence === undefined;
    }
    if (/^\s*(`+|~+)\s*$/.exec(line)?.[1]?.startsWith(fence)) fence = undefined;
    return false;
  });
}

/** @param following The next line with text, where a model puts what it left off after the colon. */
function markerOn(line: string, following: string): Marker | undefined {
  const [, emphasis = '', keyword, rest = ''] = MARKER.exec(line.trimEnd()) ?? [];
  if (keyword === undefined) return undefined;
  const text = withoutClosing(emphasis, rest).trim();
  if (keyword === 'FLEET-DONE') return /^[.!]?$/.test(text) ? { kind: 'done' } : undefined;
  if (!text.startsWith(':')) return undefined;

  const body = text.slice(1).trim() || following;
  if (keyword === 'FLEET-ASK') return askIn(body);
  if (keyword === 'FLEET-NO-CHANGE') return { kind: 'no_change', why: oneLine(body, 1000) || 'no reason given' };
  if (keyword === 'FLEET-WRONG-CHECK') return { kind: 'wrong_check', why: oneLine(body, 2000) || 'no reason given' };
  return NOT_BLOCKED.test(body) ? undefined : { kind: 'blocked', why: body || 'no reason given' };
}

/** Emphasis closes after the keyword, after its colon or at the end of the line. */
function withoutClosing(emphasis: string, rest: string): string {
  const closing = [...emphasis].reverse().join('');
  const early = rest.startsWith(closing) || rest.startsWith(`:${closing}`);
  const at = early ? rest.indexOf(closing) : rest.lastIndexOf(closing);
  return at === -1 ? rest : rest.slice(0, at) + rest.slice(at + closing.length);
}

function askIn(body: string): Marker | undefined {
  const [question, ...fields] = body.split(ASK_FIELD).map((part) => part.trim());
  if (!question) return undefined;
  const ask: Marker = { kind: 'ask', question };
  for (let index = 0; index < fields.length; index += 2) {
    const value = fields[index + 1] ?? '';
    if (fields[index]?.toLowerCase() === 'default') {
      if (value !== '') ask.default = value;
    } else {
      const digits = /^P?(-?\d{1,9})\b/i.exec(value)?.[1];
      if (digits !== undefined) ask.priority = Number(digits);
    }
  }
  return ask;
}
