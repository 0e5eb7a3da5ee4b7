import { Root } from '../../../lib/root/root.ts';
import { Cluster } from './cluster.ts';

const cluster = new Cluster();
beforeAll(() => cluster.open());
afterAll(() => cluster.remove());

async function startedActivities({ name }, task) {
  const id = `${name}/${task}/1@${new Root(cluster.root).identity.id}`;
  const { pendingActivities = [] } = JSON.parse(await cluster.temporal('workflow', 'describe', '-w', id, '-o', 'json'));
  return pendingActivities.filter(({ state }) => state.endsWith('STARTED'));
}

test("a supervisor takes back its dead predecessor's activities before it is ready, and none of a runner's", async () => {
  const tasks = [{ id: 'held', does: 'await go; touch held.txt' }];
  const [local, remote] = [cluster.project({ tasks }), cluster.remoteProject({ tasks })];
  const [{ pid }] = await Promise.all([local.json('up'), cluster.runner(remote, 'one')]);
  await Promise.all([local, remote].map((project) => project.start().then(() => project.called('held'))));
  const heldBy = async (project, worker) =>
    (await startedActivities(project, 'held'))
      .filter(({ lastWorkerIdentity }) => lastWorkerIdentity.startsWith(worker))
      .map(({ activityType, attempt }) => [activityType.name, attempt])
      .sort();
  const onRunner = await heldBy(remote, 'one:');
  expect([await heldBy(local, `supervisor:${pid}`), onRunner]).toEqual([
    [['runAgentTurn', 1]],
    expect.arrayContaining([['runAgentTurn', 1]]),
  ]);

  await cluster.crash();
  await local.do('up');
  for (const project of [local, remote]) expect(await heldBy(project, `supervisor:${pid}`)).toEqual([]);
  expect(await heldBy(remote, 'one:')).toEqual(onRunner);

  await local.called('held', 2);
  for (const project of [local, remote]) {
    project.signal('go');
    expect((await project.wait()).task.held).toMatchObject({ state: 'done', failures: 0 });
  }
  expect([remote.calls('held'), await remote.events('attempt_stopped')]).toEqual([1, []]);
});
