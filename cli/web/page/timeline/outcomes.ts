// An attempt in words, on the timeline and in a task's drawer.
import type { AttemptRun, AttemptOutcome } from '../../../../lib/client/status/attempts.ts';
import { duration } from '../../../../lib/client/text/units.ts';
import type { Colour } from '../components.tsx';

export const OUTCOMES: Record<AttemptOutcome, { tone: Colour; words: string }> = {
  running: { tone: 'running', words: 'Running' },
  passed: { tone: 'running', words: 'At the barrier' },
  landed: { tone: 'done', words: 'Landed' },
  unchanged: { tone: 'done', words: 'Nothing to do' },
  permission: { tone: 'yours', words: 'Stopped for permission' },
  failed: { tone: 'red', words: 'Red' },
  conflict: { tone: 'yours', words: 'Conflict' },
  bisect: { tone: 'red', words: 'Bisected out' },
  stopped: { tone: 'blocked', words: 'Stopped' },
};

export const describeSpans = ({ spans }: Pick<AttemptRun, 'spans'>): string =>
  spans.map(({ stage, from, to }) => `${stage} ${duration(to - from)}`).join(', ');
