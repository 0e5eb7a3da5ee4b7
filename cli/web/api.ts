// What the server sends to the page. Times are epoch milliseconds.
import type { AttemptRun } from '../../lib/client/status/attempts.ts';
import type { TaskCard } from '../../lib/client/status/cards.ts';
import type { EpicView } from '../../lib/client/status/epic-view.ts';
import type { EpicStateName, GatePurpose } from '../../lib/domain/events.ts';
import type { Message } from '../../lib/domain/messages.ts';

export type { TaskCard, Tone } from '../../lib/client/status/cards.ts';
export type { Action } from './actions.ts';

export interface EpicPage extends Omit<EpicView, 'tasks' | 'framing'> {
  tasks: TaskCard[];
  concurrency: number;
  closedAt: number | null;
  workflowUrl: string | null;
  timeline: TimelineView;
  /** The latest events, newest first. */
  events: { at: number; text: string }[];
}

export interface TimelineView {
  phases: { state: EpicStateName; from: number; to: number | null }[];
  runs: AttemptRun[];
  gates: { purpose: GatePurpose; red: boolean; from: number; to: number; text: string; task?: string }[];
  verdicts: { kind: 'landed' | 'conflict' | 'bisect' | 'flaky'; at: number; text: string; task?: string }[];
}

/** A task, or a spawned node. */
export interface NodePage {
  /** Null without one. */
  spec: string | null;
  scope: string[];
  runs: (AttemptRun & { workflowUrl: string | null })[];
  messages: Message[];
  /** Why it takes no messages, if it does not. */
  closed?: string;
  workflowUrl: string | null;
}

export interface Patch {
  text: string;
  cut: boolean;
}

export interface Failure {
  error: string;
  hint?: string;
}
