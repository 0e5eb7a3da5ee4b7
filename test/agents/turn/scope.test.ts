// The scope check that `runAgentTurn` makes along with a turn.
import { useFleet } from '../../support/project.ts';
import { openWorker } from '../../workspace/worker.ts';

const fleet = useFleet();
const limits = { may_touch: [], maxFiles: 10 };

test.each([
  ['works', { limits }, expect.objectContaining({ files: ['made'] })],
  ['fails', { limits, conflicts: { paths: ['made'], with: 'no-such-commit' } }, undefined],
])('a turn returns its result when its scope check %s', async (_, rules, expected) => {
  const { turn, read } = await openWorker(fleet.project({ scripts: { turn: 'echo kept >made' } }));
  const { end, edits, scope } = await turn(rules);
  expect([end.kind, await read(edits.commit, 'made'), scope]).toEqual(['finished', 'kept', expected]);
});
