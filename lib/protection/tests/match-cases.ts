import { groupBy } from '../../group-by.ts';
import type { TestCase } from './test-cases.ts';

/** How much of a test's body a test of another name must hold to be the same test. */
const SAME_SHARE = 0.7;
/** Each lost test is compared with each new one. Beyond this, one that was both renamed and edited counts as deleted. */
const MAX_COMPARISONS = 250_000;

/**
 * Pairs each earlier test with what it has become, if anything. The strictest keys are tried first, and each later
 * test is used once.
 * @param movedTo Where a file is now.
 */
export function matchCases(
  before: TestCase[],
  after: TestCase[],
  movedTo: (path: string) => string,
): Map<TestCase, TestCase> {
  const matched = new Map<TestCase, TestCase>();
  const unmatched = new Set(after);
  const pair = (earlier: TestCase, later: TestCase | undefined): void => {
    if (later && unmatched.delete(later)) matched.set(earlier, later);
  };
  const lost = (): TestCase[] => before.filter((each) => !matched.has(each));

  const keys: ((test: TestCase, path: string) => unknown[])[] = [
    ({ fullName, words }, path) => [path, fullName, words],
    ({ fullName }, path) => [path, fullName],
    ({ name, words }) => [name, words],
    ({ name }, path) => [path, name],
    ({ words }) => [words],
    ({ name, path }) => [name || path],
  ];
  for (const keyOf of keys) {
    const candidates = groupBy(unmatched, (test) => [JSON.stringify(keyOf(test, test.path))]);
    for (const test of lost()) pair(test, candidates.get(JSON.stringify(keyOf(test, movedTo(test.path))))?.shift());
  }

  if (lost().length * unmatched.size > MAX_COMPARISONS) return matched;
  const phrases = new Map([...unmatched].map((test) => [test, new Set(phrasesOf(test))]));
  for (const test of lost()) {
    const own = phrasesOf(test);
    const shares = [...unmatched].map((other) => ({
      other,
      share: own.filter((phrase) => phrases.get(other)?.has(phrase)).length / own.length,
    }));
    pair(test, shares.filter(({ share }) => share >= SAME_SHARE).sort((a, b) => b.share - a.share)[0]?.other);
  }
  return matched;
}

/** Pairs of neighbouring words, since any two tests of one file have most single words in common. */
const phrasesOf = ({ words }: TestCase): string[] => words.slice(1).map((word, index) => `${words[index]} ${word}`);
