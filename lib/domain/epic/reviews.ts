// What architects and reviewers answer, once it has been checked.
import type { BlobId } from '../ids.ts';
import type { TaskDraft } from '../task/task.ts';

/** A choice that the goal left open. */
export interface Decision {
  question: string;
  choice: string;
  alternatives: string[];
}

export interface Framing {
  decisions?: Decision[];
  summary: string;
  scope: string;
  risks: string[];
  approach: string;
  /** Approving the framing approves these too: no task of the model's plan may ask for more. */
  may_touch: string[];
  max_files?: number;
}

export interface Finding {
  title: string;
  file: string;
  /** The finding, worded as the spec of the task that would fix it. */
  spec: BlobId;
  /** The landed task whose spec it cites. */
  task?: string;
  /** A check script that is red while the fault exists. */
  repro?: BlobId;
}

/** An answer to `review` or `verify`. */
export interface Findings {
  findings: Finding[];
  /** What the verifier tried. */
  summary: string;
}

/** An answer to `confirm` or `justify`. */
export interface Judgement {
  confirmed: boolean;
  reason: string;
}

export interface Vote {
  reviewer: string;
  approve: boolean;
  reason: string;
  /** A no, worded as the spec of the task that would answer it. An error or silence has none. */
  spec?: BlobId;
  /** The title of that task. */
  title?: string;
  /** That task's check, and its id if it is one of the epic's. */
  check?: BlobId;
  fixes?: string;
  /** For the verifier, the job folder that holds its screenshots and logs. */
  evidence?: string;
}

export type ReplanAction =
  | {
      action: 'respec';
      task: string;
      spec: BlobId;
      excerpt: string;
      scope?: string[];
      needs?: string[];
      /** Null removes it. */
      check?: BlobId | null;
    }
  | { action: 'split'; task: string; into: TaskDraft[] }
  | { action: 'add'; tasks: TaskDraft[] };

export interface Replan {
  actions: ReplanAction[];
  /** What only a person can do for the failed task. */
  needsPerson?: string;
  /** Advice for later agents. */
  lesson?: string;
}

/** A model's answer, or what to tell the model about it. */
export type Parsed<T> = { ok: true; value: T } | { ok: false; error: string };

export const MAX_GENERATIONS = 2;
/** In one answer. Every one of them is judged. */
export const MAX_FINDINGS = 20;
export const MAX_REPLANS = 2;
/** Before one framing. */
export const MAX_QUESTIONS = 3;

export interface Raised {
  finding: Finding;
  by: string[];
}

/** Folds findings that name one file in mostly the same words. Those that most reviewers raised come first. */
export function mergeFindings(reports: { reviewer: string; findings: Finding[] }[]): Raised[] {
  const merged: Raised[] = [];
  for (const { reviewer, findings } of reports) {
    for (const finding of findings) {
      const twin = merged.find((raised) => isSameFinding(raised.finding, finding));
      if (!twin) merged.push({ finding, by: [reviewer] });
      else {
        if (finding.repro && !twin.finding.repro) twin.finding = { ...twin.finding, repro: finding.repro };
        if (!twin.by.includes(reviewer)) twin.by.push(reviewer);
      }
    }
  }
  return merged.sort((a, b) => b.by.length - a.by.length);
}

function isSameFinding(a: Finding, b: Finding): boolean {
  const words = ({ title }: Finding): Set<string> => new Set(title.toLowerCase().match(/[\p{L}\p{N}_]+/gu));
  const [ours, theirs] = [words(a), words(b)];
  const shared = [...ours].filter((word) => theirs.has(word)).length;
  return a.file === b.file && shared >= 0.7 * new Set([...ours, ...theirs]).size;
}

/** Those who judge a finding: all but the reviewer whose wording it has, or that same one if it is alone. */
export function judgesOf({ by }: Raised, reviewers: string[]): string[] {
  return reviewers.length > 1 ? reviewers.filter((reviewer) => reviewer !== by[0]) : reviewers;
}

/** A majority of all reviewers. The finder counts as one, unless it is alone and so has just judged itself. */
export function isConfirmed(yeses: number, reviewers: string[]): boolean {
  return (reviewers.length > 1 ? yeses + 1 : yeses) * 2 > reviewers.length;
}
