/** Reads a Makefile without running any of it. */
import { DOLLAR, UNKNOWN } from './shell.ts';

/** `conditions` are the `ifeq` and `else` lines that it stands under. */
export type MakefileEntry = { conditions: string[] } & (
  | { kind: 'rule'; targets: string; prerequisites: string; recipe: string[] }
  | { kind: 'variable'; name: string; operator: string; value: string; isExported: boolean }
  | { kind: 'directive'; text: string }
);

const ASSIGNMENT = /^((?:(?:export|override)\s+)*)([^\s:=+?!]+)\s*(:{0,3}=|[+?!]=)\s*(.*)$/s;
const DEFINE = /^((?:(?:export|override)\s+)*)define\s+([^\s:=+?]+)/;
const RULE = /^((?:\$[({][^)}]*[)}]|[^:])+?)\s*&?::?\s*([^;]*)(?:;(.*))?$/s;
const REFERENCE = /\$(?:\(([^()$]*)\)|\{([^{}$]*)\}|([^({]))/g;
const MAX_EXPANSION = 100_000;

export function parseMakefile(text: string): MakefileEntry[] {
  const entries: MakefileEntry[] = [];
  const open: string[] = [];
  const lines = text.replace(/\\\r?\n\s*/g, ' ').split(/\r?\n/);
  let recipe: string[] | undefined;
  for (let at = 0; at < lines.length; at++) {
    const raw = lines[at] ?? '';
    if (recipe && raw.startsWith('\t')) {
      if (!/^\s*(?:#|$)/.test(raw)) recipe.push(...open.map((condition) => `# ${condition}`), raw.trim());
      continue;
    }
    const line = raw.replace(/(?<!\\)#.*/, '').trim();
    if (/^ifn?(?:eq|def)\b/.test(line)) open.push(line);
    else if (/^else\b/.test(line)) open.push(`${open.pop()} ${line}`);
    else if (/^endif\b/.test(line)) open.pop();
    else if (line !== '') {
      const body: string[] = [];
      if (DEFINE.test(line)) while (++at < lines.length && lines[at]?.trim() !== 'endef') body.push(lines[at] ?? '');
      const entry = entryOf(
        line.replace(new RegExp(`${DEFINE.source}.*`), () => definition(line, body)),
        [...open],
      );
      recipe = entry.kind === 'rule' ? entry.recipe : undefined;
      entries.push(entry);
    }
  }
  return entries;
}

function definition(line: string, body: string[]): string {
  const [, modifiers, name] = DEFINE.exec(line) ?? [];
  return `${modifiers}${name} = ${body.join('\n')}`;
}

function entryOf(line: string, conditions: string[]): MakefileEntry {
  const [, modifiers, name, operator = '', value = ''] = ASSIGNMENT.exec(line) ?? [];
  if (name) return { kind: 'variable', conditions, name, operator, value, isExported: !!modifiers?.includes('export') };
  const [, targets, prerequisites = '', inline] = /^\$\((?:eval|foreach|info|if|call)\b/.test(line)
    ? []
    : (RULE.exec(line) ?? []);
  if (targets) return { kind: 'rule', conditions, targets, prerequisites, recipe: inline ? [inline] : [] };
  return { kind: 'directive', conditions, text: line };
}

/** Fills in variables, and remembers which it was asked for. */
export class Variables {
  readonly used = new Set<string>();
  private readonly values = new Map([['MAKE', 'make']]);

  constructor(entries: MakefileEntry[]) {
    for (const entry of entries) {
      if (entry.kind !== 'variable') continue;
      const { name, operator, value } = entry;
      const known = this.values.get(name);
      if (operator === '?=' && known !== undefined) continue;
      const own = operator === '!=' ? `$(shell ${value})` : value;
      this.values.set(name, operator === '+=' ? `${known ?? ''} ${own}` : own);
    }
  }

  /** @param commands Receives what `$(shell …)` would run. Other functions come out as `UNKNOWN`. */
  expand(text: string, commands: string[] = [], automatic: Record<string, string> = {}, within: string[] = []): string {
    const lookUp = (name: string): string => {
      if (Object.hasOwn(automatic, name)) return automatic[name] ?? '';
      this.used.add(name);
      const value = this.values.get(name);
      if (value === undefined) return name === 'CURDIR' || name === 'PWD' ? '.' : '';
      return within.includes(name) ? '' : this.expand(value, commands, automatic, [...within, name]);
    };
    const valueOf = (reference: string): string => {
      const [, name = '', rest = ''] = /^([^\s:]*)(.*)$/s.exec(reference) ?? [];
      const [, from, to = ''] = /^:%?([^=]*)=%?(.*)$/.exec(rest) ?? [];
      if (rest === '') return lookUp(name);
      if (from !== undefined)
        return lookUp(name).replaceAll(/\S+/g, (word) =>
          word.endsWith(from) ? word.slice(0, word.length - from.length) + to : word,
        );
      if (name === 'call') return lookUp(rest.split(',')[0]?.trim() ?? '');
      if (name === 'shell') commands.push(rest);
      return UNKNOWN;
    };
    // Innermost references first. `$$` is set aside, so that no later round takes it for one.
    let expanded = text;
    for (let before; before !== expanded && expanded.length < MAX_EXPANSION;) {
      before = expanded;
      expanded = expanded.replace(REFERENCE, (_all, round?: string, curly?: string, single?: string) =>
        single === '$' ? DOLLAR : valueOf(round ?? curly ?? single ?? ''),
      );
    }
    return expanded;
  }
}
