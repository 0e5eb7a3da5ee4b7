// GitHub's `${{ }}` expressions, as they come out for a pull request on Linux.
import { data, Evaluator, Lexer, Parser } from '@actions/expressions';
import { CI_ONLY, scalarOf } from './ci-job.ts';

export interface ExpressionContext {
  matrix: Record<string, unknown>;
  env: Record<string, string>;
  inputs: Record<string, unknown>;
  /** The event that starts the workflow. */
  event: string;
}

const KNOWN_TO_GITHUB = /\bgithub\.(?!(?:event_name|workspace)\b)|\brunner\.(?!os\b)/;

/** Undefined if it depends on anything else, such as a secret or another job's output. */
function evaluate(expression: string, { event, ...rest }: ExpressionContext): data.ExpressionData | undefined {
  const used = [...expression.matchAll(/\b(matrix|env|inputs)\.([\w-]+)/g)].map(
    ([, from, name = '']) => rest[from as keyof typeof rest][name],
  );
  if (KNOWN_TO_GITHUB.test(expression) || JSON.stringify(used).includes(CI_ONLY)) return undefined;
  const values = { ...rest, runner: { os: 'Linux' }, github: { event_name: event, workspace: '${GITHUB_WORKSPACE}' } };
  try {
    const tree = new Parser(new Lexer(expression).lex().tokens, Object.keys(values), []).parse();
    return new Evaluator(tree, JSON.parse(JSON.stringify(values), data.reviver) as data.Dictionary).evaluate();
  } catch {
    return undefined;
  }
}

export function interpolate(value: unknown, context: ExpressionContext): string {
  return scalarOf(value).replace(
    /\$\{\{(.*?)\}\}/gs,
    (_, text: string) => evaluate(text, context)?.coerceString() ?? CI_ONLY,
  );
}

/** Undefined if the condition is missing or cannot be decided here. */
export function holds(condition: unknown, context: ExpressionContext): boolean | undefined {
  const expression = scalarOf(condition)
    .replace(/\$\{\{|\}\}/g, '')
    .replace(/\b(?:always|success)\(\)/g, 'true')
    .replace(/\b(?:failure|cancelled)\(\)/g, 'false');
  if (/^\s*startsWith\(github\.ref, 'refs\/tags/.test(expression)) return false;
  return expression.trim() === '' ? undefined : evaluate(`!!(${expression})`, context)?.coerceString().startsWith('t');
}
