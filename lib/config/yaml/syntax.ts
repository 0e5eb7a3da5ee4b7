import { Composer, isScalar, visit, type ErrorCode, type ParsedNode, type YAMLError } from 'yaml';
import { checkSize, tokensOf, YamlProblem } from './tokens.ts';

const QUOTE_IT = 'put the whole value in quotes';

const ADVICE: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'use single quotes around text with backslashes',
  BAD_INDENT: 'the indentation is uneven, or a bracket above is not closed',
  BLOCK_AS_IMPLICIT_KEY: `the next line is indented too far, or a value has ": " in it; if so, ${QUOTE_IT}`,
  MISSING_CHAR: 'expected "key: value" or [a, b]; indent text under its key, and quote text with brackets or braces',
  MULTILINE_IMPLICIT_KEY: 'expected "key: value", with a space after the colon; indent text under its key',
};

/** Mistakes that YAML reports as something else, and often a line late. */
const COMMON_MISTAKES: [RegExp, string][] = [
  [/^ *\t[ \t]*[^\s#]/m, 'YAML cannot be indented with tabs; use spaces'],
  [/(?:^ *-?|:)\u00a0/m, 'this line has a no-break space (U+00A0); replace it with an ordinary one'],
  [/^(?:<{7}|={7}|>{7})/m, 'this is a marker of an unresolved merge conflict'],
  [/^```/m, 'this is a Markdown code fence; remove it'],
  [/^ *\/\//m, 'a comment starts with #, not //'],
];

/** The tree of the one document in the text, with every scalar as a string. */
export function parseYaml(source: string): ParsedNode | null {
  checkSize(source);

  const longStrings = new Map<number, string>();
  const composer = new Composer({ schema: 'failsafe', resolveKnownTags: false, uniqueKeys: false });
  let root: ParsedNode | null = null;
  for (const { errors, contents, range } of composer.compose(tokensOf(source, longStrings), true)) {
    // Later errors are mostly caused by the first.
    const [error] = errors.sort((a, b) => a.pos[0] - b.pos[0]);
    if (error) throw commonMistakeNear(error.pos[0], source) ?? explain(error, contents);
    if (!contents || (isScalar(contents) && contents.type === 'PLAIN' && contents.source === '')) continue;
    if (root) throw new YamlProblem(range[0], 'a second YAML document starts here; keep one, and remove the ---');
    root = contents;
  }
  if (longStrings.size === 0) return root;
  visit(root, {
    Scalar: (_key, scalar) => {
      scalar.source = longStrings.get(scalar.range?.[0] ?? -1) ?? scalar.source;
    },
  });
  return root;
}

function commonMistakeNear(offset: number, source: string): YamlProblem | undefined {
  const lineBefore = source.lastIndexOf('\n', source.lastIndexOf('\n', offset) - 1) + 1;
  const lines = source.slice(lineBefore, offset) + source.slice(offset, offset + 200).replace(/\n.*/s, '');
  for (const [pattern, cause] of COMMON_MISTAKES) {
    const at = lines.search(pattern);
    if (at !== -1) return new YamlProblem(lineBefore + at, cause);
  }
  return undefined;
}

function explain({ code, message, pos: [offset] }: YAMLError, root: ParsedNode | null): YamlProblem {
  if (/closing .quote/.test(message)) return new YamlProblem(openingQuote(root, offset), 'this quote is never closed');
  const advice = ADVICE[code] ?? `check the indentation, and if this is text, ${QUOTE_IT}`;
  return new YamlProblem(offset, `${advice} (YAML: ${message})`);
}

/** A quote that is never closed is noticed far from where it was opened. */
function openingQuote(root: ParsedNode | null, end: number): number {
  let opening = end;
  visit(root, {
    Scalar: (_key, { range, type }) => {
      if (range?.[1] === end && type?.startsWith('QUOTE')) [opening] = range;
    },
  });
  return opening;
}
