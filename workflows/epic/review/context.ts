import type { EpicPart } from '../epic.ts';

type GoalKeys = 'goal' | 'framing' | 'defaults' | 'checks';
type ReviewKeys = 'unreviewed' | 'signoff' | 'replies' | 'fixRounds' | 'flags';

/** All of the epic that review can see. */
export type ReviewContext = EpicPart<
  GoalKeys | ReviewKeys | 'root' | 'settings' | 'pause' | 'children' | 'queue' | 'wave' | 'drawn',
  'children' | 'mayStartWork'
>;
