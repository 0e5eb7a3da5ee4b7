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
  const [{ events }] = await fleet.temporal('workflow', 'show', '--workflow-id', execution.workflowId);
  const signals = events.flatMap((event) => event.workflowExecutionSignaledEventAttributes?.signalName ?? []);
  const activities = events.flatMap((event) => event.activityTaskScheduledEventAttributes?.activityType.name ?? []);
  expect(signals).toEqual(['pause', 'resume']);
  expect(activities).toEqual(['fetchCommit', 'runGate', 'publishBranch', 'checkBranchMoved', 'findNewBase']);
});
