import { Composer, isScalar, Lexer, Parser, type CST, type ParsedNode, type YAMLError } from 'yaml';
import { LIMITS } from './limits.ts';

/** Stops the reading of a file at a position in its text. */
export class YamlProblem extends Error {
  constructor(
    readonly offset: number,
    cause: string,
  ) {
    super(cause);
  }
}

/** A syntax tree takes a hundred times the memory of its text, so these are checked while it grows. */
const MAX_TOKENS = 1_500_000;
const MAX_DEPTH = 20;

const QUOTE_IT = 'put the whole value in quotes';

/** The tree of the one document in the text, with every scalar as a string. */
export function parseYaml(source: string): ParsedNode | null {
  const nul = source.indexOf('\0');
  if (nul !== -1) throw new YamlProblem(nul, 'this is not UTF-8 text; save the file as UTF-8');

  const composer = new Composer({ schema: 'failsafe', uniqueKeys: false });
  let root: ParsedNode | null = null;
  for (const { errors, contents, range } of composer.compose(boundedTokens(source))) {
    // Later errors are mostly echoes of the first.
    const [error] = errors.sort((a, b) => a.pos[0] - b.pos[0]);
    if (error) throw new YamlProblem(error.pos[0], explain(error, source));
    if (isScalar(contents) && contents.value === '') continue;
    if (root) throw new YamlProblem(range[0], 'a second YAML document starts here; keep one, and remove the ---');
    root = contents;
  }
  return root;
}

function* boundedTokens(source: string): Generator<CST.Token> {
  const parser = new Parser();
  let count = 0;
  for (const lexeme of new Lexer().lex(source)) {
    yield* parser.next(lexeme);
    if (++count > MAX_TOKENS) throw new YamlProblem(parser.offset, 'the file has too many values and lines; split it');
    if (parser.stack.length > MAX_DEPTH) throw new YamlProblem(parser.offset, 'values are nested too deeply');
    const open = parser.stack.at(-1);
    // A comma or a comment after the last entry starts one more.
    if (open && 'items' in open && open.items.length > LIMITS.tasks + 1) {
      throw new YamlProblem(open.offset, `too many entries: a plan's tasks, like any list, are limited to 5,000`);
    }
  }
  yield* parser.end();
}

function explain({ code, message, pos: [offset] }: YAMLError, source: string): string {
  const line = source
    .slice(source.lastIndexOf('\n', offset - 1) + 1, offset + 200)
    .split('\n', 1)
    .join('');
  if (/^ *\t/.test(line) || code === 'TAB_AS_INDENT') return 'YAML cannot be indented with tabs; use spaces';
  if (/^(?:<{7}|={7}|>{7})/.test(line)) return 'this is a marker of an unresolved merge conflict';
  if (/^\s*```/.test(line)) return 'this is a Markdown code fence; remove it';
  if (/^\s*\/\//.test(line)) return 'a comment starts with #, not //';
  switch (code) {
    case 'BLOCK_AS_IMPLICIT_KEY':
      return `a value has ": " in it (${QUOTE_IT}), or the next line is indented too far`;
    case 'MULTILINE_IMPLICIT_KEY':
      return 'expected "key: value", with a space after the colon';
    case 'BAD_DQ_ESCAPE':
      return `${message}; use single quotes around text with backslashes`;
    case 'BAD_SCALAR_START':
    case 'UNEXPECTED_TOKEN':
    case 'TAG_RESOLVE_FAILED':
      return `${message}; check the indentation, and if this is text, ${QUOTE_IT}`;
    default:
      return `not valid YAML: ${message}`;
  }
}
