// CI often runs one suite in several jobs, such as plain and with coverage. A gate needs it once.
import { UNKNOWN } from '../../../protection/gates/shell.ts';
import type { GatePart } from './gate-parts.ts';

/** Options that change only what a check prints or measures. */
const OUTPUT_OPTION =
  /^(?:-[vq]+|--(?:verbose|quiet|ci|(?:no-)?colou?r|tb|reporters?|cov|cov-report|coverage)(?:=.*)?)$/;
const COVERAGE_WORD = /(?:^|-)cov|^(?:c8|nyc)$/;
/** A variable, a list of files from elsewhere, or a look at the diff: with these, the same words may check something else. */
const VARYING_WORD = /^(?:(?!PATH$|PWD$)[A-Z][A-Z\d_]+|xargs|git)$/;

/** Without the parts whose work another part does too. Of equal ones, the first stays. */
export function withoutRepeats(parts: GatePart[]): GatePart[] {
  return parts.filter(
    (part, at) => !parts.some((other, otherAt) => covers(other, part) && (otherAt < at || !covers(part, other))),
  );
}

const covers = (part: GatePart, other: GatePart): boolean =>
  part.command === other.command ||
  (isPlain(other) && !isVarying(part) && workOf(other).every((each) => workOf(part).includes(each)));

const isVarying = ({ mentions }: GatePart): boolean => mentions.some((word) => VARYING_WORD.test(word));

/** Whether `workOf` tells all that it checks. Builds are left alone, since later commands use their output. */
const isPlain = (part: GatePart): boolean =>
  (part.gate === 'lint' || part.gate === 'test') &&
  part.started.some(({ effect }) => effect.kind === 'check') &&
  part.started.every(
    ({ effect, words }) => /^(?:check|nothing)$/.test(effect.kind) && !words.join().includes(UNKNOWN),
  ) &&
  !isVarying(part);

function workOf({ started, mentions, variables = [] }: GatePart): string[] {
  const checks = started.flatMap(({ effect, words, folder }) =>
    effect.kind === 'check'
      ? JSON.stringify([folder, variables, (effect.fixer ?? words).filter((word) => !OUTPUT_OPTION.test(word))])
      : [],
  );
  return [...checks, ...mentions.filter((word) => COVERAGE_WORD.test(word))];
}
