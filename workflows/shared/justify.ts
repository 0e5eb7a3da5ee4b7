// No agent is the judge of its own claim that a test had to change, or that there was nothing to do.
import type { ScopeResult } from '../../activities/scope.ts';
import type { Flag } from '../../lib/domain/attempt/flags.ts';
import type { Allowance, PermissionRequest } from '../../lib/domain/attempt/permission.ts';
import type { Red } from '../../lib/domain/policy.ts';
import type { Claim, PromptInput } from '../../lib/domain/prompt-input.ts';
import { activities } from './activities.ts';
import type { Conversation } from './conversation.ts';

export interface Justification {
  kind: 'yes' | 'no' | 'unanswered';
  reason: string;
}

/** The first valid answer counts. Undefined if there is nobody to ask. */
export async function justify(
  judges: string[],
  converse: (judge: string) => Conversation,
  promptInput: PromptInput & { kind: 'justify' },
  commit: string,
): Promise<Justification | undefined> {
  const errors: string[] = [];
  for (const judge of judges) {
    const answer = await converse(judge).consult(promptInput, commit, (message) =>
      activities(`Read the judgement of ${judge}`).parseJudgement(message),
    );
    if (answer.ok) return { kind: answer.value.confirmed ? 'yes' : 'no', reason: `${judge}: ${answer.value.reason}` };
    errors.push(`${judge}: ${answer.error}`);
  }
  return errors.length > 0 ? { kind: 'unanswered', reason: errors.join('\n') } : undefined;
}

interface EarlierTestsCheck {
  base: string;
  allowed: Allowance | undefined;
  run(tree: string): Promise<Red | undefined>;
  justify(claim: Claim): Promise<Justification | undefined>;
}

export interface TestVerdict {
  flags: Omit<Flag, 'task'>[];
  red?: Red;
  permission?: PermissionRequest;
}

/** Runs the tests as they were on the new code. If they are red, somebody other than the author must agree to that. */
export async function checkEarlierTests(
  { earlierTests, flags }: ScopeResult,
  check: EarlierTestsCheck,
): Promise<TestVerdict> {
  const red = earlierTests && (await check.run(earlierTests.tree));
  if (!red) return { flags };
  const { paths } = earlierTests;
  const verdict = { flags: [...flags, { kind: 'expectation_changed' as const, paths, detail: red.reason }] };
  if (paths.every((path) => check.allowed?.paths.includes(path))) return verdict;

  const answer = await check.justify({ kind: 'tests', from: check.base, paths, output: red.reason });
  if (answer?.kind === 'no') {
    const reason = `test: the earlier tests are red, and the spec does not call for changing them. ${answer.reason}`;
    return { flags, red: { gate: 'test', reason: `${reason}\n${red.reason}` } };
  }
  const removed = flags.find(({ kind }) => kind === 'tests_removed');
  const doubt = answer
    ? answer.kind === 'unanswered' && `No reviewer could judge that. ${answer.reason}`
    : removed?.detail;
  if (!doubt) return verdict;
  const reason = `The earlier version of ${paths.slice(0, 20).join(', ')} is red on the new code.\n${doubt}`;
  return { flags, permission: { paths, reason, allowance: { paths, edits: [], files: 0 } } };
}
