import { eventually, useFleet } from '../../support/project.ts';

const fleet = useFleet();

async function terminate(project) {
  const query = `FleetEpic = '${project.name}' AND WorkflowType = 'epic' AND ExecutionStatus = 'Running'`;
  const [run] = await eventually('its workflow', async () => {
    const runs = await fleet.temporal('workflow', 'list', '--query', query);
    return runs.length > 0 && runs;
  });
  await fleet.temporal('workflow', 'terminate', '--workflow-id', run.execution.workflowId);
  await eventually('Fleet to notice', async () => (await project.epic()).state === 'failed');
}

test.each([
  ['fleet resume', (project) => project.do('resume', project.name)],
  ['the same plan', (project) => project.start()],
])('an epic whose workflow was terminated goes on from its last state with %s', async (_, goOn) => {
  const project = fleet.project({ tasks: [{ id: 'a' }, { id: 'b', needs: ['a'], does: 'await b; touch b' }] });
  await project.start();
  await project.called('b');
  await eventually('a to be done', async () => (await project.epic()).task.a.state === 'done');
  await terminate(project);
  expect(await project.epic()).toMatchObject({ next: `fleet resume ${project.name}`, task: { b: { state: 'ready' } } });
  expect(await project.do('gc')).toContain(`Kept ${project.name}`);

  project.signal('b');
  await goOn(project);
  const { state, task } = await project.wait();
  expect([state, project.landed(), project.calls('a'), task.b.failures]).toEqual(['awaiting_merge', ['a', 'b'], 1, 0]);
});
