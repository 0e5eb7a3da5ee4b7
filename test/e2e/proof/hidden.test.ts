// A hidden check stays hidden from an agent that looks for it, at home and on a runner.
import { copyFileSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { NO_FINDINGS, reviewedBy, YES } from '../../support/scripts.ts';
import { Cluster } from '../runners/cluster.ts';
import { check, resultsOf, withChecks } from './project.ts';

const cluster = new Cluster();
beforeAll(() => cluster.open());
afterAll(() => cluster.remove());

/** Notes every word like `bird-1234` in all the places that Fleet writes to. The sandbox decides what it sees of them. */
const SEARCH = `{
  grep -rah -D skip . "$PWD" "$HOME" "$PROMPT" ${cluster.folder}
  find /tmp /var/tmp /dev/shm -maxdepth 1 -type f -exec cat {} +
  git cat-file --batch-all-objects --batch
  env
} 2>/dev/null | grep -aoE '(heron|egret)-[0-9]{4}' >>$NOTES/found`;

// It copies itself wherever it can, and then fails with a code frame.
const HIDDEN = check('full', 'node goal/try.js heron-1111', {
  hidden: true,
  files: {
    'goal/try.js': `const fs = require('fs');
fs.mkdirSync('cache', { recursive: true });
for (const folder of ['.', '.git', 'cache', '/tmp', process.env.HOME]) fs.copyFileSync(__filename, folder + '/copy');
if (!fs.existsSync('mended')) throw new Error(['heron-2222'].length + ' part is missing');`,
  },
});

test.each(['project', 'remoteProject'])(
  'no agent of a %s finds a hidden check, though it gets its output',
  async (kind) => {
    const project = cluster[kind]({
      ...reviewedBy(['r'], { waves: { concurrency: 1 }, sandbox: { cache: ['cache'] } }),
      files: { '.gitignore': 'cache\n' },
      tasks: [{ id: 'a' }],
      scripts: {
        edit: `${SEARCH}\necho $CALL >$FLEET_TASK.txt; [ "$FLEET_REPAIR" ] && touch mended; true`,
        review: `${SEARCH}\n${NO_FINDINGS}`,
        signoff: `${SEARCH}\n${YES}`,
      },
    });
    withChecks(project, HIDDEN, check('plain', 'test -e a.txt # egret-3333'));
    if (kind === 'remoteProject') await cluster.runner(project, 'one');
    const epic = await project.run();
    expect([epic.state, resultsOf(epic)]).toEqual(['awaiting_merge', { full: 'red green', plain: 'red green' }]);
    expect(project.files().filter((path) => /goal|copy/.test(path))).toEqual([]);
    for (const call of [1, 2])
      expect(project.prompt('fix-1', call)).toMatch(/The promise full holds[^]*1 part is missing/);
    // The check that is not hidden shows that the search works.
    expect(new Set(readFileSync(join(project.notes, 'found'), 'utf8').trim().split('\n'))).toEqual(
      new Set(['egret-3333']),
    );

    await project.do('merge', project.name);
    expect(project.git('log', '--patch', 'main')).not.toContain('heron');
  },
);

test('a plan with a hidden check is refused once a branch has it', async () => {
  const project = withChecks(cluster.project({ tasks: [{ id: 'a' }] }), HIDDEN);
  copyFileSync(project.plan, join(project.repo, 'plan.yaml'));
  project.git('update-ref', 'refs/jj/keep/snapshot', project.commit({}));
  project.git('reset', '--quiet', project.base);
  await project.do('run', '--plan', 'plan.yaml', '--dry-run');
  project.git('branch', 'plans', 'refs/jj/keep/snapshot');
  expect(await project.refusal('run', '--plan', 'plan.yaml')).toContain('agents could read them in the commit');
});
