/**
 * Feeds `yaml`'s parser one token at a time, to enforce the limits while it reads. `parseDocument` cannot be stopped:
 * its syntax tree can take a hundred times the memory of the text, and deep nesting overflows its stack.
 */
import { CST, Lexer, Parser } from 'yaml';
import { mebibytes } from '../fields.ts';
import { LIMITS } from '../limits.ts';

/** Stops the reading of a file at a position in its text. */
export class YamlProblem extends Error {
  constructor(
    readonly offset: number,
    cause: string,
  ) {
    super(cause);
  }
}

const MAX_TOKENS = 1_500_000;
const MAX_DEPTH = 20;
const LONG_STRING = 100;
const TASK_LIMIT = 'a plan is limited to 5,000 tasks';

/** The lexer adds these to the text's own tokens. */
const CONTROL_TOKENS = new Set<string>([CST.DOCUMENT, CST.FLOW_END, CST.SCALAR]);
/** Text that stands for a single character: an escape, or a line break with its indentation. */
const ESCAPE = /\\(?:[uUx][\da-fA-F]{2,8}|.)|\n[ \t]*/gs;

/** Refuses what is too large to parse, in a pass that keeps nothing. */
export function checkSize(source: string): void {
  // At worst, as in `a,`, two characters make three tokens.
  if (source.length * 1.5 < MAX_TOKENS) return;
  let count = 0;
  let offset = 0;
  for (const lexeme of new Lexer().lex(source)) {
    if (++count > MAX_TOKENS) throw new YamlProblem(offset, `the file has too many values and lines; ${TASK_LIMIT}`);
    if (isOversized(lexeme)) {
      throw new YamlProblem(offset, `this text is over the limit of ${mebibytes(LIMITS.specBytes)} for a spec or goal`);
    }
    if (!CONTROL_TOKENS.has(lexeme)) offset += lexeme.length;
  }
}

/** An estimate with room to spare. The schema measures exactly what gets past it. */
function isOversized(lexeme: string): boolean {
  let allowed = LIMITS.specBytes * 1.1;
  if (lexeme.length <= allowed) return false;
  for (const { 0: escape, index } of lexeme.matchAll(ESCAPE)) {
    if (index > allowed) return true;
    allowed += escape.length - 1;
  }
  return lexeme.length > allowed;
}

/** @param longStrings Receives the long double-quoted strings, by offset. The tokens hold empty ones instead. */
export function* tokensOf(source: string, longStrings: Map<number, string>): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of new Lexer().lex(source)) {
    for (const token of parser.next(lexeme)) {
      yield token;
      if (token.type === 'error') return;
    }
    if (parser.stack.length > MAX_DEPTH)
      throw new YamlProblem(parser.offset, 'values are nested too deeply; check the indentation and brackets above');
    const open = parser.stack.at(-1);
    // A comma or a comment after the last entry starts one more.
    if (open && 'items' in open && open.items.length > LIMITS.tasks + 1) {
      throw new YamlProblem(open.offset, `this list is too long; ${TASK_LIMIT}, and a list to as many entries`);
    }
    if (open?.type === 'double-quoted-scalar' && open.source.length > LONG_STRING) extractLongString(open, longStrings);
  }
  yield* parser.end();
}

/**
 * `yaml` joins a double-quoted string one character at a time, which V8 stores at 32 bytes each until the string
 * is copied. Left to the composer, a 16 MiB plan in JSON would take half a gigabyte.
 */
function extractLongString(token: CST.FlowScalar, longStrings: Map<number, string>): void {
  let valid = true;
  const { value } = CST.resolveAsScalar(token, true, () => (valid = false));
  if (!valid) return;
  longStrings.set(token.offset, structuredClone(value));
  token.source = '""';
}
