import type { PlannedTask } from '../../domain/task/task.ts';

/** The form that every importer reads its tool's file into, before it is converted to a plan. */

export interface ImportedItem {
  id: string;
  title: string;
  /** Without one, the task needs a spec. */
  text: string;
  /** `taken` is open work that somebody has started. */
  status: 'open' | 'taken' | 'done' | 'dropped';
  needs: string[];
  /** What Fleet cannot represent, each as a clause. Any of them keeps the item, and all below it, from running. */
  holds: string[];
  /** It may be nested at any depth. */
  parent?: string;
  /** The only link to its parent is a task list in the parent's text, which anybody may write. */
  isLinkedByText?: boolean;
  /** It only stands for its children, so it is no work by itself. */
  isGroup?: boolean;
  /** It is optional, and `dropped` only because optional tasks were not asked for. */
  isSkipped?: boolean;
  /** Others have commented on it, which Fleet does not read. */
  hasComments?: boolean;
  labels?: string[];
  fields?: Partial<Pick<PlannedTask, 'priority' | 'scope' | 'max_files' | 'closes'>>;
}

export type PlanFormat =
  'Fleet' | 'Beads' | 'Taskmaster' | 'spec-kit' | 'GitHub' | 'Kiro' | 'OpenSpec' | 'Markdown' | 'Ralph';

export const fileOf = (format: PlanFormat): string => `${format === 'OpenSpec' ? 'an' : 'a'} ${format} file`;

/** A file that belongs with the tasks, such as their design. */
export interface PlanDocument {
  /** Its path from the folder of the tasks. */
  name: string;
  path: string;
  /** Unset if it is too long. */
  text?: string;
}

export interface ImportSource {
  /** Words to name the epic after. */
  name: string;
  goal: string;
  /** What the file says about all its tasks. */
  background?: string;
  documents?: PlanDocument[];
  items: ImportedItem[];
  /** What a person should know, although it blocks nothing. */
  notes: string[];
}

export const isOpen = ({ status }: ImportedItem): boolean => status === 'open' || status === 'taken';

const MOST_NAMED = 50;

/** One note for all the things of a kind, or none if there are none. */
export function noteOn(what: string, names: string[]): string[] {
  const more = names.length > MOST_NAMED ? ` and ${names.length - MOST_NAMED} more` : '';
  return names.length > 0 ? [`${what}: ${names.slice(0, MOST_NAMED).join(', ')}${more}.`] : [];
}

const MODES = ['manual', 'auto+', 'auto'] as const;

/** What the nearest label asks for, given an item and then its ancestors. */
export const labelledMode = (lineage: ImportedItem[]): PlannedTask['mode'] | undefined =>
  lineage.flatMap(({ labels = [] }) =>
    MODES.filter((mode) => labels.some((label) => label.toLowerCase() === `fleet:${mode}`)),
  )[0];

/** The parts that have text, as Markdown. The first needs no heading. */
export function sections(first: string | null | undefined, rest: Record<string, string | null | undefined>): string {
  const headed = Object.entries(rest).map(([heading, text]) => text?.trim() && `## ${heading}\n\n${text.trim()}`);
  return [first?.trim(), ...headed].filter(Boolean).join('\n\n');
}
