// One task can loosen a test that still passes, and a later one can then break what it checked. Neither gets a flag of
// its own, so the tests as the base has them run once on the finished branch.
import { flagsOf } from '../../../lib/domain/attempt/flags.ts';
import { flagRaised } from '../../../lib/domain/epic/transitions.ts';
import { literalScope } from '../../../lib/globs/scope.ts';
import { activities } from '../../shared/activities.ts';
import type { ReviewContext } from './context.ts';

export async function flagChangedExpectations(epic: ReviewContext): Promise<void> {
  const { state } = epic;
  if (epic.graph.tasks.filter((task) => task.commit).length < 2) return;
  const named = flagsOf(state, epic.graph.tasks).flatMap(({ paths }) => paths.map(literalScope));
  const limits = {
    may_touch: [...new Set([...named, ...epic.graph.tasks.flatMap((task) => task.may_touch)])],
    maxFiles: 0,
  };
  const job = epic.newJob('gates');
  const [base, commit] = [state.base.commit, state.head.commit];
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
  if (flag) epic.apply(flagRaised, flag);
}
