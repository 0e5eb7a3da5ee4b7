import { distance } from 'fastest-levenshtein';
import { oneLine } from './format.ts';

const MAX_LISTED = 15;

/** What other tools call a thing, and what it is called here. */
const SYNONYMS = new Map(
  Object.entries({
    needs: ['dependson', 'dependencies', 'depends', 'deps', 'after', 'requires', 'blockedby'],
    spec: ['description', 'details', 'prompt', 'body'],
    scope: ['files', 'paths'],
    state: ['status'],
    id: ['name'],
    goal: ['description'],
    setup: ['install'],
    ready: ['todo', 'open', 'pending'],
  }),
);

/** A person's text inside a message: short, on one line, and with odd spaces made visible. */
export function quoted(text: string): string {
  const visible = text.slice(0, 200).replace(/[\u00a0\u200b\ufeff]/g, (space) => `<U+${hexOf(space)}>`);
  return `"${oneLine(visible, 60)}"`;
}

/** The end of a message about a word that is not among the valid ones. */
export function suggestion(word: string, valid: readonly string[]): string {
  const match = nearest(bare(word.slice(0, 100)), valid);
  if (match !== undefined) return `did you mean "${match}"?`;
  return `expected one of ${valid.slice(0, MAX_LISTED).join(', ')}${valid.length > MAX_LISTED ? ', …' : ''}`;
}

function nearest(word: string, valid: readonly string[]): string | undefined {
  let best = valid.find((candidate) => SYNONYMS.get(candidate)?.includes(word));
  let bestDistance = best === undefined ? Math.max(3, word.length / 2) : 0;
  for (const candidate of valid) {
    const edits = distance(word, bare(candidate));
    if (edits < bestDistance && edits < word.length) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

function bare(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, '');
}

function hexOf(character: string): string {
  return character.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
}
