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
  labels?: string[];
  fields?: Partial<Pick<PlannedTask, 'priority' | 'scope' | 'max_files'>>;
  /** Where it is written, for a refusal. */
  line?: number;
}

export interface ImportSource {
  /** Words to name the epic after. */
  name: string;
  goal: string;
  items: ImportedItem[];
  /** What a person should know, although it blocks nothing. */
  notes: string[];
}

export const isOpen = ({ status }: ImportedItem): boolean => status === 'open' || status === 'taken';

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
