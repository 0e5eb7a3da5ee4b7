/** An agent sees only its own task's spec, and a child's often makes no sense without its parents' text. */
import { oneLine } from '../../text/format.ts';
import { LIMITS } from '../limits.ts';
import type { FlattenedItem } from './hierarchy.ts';
import { isOpen, labelledMode, type ImportedItem } from './source.ts';

export const TITLE_LENGTH = 200;
/** The rest is for the plan's other fields and its indentation. */
const PLAN_BYTES = LIMITS.planBytes * 0.75;
/** The rest is for headings and the reason for a hold. */
const SPEC_BYTES = LIMITS.specBytes - 32 * 1024;
const LEAST_BYTES = 4096;

/** The sections to add to each task's spec, and notes on what they lack. */
export function contextsOf(items: FlattenedItem[]): { contexts: Map<FlattenedItem, string[]>; notes: string[] } {
  const tasks = items
    .filter((item) => isOpen(item) && !item.isFeature && item.text !== '')
    .map((item) => ({ item, parents: trustedAncestors(item) }));
  const copied = tasks.flatMap(({ parents }) => parents);
  const sizes = new Map([...new Set([...items, ...copied])].map((item) => [item, Buffer.byteLength(item.text)]));
  const sizeOf = (item: ImportedItem): number => sizes.get(item) ?? 0;
  const total = (some: ImportedItem[], most: number): number =>
    some.reduce((sum, item) => sum + Math.min(sizeOf(item), most), 0);
  // A parent's text is in the plan once for each child.
  const spare = PLAN_BYTES - total(items, Infinity);
  let share = LIMITS.specBytes;
  while (share > LEAST_BYTES && total(copied, share) > spare) share /= 2;

  const contexts = new Map<FlattenedItem, string[]>();
  const notes = new Set<string>();
  for (const { item, parents } of tasks) {
    for (const { id } of item.ancestors.filter((ancestor) => !parents.includes(ancestor)))
      notes.add(
        `The text of ${id} is left out of the spec of ${item.id}: only a task list links them, and ${id} has no fleet:auto label.`,
      );
    let room = Math.max(0, SPEC_BYTES - sizeOf(item));
    const sections = parents.map((parent) => {
      const kept = Math.min(sizeOf(parent), share, room);
      const isCut = kept < sizeOf(parent);
      room -= kept;
      if (isCut)
        notes.add(
          `The text of ${parent.id} is cut short in its children's specs, to fit the size limit of a ${kept === share ? 'plan' : 'spec'}.`,
        );
      const shown = isCut ? `${firstBytes(parent.text, kept)}… (the rest was cut at import)` : parent.text;
      return `## For context: this is one part of "${oneLine(parent.title, TITLE_LENGTH)}"\n\n${shown}`.trim();
    });
    contexts.set(item, sections);
  }
  return { contexts, notes: [...notes] };
}

/** A `fleet:auto` label marks an issue and those below it as trusted, but not an issue that merely lists it. */
function trustedAncestors(item: FlattenedItem): ImportedItem[] {
  const lineage = [item, ...item.ancestors];
  const isLabelledAuto = (level: number): boolean => (labelledMode(lineage.slice(level)) ?? 'manual') !== 'manual';
  if (!isLabelledAuto(0)) return item.ancestors;
  const isTrusted = (level: number): boolean =>
    isLabelledAuto(level) || (!lineage[level - 1]?.isLinkedByText && isTrusted(level - 1));
  return item.ancestors.filter((_, index) => isTrusted(index + 1));
}

const firstBytes = (text: string, bytes: number): string =>
  text.slice(0, new TextEncoder().encodeInto(text, new Uint8Array(bytes)).read);
