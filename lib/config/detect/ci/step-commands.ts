// Splits a CI script into the commands that can fail it, each with its folder and its variables filled in.
import { posix } from 'node:path';
import { type AndOr, type Command, parse, type Pipeline, type SyntaxNode } from 'unbash';
import { inside } from '../../../protection/paths.ts';
import type { CommandLine } from '../project-commands.ts';
import { CI_ONLY, type CiStep } from './ci-job.ts';

export interface CiCommand extends CommandLine {
  /** From the top of the checkout. */
  folder: string;
  /** The variables that CI exports to it. */
  env: Record<string, string>;
  /** What a pipe feeds it from, as shell text. */
  input?: string;
}

interface ScriptState {
  /** Undefined outside the checkout. */
  folder: string | undefined;
  previous?: string;
  variables: Record<string, string>;
  exported: Set<string>;
}

/** These mean the same in a gate. */
const KEPT_VARIABLES = /^(?:PWD|HOME|PATH)$/;
const TOP_VARIABLES = /^(?:GITHUB_WORKSPACE|CI_PROJECT_DIR)$/;

export function stepCommands({ script, folder, env }: CiStep): CiCommand[] {
  const found: CiCommand[] = [];
  const textOf = ({ pos, end }: { pos: number; end: number }): string => script.slice(pos, end);

  function visit(node: SyntaxNode | undefined, state: ScriptState): void {
    const all = (nodes: readonly (SyntaxNode | undefined)[]): void => nodes.forEach((each) => visit(each, state));
    if (!node) return;
    switch (node.type) {
      case 'Script':
      case 'CompoundList':
        return all(node.commands);
      case 'Statement':
        return node.background ? undefined : all([node.command]);
      case 'AndOr':
        return all(decisive(node));
      case 'If':
        return all([node.clause, node.then, ...node.elif.map(({ then }) => then), node.else]);
      case 'BraceGroup':
        return all([node.body]);
      case 'Subshell':
        return visit(node.body, { ...state, variables: { ...state.variables }, exported: new Set(state.exported) });
      case 'For':
        for (const word of node.wordlist ?? []) {
          state.variables[node.name.value] = /[*$`]/.test(word.text) ? CI_ONLY : word.value;
          all([node.body]);
        }
        return;
      case 'Pipeline':
        return visitPipeline(node, state);
      case 'Command':
        return visitCommand(node, state);
      default:
        return record([textOf(node)], [''], state);
    }
  }

  /** In `a && b || c`, the first two count only if `c` fails in turn, or tries again. */
  function decisive({ commands, operators }: AndOr): SyntaxNode[] {
    const at = operators.indexOf('||');
    if (at < 0) return [...commands];
    const [tried, rescue] = [
      commands.slice(0, at + 1),
      commands
        .slice(at + 1)
        .map(textOf)
        .join(' '),
    ];
    return /\b(?:exit(?! 0)|false)\b/.test(rescue) || tried.some((each) => rescue.includes(textOf(each))) ? tried : [];
  }

  /** `check | tee log` is the check alone, and `find | xargs check` needs its input. */
  function visitPipeline({ commands }: Pipeline, state: ScriptState): void {
    const last = commands.at(-1);
    if (last?.type !== 'Command' || last.name?.value !== 'xargs') return visit(commands[0], state);
    visitCommand(last, state, fill(commands.slice(0, -1).map(textOf).join(' | '), state));
  }

  function visitCommand(node: Command, state: ScriptState, input?: string): void {
    const [first] = parse(fill(textOf(node), state)).commands;
    if (first?.command.type !== 'Command') return;
    const { prefix, name, args, redirects } = first.command;
    const assigned = [...prefix, ...(name?.value === 'export' ? args : [])].filter(
      (each) => each.type === 'Assignment',
    );
    const own =
      name && name.value !== 'export'
        ? { ...state, variables: { ...state.variables }, exported: new Set(state.exported) }
        : state;
    for (const { name: variable, value } of assigned) {
      const isComputed = value.type !== 'Word' || /\$\(|`/.test(value.text);
      own.variables[variable] = isComputed ? CI_ONLY : value.value;
      if (name) own.exported.add(variable);
      if (isComputed && value.type === 'Word') record([`: ${value.text}`], [':'], state);
    }
    if (!name || name.value === 'export') return;

    const words = [name, ...args].map((word) => (word.type === 'Word' ? word.value : word.text));
    if (/^(?:cd|pushd|popd)$/.test(name.value)) {
      const [, target = '-'] = words;
      const moved = state.folder === undefined || target.includes('$') ? [] : inside(state.folder, target);
      [state.previous, state.folder] = [state.folder, target === '-' ? state.previous : moved[0]];
    } else if (redirects.every(({ operator }) => !operator.startsWith('<'))) {
      record(
        [name, ...args].map(({ text }) => text),
        words,
        own,
        input,
      );
    }
  }

  function record(written: string[], words: string[], state: ScriptState, input?: string): void {
    const values = [...state.exported].map((name): [string, string] => [
      name,
      expand(state.variables[name] ?? '', state),
    ]);
    if (state.folder !== undefined)
      found.push({ words, written, folder: state.folder, env: Object.fromEntries(values), input });
  }

  visit(parse(script), { folder: inside('', folder)[0], variables: { ...env }, exported: new Set(Object.keys(env)) });
  return found;
}

/** Fills in the variables of shell text, outside single quotes. */
function fill(text: string, state: ScriptState): string {
  return text.replace(/'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^'"\\]+/gs, (part) => {
    // A value that the shell would read as syntax cannot be pasted in.
    const paste = (value: string): string => (/["'`\\;&|<>()#\n]/.test(value) ? CI_ONLY : value);
    return /^['\\]/.test(part) ? part : expand(part, state, paste);
  });
}

function expand(text: string, state: ScriptState, paste = (value: string): string => value, depth = 0): string {
  return text.replace(/\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})/g, (all, bare?: string, braced = '', fallback?: string) => {
    const name = bare ?? (braced as string);
    if (KEPT_VARIABLES.test(name)) return all;
    if (TOP_VARIABLES.test(name)) return posix.relative(`/${state.folder}`, '/') || '.';
    const value = Object.hasOwn(state.variables, name) ? state.variables[name] : fallback;
    return value === undefined || depth > 3 ? CI_ONLY : paste(expand(value, state, undefined, depth + 1));
  });
}
