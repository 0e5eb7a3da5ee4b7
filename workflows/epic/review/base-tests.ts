// One task can loosen a test that still passes, and a later one can then break what it checked. Neither gets a flag of
// its own, so the tests as the base has them run on each head that is signed off or pushed.
import { flagsOf } from '../../../lib/domain/attempt/flags.ts';
import { flagRaised } from '../../../lib/domain/epic/transitions.ts';
import { literalScope } from '../../../lib/globs/scope.ts';
import { Memo } from '../../../lib/memo.ts';
import { activities } from '../../shared/activities.ts';
import type { ReviewContext } from './context.ts';

/** The epic gate and a push often ask about one head at the same time, and must not both raise its flag. */
const latest = new WeakMap<ReviewContext, Memo<void>>();

type Commits = Record<'base' | 'head', string>;

export function flagChangedExpectations(
  epic: ReviewContext,
  { base, head }: Commits = { base: epic.state.base.commit, head: epic.state.head.commit },
): Promise<void> {
  const runs = latest.get(epic) ?? new Memo<void>(1);
  latest.set(epic, runs);
  return runs.get(`${base} ${head} ${epic.state.settings}`, () => runBaseTests(epic, base, head));
}

async function runBaseTests(epic: ReviewContext, base: string, commit: string): Promise<void> {
  const { state } = epic;
  if (epic.graph.tasks.filter((task) => task.commit).length < 2) return;
  const flagged = (): string[] => flagsOf(state, epic.graph.tasks).flatMap(({ paths }) => paths);
  const named = flagged().map(literalScope);
  const limits = {
    may_touch: [...new Set([...named, ...epic.graph.tasks.flatMap((task) => task.may_touch)])],
    maxFiles: 0,
  };
  const job = epic.newJob('gates');
  const { earlierTests } = await activities('Look for edited tests').checkScope(job, { limits, base, commit });
  if (!earlierTests) return;

  const request = { step: { ...job, name: 'earlier_tests' }, commit, since: base };
  const { red } = await activities('Run the tests of the base').runEarlierTests(request, earlierTests.tree);
  const flag = red && {
    kind: 'expectation_changed' as const,
    task: null,
    paths: earlierTests.paths,
    detail: red.reason,
  };
  // A run on the head before this one may have ended meanwhile.
  if (flag?.paths.some((path) => !flagged().includes(path))) epic.apply(flagRaised, flag);
}
