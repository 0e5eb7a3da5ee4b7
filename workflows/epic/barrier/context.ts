import type { EpicPart } from '../epic.ts';

type QueueKeys = 'queue' | 'atBarrier' | 'requests' | 'wave' | 'drawn' | 'maxWaves' | 'publishing';
type SpeculationKeys = 'earlyStarts' | 'expected' | 'hasRedWave' | 'redRate' | 'busyCores';
type SyncKeys = 'pendingSync' | 'unmergeable';
type GateKeys = 'settings' | 'green' | 'coldGreen' | 'suiteMs' | 'redBase' | 'checks';
type StopKeys = 'pause' | 'ending' | 'suspectsEnvironment';

/** All of the epic that the barrier can see. The goal is for the agent that resolves a merge of the base. */
export type BarrierContext = EpicPart<
  QueueKeys | SpeculationKeys | SyncKeys | GateKeys | StopKeys | 'goal' | 'framing' | 'defaults',
  | 'inbox'
  | 'mailbox'
  | 'nodeOf'
  | 'underWay'
  | 'claimable'
  | 'mayStartWork'
  | 'isLong'
  | 'unlucky'
  | 'copies'
  | 'background'
>;
