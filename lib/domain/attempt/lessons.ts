// What Fleet proposes to tell later agents, once two attempts have met the same red.
import { oneLine } from '../../text/format.ts';
import type { Red, Stage } from '../policy.ts';

const ADVICE: Record<Stage, string> = {
  agent: 'Work in small steps, and run only the tests that your change touches until it is nearly done.',
  scope: 'Look at `git status` before you stop: it should list your change, and nothing else.',
  setup: 'Check the name and version of a dependency before you add it to the manifest.',
  build: 'Run the build before you stop, and mend the callers of whatever you changed.',
  lint: 'Run the lint check on the files that you changed before you stop.',
  test: 'Run the whole test suite before you stop, not only the tests that you wrote.',
  check: 'Try what the spec asks for as its user would, before you stop.',
};

/** The gate's advice, with the one line of its output that says most. */
export function lessonFor({ gate, reason }: Red): string {
  const [headline = '', ...output] = reason.split('\n').filter((line) => /\p{L}/u.test(line));
  const symptom = output.find((line) => /error|fail|expected|cannot/i.test(line)) ?? output.at(-1) ?? headline;
  return `${ADVICE[gate]} Watch for: ${oneLine(symptom, 120)}`;
}
