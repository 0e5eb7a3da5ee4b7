// Flags in words, for the terminal, the merge message, the pull request and the web page.
import type { Flag, FlagKind } from '../../domain/attempt/flags.ts';
import { oneLine, tail } from '../../text/format.ts';

const DESCRIPTIONS: Record<FlagKind, string> = {
  ci: 'changed CI',
  tests_removed: 'removed or skipped tests',
  expectation_changed: 'changed what existing tests expect',
  spec_rewritten: 'had its spec rewritten by the architect',
};

const DETAIL_CHARS = 2000;

/** One line that names every path. */
export function flagLine({ kind, task, paths }: Flag): string {
  return oneLine(
    `${task ?? 'the epic'} ${DESCRIPTIONS[kind]} (${kind})${paths.length > 0 ? `: ${paths.join(', ')}` : ''}`,
  );
}

/** Of a long test output, the end says most. A spec is shown whole. */
export const flagDetail = ({ kind, detail }: Flag): string =>
  kind === 'expectation_changed' ? tail(detail.trim(), DETAIL_CHARS) : detail.trim();
