import { helperOf } from '../support/processes.ts';
import { useFleet } from '../support/project.ts';

const fleet = useFleet();

test('a supervisor that loses its helper process makes way for another, at no charge', async () => {
  const project = fleet.project({ tasks: [{ id: 'slow', does: 'await go; touch slow' }] });
  const running = project.run();
  await project.called('slow');
  const [first] = (await fleet.status()).supervisors;
  process.kill(helperOf(first.pid), 'SIGKILL');
  await project.called('slow', 2);
  project.signal('go');

  expect((await running).task.slow).toMatchObject({ state: 'done', failures: 0 });
  expect(project.landed()).toEqual(['slow']);
  expect((await fleet.status()).supervisors.map(({ pid }) => pid)).not.toContain(first.pid);
});
