// What an operator reads in Temporal.
import { useFleet } from '../../support/project.ts';

const fleet = useFleet();

test("an epic's history has a Signal for each command, and no activity but its own work", async () => {
  const project = fleet.project({ tasks: [{ id: 'a', does: 'await go; touch a' }] });
  await project.start();
  await project.called('a');
  await project.do('pause', project.name);
  await project.do('resume', project.name);
  project.signal('go');
  await project.wait();

  const [{ execution }] = await fleet.temporal('workflow', 'list', '--query', "WorkflowType = 'epic'");
  const history = async (id) => (await fleet.temporal('workflow', 'show', '--workflow-id', id))[0].events;
  const activitiesIn = (events) =>
    events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
  const events = await history(execution.workflowId);
  const signals = events.flatMap((event) => event.workflowExecutionSignaledEventAttributes?.signalName ?? []);
  expect(signals).toEqual(['pause', 'resume']);
  expect(activitiesIn(events)).toEqual(['fetchCommit', 'runGate', 'publishBranch', 'checkBranchMoved', 'findNewBase']);
  const [attempt] = events.flatMap((event) => event.startChildWorkflowExecutionInitiatedEventAttributes ?? []);
  expect(activitiesIn(await history(attempt.workflowId))).toEqual(['runAgentTurn', 'runGate']);
});
