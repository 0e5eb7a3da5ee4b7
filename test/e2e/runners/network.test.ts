// P4, P7 and P9 across machines.
import { eventually } from '../../support/project.ts';
import { runnersOf } from './cluster.ts';
import { Network } from './network.ts';

const network = new Network();
beforeAll(() => network.open());
afterAll(() => network.remove());
let survivor;

test('one runner is killed and the other cut off, and every task lands once at no charge', async () => {
  const project = network.remoteProject({
    tasks: [
      { id: 'killed', does: 'echo "call $CALL" | tee killed.txt' },
      // Its first agent finishes while its runner is cut off, and so has a commit to offer when that comes back.
      { id: 'late', does: 'echo "call $CALL" | tee late.txt; [ $CALL != 1 ] || { await late; touch $NOTES/done; }' },
      { id: 'last', needs: ['killed', 'late'], does: 'cat killed.txt late.txt >last.txt' },
    ],
    // The first gate on `killed` hangs, after its agent's commit has left the runner.
    gates: { test: 'if [ -e killed.txt ] && mkdir $NOTES/gated; then sleep 600; fi' },
    config: { runners: { lost_after: '8s' }, limits: { attempts: 1 } },
  });
  const [first] = await Promise.all([network.machine(project, 'first'), project.do('up')]);
  await project.start();

  // With one slot it takes one attempt, and the other says what it waits for.
  await eventually('an attempt to wait', async () => (await project.events('attempt_waiting')).length > 0);
  await eventually('the first attempt', () => project.calls('killed') + project.calls('late') > 0);
  expect(project.calls('killed') + project.calls('late')).toBe(1);
  const second = await network.machine(project, 'second');
  await Promise.all([project.noted('gated'), project.called('late')]);
  const [toKill, toCut] = first.output.includes('/killed/') ? [first, second] : [second, first];

  await toCut.cut();
  process.kill(toKill.pid, 'SIGKILL');
  project.signal('late');
  await project.noted('done');
  await eventually('both leases to end', async () => (await project.events('attempt_stopped')).length >= 2);
  await toCut.mend();
  survivor = toCut;

  const epic = await project.wait();
  expect(epic.state).toBe('awaiting_merge');
  expect(project.landed().toSorted()).toEqual(['killed', 'last', 'late']);
  expect(epic.tasks.map(({ failures }) => failures)).toEqual([0, 0, 0]);
  // The turn that had finished was not paid for again, and the one that finished too late did not count.
  expect(project.read('last.txt')).toBe('call 1\ncall 2');
  expect([project.calls('killed'), project.calls('late')]).toEqual([1, 2]);
  expect(new Set(await runnersOf(project, 'killed'))).toEqual(new Set(['first', 'second']));
  expect((await project.events('attempt_stopped'))[0].reason).toMatch(/^The runner (first|second) fell silent/);
});

test('a runner that is cut off for less than lost_after keeps its attempt', async () => {
  const project = network.remoteProject({ tasks: [{ id: 'kept', does: 'await go; touch kept.txt $NOTES/done' }] });
  await project.start();
  await project.called('kept');
  await survivor.cut();
  project.signal('go');
  await project.noted('done');
  await survivor.mend();

  expect((await project.wait()).state).toBe('awaiting_merge');
  expect([project.calls('kept'), await project.events('attempt_stopped')]).toEqual([1, []]);
});
