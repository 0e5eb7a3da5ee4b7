import type { Tier } from './messages.ts';
import type { Stage } from './policy.ts';

export type EpicStateName =
  | 'framing'
  | 'awaiting_approval'
  | 'planning'
  | 'running'
  | 'paused'
  | 'waiting_on_human'
  | 'awaiting_merge'
  | 'merged'
  | 'cancelled'
  | 'failed';

export type NodeStateName = 'queued' | 'running' | 'idle' | 'waiting_on_human' | 'done' | 'failed';

/** One stretch of an attempt, in epoch milliseconds. */
export interface Span {
  stage: Stage;
  from: number;
  to: number;
}

/** Why the wave gate ran on a commit. */
export type GatePurpose = 'base' | 'wave' | 'head' | 'bisect' | 'adopt' | 'sync' | 'merge' | 'cold' | 'revert';

/** `agent` is the person's own coding agent. */
export type Answerer = 'person' | 'agent' | 'default';

interface AboutAttempt {
  task: string;
  attempt: number;
}

/** Everything that can happen. The journal, the terminal and `fleet events --json` all carry this union. */
export type FleetEvent =
  | { type: 'epic_state'; state: EpicStateName; reason: string }
  | { type: 'framing_rejected'; note: string }
  | { type: 'amendment'; stage: 'asked' | 'approved' | 'withdrawn'; text: string }
  | { type: 'tasks_planned'; tasks: number }
  | { type: 'task_changed'; task: string; change: string; by: 'person' | 'architect' | 'review' | 'fleet' }
  /** `on` has the tasks that it starts on top of, and that have not landed yet. */
  | ({ type: 'task_dispatched'; agent: string; on?: string[] } & AboutAttempt)
  | ({ type: 'attempt_waiting'; reason: string } & AboutAttempt)
  | ({ type: 'attempt_repair'; round: number; gate: Stage; reason: string } & AboutAttempt)
  | ({ type: 'attempt_passed'; spans: Span[] } & AboutAttempt)
  | ({ type: 'attempt_failed'; gate: Stage; reason: string; signature: string; spans: Span[] } & AboutAttempt)
  | ({ type: 'attempt_stopped'; reason: string; spans: Span[] } & AboutAttempt)
  | { type: 'agent_fallback'; agent: string; fallback: string; reason: string; task?: string }
  | { type: 'permission_needed'; task: string; paths: string[]; reason: string }
  | { type: 'permission_decided'; task: string; allowed: boolean; note?: string }
  | { type: 'task_unchanged'; task: string; reason: string }
  | { type: 'task_escalated'; task: string; reason: string }
  | { type: 'wave_started'; wave: number; tasks: string[] }
  | { type: 'wave_ended'; wave: number }
  | { type: 'gate_ran'; purpose: GatePurpose; commit: string; red?: Stage; ms: number; log: string; task?: string }
  | { type: 'check_ran'; check: string; commit: string; on: 'base' | 'head'; result: 'red' | 'green'; log: string }
  | { type: 'check_changed'; check: string; change: 'added' | 'edited' | 'dropped' }
  | { type: 'gate_flaky'; gate: Stage; commit: string; reason: string; tests?: string[] }
  | { type: 'reconcile_demotion'; task: string; trigger: 'conflict' | 'bisect'; paths: string[]; reason: string }
  | { type: 'task_landed'; task: string; commit: string; wave: number }
  | { type: 'task_reverted'; task: string; commit: string }
  | { type: 'branch_adopted'; commit: string }
  | { type: 'base_synced'; base: string; commit: string }
  | { type: 'sync_failed'; commit: string; reason: string; next: string }
  | { type: 'push_adopted'; pushed: string; commit: string }
  | { type: 'pull_request_opened'; url: string }
  | { type: 'pull_request_pushed'; url: string; commit: string }
  | { type: 'pull_request_feedback'; about: string; task: string }
  | { type: 'pull_request_replied'; about: string; task: string }
  | { type: 'pull_request_waits'; reason: string; next: string }
  | { type: 'review_finished'; tasks: string[]; found: number; confirmed: string[]; errors: string[] }
  | { type: 'replanned'; task: string; actions: number; error?: string }
  | { type: 'lesson_proposed'; signature: string; text: string }
  | { type: 'verified'; agent: string; commit: string; found: number; confirmed: number; summary: string }
  | { type: 'signoff'; reviewer: string; commit: string; approve: boolean; reason: string }
  | { type: 'fix_round'; round: number; tasks: string[] }
  | { type: 'node_state'; node: string; state: NodeStateName; reason: string }
  | { type: 'message_delivered'; node: string; message: string; tier: Tier }
  | { type: 'message_undeliverable'; node: string; message: string }
  | { type: 'ask_opened'; node: string; token: string; question: string; default: string | null }
  | { type: 'ask_answered'; node: string; token: string; question: string; answer: string; by: Answerer }
  | { type: 'store_deferred'; since: string; ms: number };

export type Recorded<E extends FleetEvent = FleetEvent> = E & { seq: number; at: string };
