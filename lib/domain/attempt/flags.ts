// Changes that are often right and must never pass unseen. They land, and a person accepts them at the merge.

export type FlagKind = 'ci' | 'tests_removed' | 'expectation_changed' | 'spec_rewritten';

export interface Flag {
  kind: FlagKind;
  /** Null for the agent of `fleet sync`, and for what only the tasks together have changed. */
  task: string | null;
  paths: string[];
  detail: string;
}

interface Flagged {
  flags?: Flag[];
}

/** All of an epic's flags. A task gets those of its change when that lands. */
export function flagsOf(epic: Flagged, tasks: Flagged[]): Flag[] {
  return [...tasks, epic].flatMap(({ flags = [] }) => flags);
}
