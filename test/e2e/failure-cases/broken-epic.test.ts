import { rmSync } from 'node:fs';
import { eventually, useFleet } from '../../support/project.ts';

const fleet = useFleet();

test('an epic whose repository is gone keeps no later epic from being looked after', async () => {
  const [gone, later] = [1, 2].map(() => fleet.project({ tasks: [{ id: 'a' }] }));
  await gone.do('up');
  await gone.run();
  await later.run();
  rmSync(gone.repo, { recursive: true });
  later.git('merge', '--quiet', later.branch);
  await eventually('the merge to be noticed', async () => (await later.epic()).state === 'merged');
});
