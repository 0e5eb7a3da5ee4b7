/** Reduces a shell script to the commands that it may start, whichever way its conditions go. */
import { forEachChild, parse, type Command, type SyntaxNode } from 'unbash';

/** Stands in a word for a value that is known only when the script runs. */
export const UNKNOWN = '\0';
/** A word keeps `${name}` for each variable in it, so a literal dollar sign is written as this. */
export const DOLLAR = '\x01';

export type ShellStatement =
  | { kind: 'command'; words: string[]; input?: ShellInput }
  | { kind: 'loop'; variable: string; words: string[] }
  | { kind: 'subshell'; statements: ShellStatement[] };

/** What a command reads on its standard input: files, or the text of a here-document. */
export interface ShellInput {
  files?: string[];
  text?: string;
}

/** Deeper nodes are left out, so that no script can overflow the stack. */
const MAX_DEPTH = 500;

export function parseShell(source: string): ShellStatement[] {
  const text = source.replaceAll('\r\n', '\n');
  const script = parse(text);
  if (!script.errors?.length) return statementsOf(script);
  // Text that is not shell, such as a line of a noxfile, can still name programs after the point where parsing fails.
  const pieces = text.split(/[\n;&|()`]/).map((piece) => piece.replace(/^\s*(?:(?:then|elif|else|do|\{)\s+)*/, ''));
  const statements = pieces.flatMap((piece) => statementsOf(parse(piece)));
  return [{ kind: 'subshell', statements }, ...statementsOf(script)];
}

/** @param pipedFrom The command whose output this one reads. */
function statementsOf(node: SyntaxNode, depth = 0, pipedFrom?: SyntaxNode): ShellStatement[] {
  if (depth > MAX_DEPTH) return [];
  if (node.type === 'Pipeline')
    return node.commands.flatMap((each, at) => statementsOf(each, depth + 1, node.commands[at - 1]));
  const children: SyntaxNode[] = [];
  forEachChild(node, (child) => void children.push(child));
  const inner = children.flatMap((child) => statementsOf(child, depth + 1));
  switch (node.type) {
    case 'Command':
      return [...inner, { kind: 'command', words: wordsOf(node), input: inputOf(node, pipedFrom) }];
    // An array often holds a command line.
    case 'ArrayValue':
      return [...inner, { kind: 'command', words: node.elements.map(textOf) }];
    case 'For':
      return [{ kind: 'loop', variable: node.name.value, words: (node.wordlist ?? []).map(textOf) }, ...inner];
    case 'Subshell':
    case 'CommandExpansion':
    case 'ProcessSubstitution':
      return [{ kind: 'subshell', statements: inner }];
    default:
      return inner;
  }
}

function wordsOf({ prefix, name, args }: Command): string[] {
  return [...prefix.filter(({ type }) => type === 'Assignment'), ...(name ? [name] : []), ...args].map(textOf);
}

function inputOf({ redirects }: Command, pipedFrom: SyntaxNode | undefined): ShellInput {
  const [program, ...operands] = pipedFrom?.type === 'Command' ? wordsOf(pipedFrom) : [];
  const input: ShellInput = { files: program === 'cat' ? operands : [] };
  for (const redirect of redirects) {
    if (redirect.type === 'HereDoc') input.text = redirect.body.text;
    else if (redirect.operator === '<' && redirect.target) input.files = [textOf(redirect.target)];
  }
  return input;
}

function textOf(node: SyntaxNode): string {
  switch (node.type) {
    case 'Assignment':
      return `${node.name}=${textOf(node.value)}`;
    case 'Word':
      return node.parts?.map(textOf).join('') ?? node.value.replaceAll('$', DOLLAR);
    case 'DoubleQuoted':
      return node.parts.map(textOf).join('');
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
    case 'Glob':
      return node.value.replaceAll('$', DOLLAR);
    case 'BraceExpansion':
      return node.text;
    case 'SimpleExpansion':
      return /^\$\w+$/.test(node.text) ? `\${${node.text.slice(1)}}` : UNKNOWN;
    case 'ParameterExpansion':
      if (node.operation?.type === 'Default' && /[-=]/.test(node.operation.operator))
        return textOf(node.operation.operand);
      return /^\$\{\w+\}$/.test(node.text) ? node.text : UNKNOWN;
    default:
      return UNKNOWN;
  }
}
