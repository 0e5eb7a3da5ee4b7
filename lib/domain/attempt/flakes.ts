// Failures that went away when their gate ran again. Knowing one only earns a red gate a second run, never a pass.
import { oneLine } from '../../text/format.ts';
import { shortHash } from '../../text/short-hash.ts';
import type { Red } from '../policy.ts';
import { signatureOf } from './failure-signature.ts';

const NAME_CHARS = 200;

/** How runners name a failed test, in a line whose colours and indentation are gone. */
const FAILED_TEST_LINES = [
  /^● (?!Console$|Test suite failed to run$|Validation Warning:$)(.+)/, // jest
  /^FAIL (.+ > .+|.+(?= \[ .+ \]$))/, // vitest, also for a file that did not load
  /^not ok (?:\d+ )?(?:- )?(?!.* # TODO)(.+?)(?: # time=.*)?$/, // TAP
  /^✖ (.+) \([\d.]+ms\)$/, // node:test
  /^(?:FAILED|ERROR) (\S+\.py\b[^[]*?(?:\[.*?\])?)(?: - |$)/, // pytest
  /^--- FAIL: (\S+)/, // go test
  /^---- (.+) stdout ----$/, // cargo test
];

/** The tests that a red gate's output names as failed. That is only its ending, so there may be more. */
export function failedTests({ gate, reason }: Red): string[] {
  if (gate !== 'test') return [];
  const lines = reason.split('\n').map((line) => oneLine(line, NAME_CHARS));
  return [...new Set(lines.flatMap((line) => FAILED_TEST_LINES.flatMap((form) => form.exec(line)?.[1] ?? [])))];
}

/** Unlike a signature it keeps numbers, which tell the cases of one test apart. */
const testKeys = (red: Red): string[] => failedTests(red).map((name) => shortHash(`failed test ${name}`));

/** What is remembered of a flaky failure: each test that it names, and its whole output. */
export const flakeKeys = (red: Red): string[] => [...testKeys(red), signatureOf(red.reason)];

/** @param known The `flakeKeys` of earlier failures. */
export function isKnownFlake(known: string[], red: Red): boolean {
  const tests = testKeys(red);
  return known.includes(signatureOf(red.reason)) || (tests.length > 0 && tests.every((key) => known.includes(key)));
}
