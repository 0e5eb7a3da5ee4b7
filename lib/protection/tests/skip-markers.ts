/** Finds what switches tests off in one file: skips, focuses, exits and early returns. */
import { oneLine } from '../../text/format.ts';
import type { Block, Outline } from './outline.ts';
import { hasAssertion, matchesOf } from './syntax.ts';

export interface SkipMarker {
  /** How messages name it. */
  label: string;
  /** The same before and after a change that leaves its effect alone. */
  key: string;
  start: number;
  /** The test, group or helper that it acts on. Unset for the whole file. */
  owner?: Block;
  /** Set if it reaches the tests of other files too. */
  reach?: 'focus' | 'exit';
  /** The values of the one row of a parametrised test that it stands on. */
  row?: string;
}

/** Code without what a formatter changes. */
export const withoutLayout = (code: string): string => code.replace(/[\s"'`,;()]/g, '');

export function skipMarkersIn(outline: Outline): SkipMarker[] {
  const { code, syntax } = outline;
  const found = (patterns: RegExp[] | undefined, reach?: SkipMarker['reach']): SkipMarker[] =>
    matchesOf(code, patterns).map((match) => ({ ...markerAt(outline, match), reach }));
  return [
    ...found(syntax.skips),
    ...found(syntax.focuses, 'focus'),
    ...found(syntax.exits, 'exit'),
    ...found(syntax.caughtExits, 'exit').filter(({ owner, key }) => !owner && !key.includes('__main__')),
    ...earlyReturns(outline),
  ];
}

function markerAt(outline: Outline, { 0: found, index }: RegExpExecArray): SkipMarker {
  const { code, text } = outline;
  const end = index + found.length;
  const label = oneLine(found.replace(/\s*\.\s*/g, '.').replace(/^#!?\[(?:.*,)?\s*(\w+)$/s, '#[$1]'), 40);
  const owner = ownerAt(outline, index);
  const conditions = outline
    .around(index)
    .filter(({ kind, start }) => kind === 'condition' && start >= (owner?.start ?? 0))
    .map(({ name }) => name);
  if (/if$|unless$|cfg$|assume|On\w+$/i.test(found)) {
    outline.spend(outline.past(end) - end);
    conditions.push(text.slice(end, outline.past(end)).replace(/\breason\s*=[^]*/, ''));
  }
  // An exit that was the last statement stops more once it has moved up.
  const isLast = /exit/i.test(label) && !/\w/.test(code.slice(end));
  const [, row] =
    /\bparam\(((?:(?!\bparam\()[^])*?)\bmarks\s*=[\s[(]*$/.exec(text.slice(Math.max(0, index - 500), index)) ?? [];
  return {
    label,
    start: index,
    key: withoutLayout([label, ...conditions, isLast ? 'last' : ''].join('')),
    owner,
    row: row && withoutLayout(row.replace(/\bid\s*=[^]*/, '')),
  };
}

/** The innermost test. Failing that, the outermost helper within the innermost group, or that group. */
function ownerAt(outline: Outline, at: number): Block | undefined {
  const around = outline.around(at);
  const innermost = around.findLastIndex(({ kind }) => kind === 'test' || kind === 'group');
  if (around[innermost]?.kind === 'test') return around[innermost];
  const helper = around.slice(innermost + 1).find(({ kind }) => kind === 'helper');
  return helper && !outline.syntax.isAutomatic?.test(helper.head) ? helper : around[innermost];
}

/** A `return` with assertions after it: one that always runs, or one that only gives up under a condition. */
function earlyReturns(outline: Outline): SkipMarker[] {
  const { code, syntax } = outline;
  return matchesOf(code, /(?<![\w.])return\b/).flatMap((match) => {
    const own = { start: match.index, end: outline.statementEnd(match.index) };
    const condition = outline.around(own.start).findLast(({ kind }) => kind === 'condition');
    const isGuard = condition !== undefined && !/\w/.test(code.slice(own.end, condition.end));
    if (isGuard) {
      outline.spend(condition.end - condition.start);
      // A branch that checks something first, or that has a value to give, is no way out of the test.
      const givesUp = /^return(?:true|None|nil|Ok|0|done|t\.end|Promise\.resolve)?$/.test(
        withoutLayout(code.slice(own.start, own.end)),
      );
      if (!givesUp || hasAssertion(code.slice(condition.body, own.start), syntax)) return [];
    }
    const rest = outline.restAfter(isGuard ? condition : own);
    if (/^\s*(?:case|default)\b/.test(rest) || !hasAssertion(rest, syntax)) return [];
    return { ...markerAt(outline, match), label: 'an early return' };
  });
}
