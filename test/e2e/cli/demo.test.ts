import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { useFleet } from '../../support/project.ts';

const fleet = useFleet();

test('the demo goes from a goal to a merge, through a red gate, a conflict, a bisect and a task for a person', async () => {
  const { exitCode, all } = await fleet.exec(['demo'], { env: { ...fleet.env, TMPDIR: fleet.folder } });
  const [, repo] = /Its project is (.*)/.exec(all) ?? /cd (.*)/.exec(all);
  await fleet.exec(['down', '--root', join(dirname(repo), 'root')]);

  const shown = [
    /agents in this demo are scripted/,
    /the demo answers for you/,
    /the check total is red on the base[^]*the check total is green on the head/,
    /percent is red, and gets repair round 1/,
    /a conflict in CHANGELOG/,
    /bisect found it red/,
    /tax-rate is manual/,
    /rename changed what existing tests expect/,
    /Merged till into main/,
    /Temporal Web UI.*http:/,
  ];
  for (const part of shown) expect(all).toMatch(part);
  expect(exitCode).toBe(0);
  expect(execFileSync(process.execPath, ['--test', '--test-reporter=tap'], { cwd: repo, encoding: 'utf8' })).toContain(
    '# pass 9',
  );
});
