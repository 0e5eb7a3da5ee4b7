import { distance } from 'fastest-levenshtein';
import { codePointOf, oneLine } from './format.ts';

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
  const visible = text.slice(0, 200).replace(/[\u00a0\u200b\ufeff]/g, codePointOf);
  return `"${oneLine(visible, 60)}"`;
}

/** The end of a message about a word that is not among the valid ones. */
export function suggestion(word: string, valid: readonly string[]): string {
  const match = nearest(normalize(word.slice(0, 100)), valid);
  if (match !== undefined) return `did you mean "${match}"?`;
  return `expected one of ${valid.slice(0, MAX_LISTED).join(', ')}${valid.length > MAX_LISTED ? ', …' : ''}`;
}

function nearest(word: string, valid: readonly string[]): string | undefined {
  let best = valid.find((candidate) => SYNONYMS.get(candidate)?.includes(word));
  let bestDistance = best === undefined ? Math.max(3, word.length / 2) : 0;
  for (const candidate of valid) {
    const edits = distance(word, normalize(candidate));
    if (edits < bestDistance && edits < word.length) [best, bestDistance] = [candidate, edits];
  }
  return best;
}

function normalize(word: string): string {
  return word.toLowerCase().replace(/[\s_-]/g, '');
}
