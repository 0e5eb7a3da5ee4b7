// What came of each thing that the user did. An entry stays until they dismiss it.
import type { PageAction } from '../requests.ts';
import { readStored, store, useStored } from './stored.ts';

export interface ActionOutcome {
  /** Also names the request, so that sending it again has no second effect. */
  id: string;
  at: number;
  /** What was asked for, such as "Approve: billing". */
  about: string;
  /** A request is `unknown` from before it is sent, so that a reload in between claims nothing. */
  state: 'done' | 'deferred' | 'refused' | 'unknown' | 'unsent';
  detail?: string;
  /** What the user had typed. */
  text?: string;
  /** Kept for as long as it may have to be sent again. */
  action?: PageAction;
}

const KEY = 'outcomes';

/** Newest first. */
export const readOutcomes = (): ActionOutcome[] => readStored<ActionOutcome[]>(KEY) ?? [];
export const useOutcomes = (): ActionOutcome[] => useStored<ActionOutcome[]>(KEY) ?? [];

export const recordOutcome = (outcome: ActionOutcome): void =>
  store(KEY, [outcome, ...readOutcomes().filter(({ id }) => id !== outcome.id)]);

export const dismissOutcomes = (ids: string[]): void =>
  store(
    KEY,
    readOutcomes().filter(({ id }) => !ids.includes(id)),
  );

/** The epic, task or node that an action is for. */
export function subjectOf(action: PageAction): string {
  const { node, epic, task } = action as Partial<Record<string, string>>;
  return node ?? [epic, task].filter(Boolean).join('/');
}

export function textOf(action: PageAction): string | undefined {
  const { text, note, goal, fields } = action as Partial<Record<string, string>> & { fields?: { spec?: string } };
  return text ?? note ?? goal ?? fields?.spec;
}
