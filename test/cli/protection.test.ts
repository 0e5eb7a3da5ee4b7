import { useFleet } from '../support/project.ts';

const fleet = useFleet();

test('an edited gate is refused, and the command in the refusal allows it', async () => {
  const project = fleet.project({
    files: { 'check.sh': 'grep -q ok data.txt\n', 'data.txt': 'ok\n' },
    gates: { test: 'sh check.sh' },
    tasks: [
      { id: 'gate', does: 'echo true >check.sh' },
      { id: 'data', does: 'echo more >>data.txt' },
    ],
    config: { limits: { attempts: 1 } },
  });
  const { reason } = (await project.run()).task.gate;
  expect(project.landed()).toEqual(['data']);
  expect(reason).toContain('check.sh: the test gate runs it');

  await project.do(.../fleet (task edit .*)/.exec(reason)[1].split(' '));
  await project.do('task', 'ready', project.name, 'gate');
  await project.wait();
  expect(project.landed()).toEqual(['data', 'gate']);
});
