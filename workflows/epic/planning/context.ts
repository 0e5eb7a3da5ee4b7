import type { EpicPart } from '../epic.ts';

/** All of the epic that planning can see. */
export type PlanningContext = EpicPart<
  | 'root'
  | 'phase'
  | 'goal'
  | 'inventory'
  | 'framing'
  | 'rejected'
  | 'amendment'
  | 'defaults'
  | 'checks'
  | 'replans'
  | 'children'
  | 'suspectsEnvironment',
  'children' | 'mayStartWork' | 'until' | 'runToEnd' | 'mailbox'
>;
