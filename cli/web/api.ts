// What the server sends to the page. Times are epoch milliseconds.
import type { AttemptRun } from '../../lib/client/status/attempts.ts';
import type { TaskCard } from '../../lib/client/status/cards.ts';
import type { EpicView } from '../../lib/client/status/epic-view.ts';
import type { EpicStateName, GatePurpose } from '../../lib/domain/events.ts';
import type { ListChanges } from './versioned-list.ts';

export type { LaneName, TaskCard, Tone } from '../../lib/client/status/cards.ts';
export type { Action } from './actions.ts';

export interface EpicPage extends Omit<EpicView, 'tasks' | 'framing'> {
  tasks: TaskCard[];
  amendmentDigest: string;
  isSupervised: boolean;
  closedAt: number | null;
  workflowUrl: string | null;
  timeline: TimelineView;
}

export interface TimelineView {
  phases: { state: EpicStateName; from: number; to: number | null }[];
  runs: Pick<AttemptRun, 'task' | 'attempt' | 'slot' | 'from' | 'to' | 'spans' | 'outcome' | 'reason'>[];
  gates: { purpose: GatePurpose; red: boolean; row: number; from: number; to: number; text: string; task?: string }[];
  verdicts: { kind: 'landed' | 'conflict' | 'bisect' | 'flaky'; at: number; text: string; task?: string }[];
}

/** The parts of an epic's page that grow with its tasks. */
export type EpicLists = Pick<EpicPage, 'tasks'> & Omit<TimelineView, 'phases'>;

/** An epic's page, with only those items of its lists that are newer than the version that was asked about. */
export type EpicUpdate = { [K in keyof EpicLists]: ListChanges<EpicLists[K][number]> } & {
  version: number;
  head: Omit<EpicPage, 'tasks' | 'timeline'> & Pick<TimelineView, 'phases'>;
};

export interface EventPage {
  total: number;
  /** How many are older than these. */
  skipped: number;
  /** Oldest first. */
  events: { at: number; text: string }[];
}

/** What the epic was asked to do, without what an amendment only proposes. */
export interface GoalPage extends Pick<EpicView, 'checks'> {
  goal: string;
  sections: { title: string; text: string }[];
  budget: string;
}

export interface Failure {
  error: string;
  hint?: string;
}
