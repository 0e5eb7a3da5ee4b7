// Reading an epic's change on the page, and merging or pushing it.
import { spawnSync } from 'node:child_process';
import { startForge } from '../../support/forges/server.ts';
import { eventually, useFleet } from '../../support/project.ts';
import { button, expectAccessible, launchChromium, outcome, post, serve, visit } from './browser.ts';

const CI = '.github/workflows/ci.yml';
const CHANGES_CI = `mkdir -p .github/workflows; echo 'on: push' >${CI}`;

const fleet = useFleet();
let browser, ui, forge, page, faults;
beforeAll(async () => {
  forge = await startForge('github');
  Object.assign(fleet.env, forge.env);
  [browser, ui] = await Promise.all([launchChromium(), serve(fleet)]);
});
afterAll(() => Promise.all([browser?.close(), ui?.stop(), forge?.stop()]));
afterEach(() => expect(faults).toEqual([]));

async function review({ name }, more = '') {
  await page?.close();
  ({ page, faults } = await visit(browser, `${ui.url}&epic=${name}&view=review${more}`));
}

const file = (path) => page.getByRole('group', { name: path, exact: true });
const decision = () => page.getByRole('region', { name: 'Decision' });
const tick = (name) => decision().getByRole('checkbox', { name }).check();

async function decide(verb) {
  await button(decision(), `${verb}…`).click();
  await button(page.getByRole('dialog'), verb).click();
}

async function read(reader, { name }) {
  const headers = { authorization: `Bearer ${ui.token}` };
  return (await fetch(`${ui.origin}/api/${reader}?id=${name}`, { headers })).json();
}

const reviewedOf = async (project) => (await read('review', project)).reviewed;

describe('a finished epic', () => {
  const project = fleet.project({
    files: { 'price.js': 'const rate = 19;\nexport const net = (sum) => sum;\n', 'old.txt': 'kept\n' },
    tasks: [
      {
        id: 'tax',
        does: "sed -i 's/=> sum/=> sum * rate/' price.js; mv old.txt 'new name.txt'; printf '\\0' >logo.png",
      },
      {
        id: 'ci',
        does: `${CHANGES_CI}; seq 100001 112000 >table.txt; { env; cat /proc/*/cmdline; } >$NOTES/seen; true`,
      },
    ],
    scripts: { 'fix-1': "sed -i 's/19/0.19/' price.js" },
    gates: { test: '[ ! -e moved.txt ] || until [ -e $NOTES/gate.signal ]; do sleep 0.05; done' },
  });
  const { name } = project;
  let first;

  test('shows its whole diff beside its flags and evidence', async () => {
    await project.run();
    first = await reviewedOf(project);
    await review(project);
    expect(await file('price.js').locator('.added').innerText()).toBe('+export const net = (sum) => sum * rate;');
    expect(await file('new name.txt').innerText()).toContain('old.txt → new name.txt');
    expect(await file('logo.png').innerText()).toContain('binary');
    expect(await page.getByRole('region', { name: 'Evidence' }).innerText()).toMatch(
      /green\s+test[^]*no model reviewed/,
    );
    await expectAccessible(page);

    await file('table.txt').getByText('open it to load it').click();
    await button(file('table.txt'), 'Show more: 11000 lines to go').click();
    await file('table.txt').getByText('+102000').waitFor();
    await button(page.getByRole('region', { name: '1 flag' }), CI).click();
    await page.waitForFunction(
      () =>
        document.activeElement.textContent.includes('ci.yml') && document.activeElement.getBoundingClientRect().top > 0,
    );
    await file('table.txt').locator('summary').click();
  });

  test('opens a fix-up for a comment, whose draft outlives a reload', async () => {
    const line = button(file('price.js'), 'Comment on line 2');
    await page.setViewportSize({ width: 1500, height: 600 });
    await line.evaluate((self) => self.scrollIntoView({ block: 'end' }));
    await line.click();
    const box = await page.getByRole('group', { name: 'Comment' }).boundingBox();
    const chosen = await line.boundingBox();
    expect(chosen.y + chosen.height).toBeLessThanOrEqual(box.y);
    await page.keyboard.type('The rate is a percentage\nSo {{divide}} it.');
    await page.reload();
    await file('price.js').locator('.chosen').waitFor();
    await expectAccessible(page);
    await button(page, 'Open a fix-up task').click();
    await outcome(page, `Done: Comment: ${name}`).getByText('The task fix-1 is open').waitFor();
    expect((await project.wait()).task['fix-1']).toMatchObject({
      title: 'fix: The rate is a percentage',
      state: 'done',
    });
    expect(project.prompt('fix-1')).toMatch(/price\.js, at line 2[^]*> \+export const net[^]*So {{divide}} it\./);
  });

  test('keeps showing what was being read, and merges nothing else', async () => {
    await page.getByText('the branch has moved on').waitFor();
    expect(await file('price.js').innerText()).not.toContain('0.19');
    expect(await button(decision(), 'Merge…').isDisabled()).toBe(true);
    await expectAccessible(page);

    const now = await reviewedOf(project);
    const refusal = async (more) => (await post(ui, { type: 'merge', epic: name, acceptFlags: true, ...more })).error;
    expect(await refusal({ reviewed: first })).toMatch(/^You read e1 at \w+, and it is at \w+ now/);
    expect(await refusal({ reviewed: { ...now, flags: 'older' } })).toContain('flags of e1 have changed');
    expect(await refusal({ reviewed: now, acceptFlags: false })).toContain('1 flag that you have not accepted');
    expect(await refusal({})).toContain('reviewed');
    expect(project.git('rev-parse', 'main')).toBe(project.base);

    await button(page, 'Show the latest').click();
    await file('price.js').getByText('0.19').waitFor();
  });

  test('refuses a commit that was added to the branch behind the page', async () => {
    await tick('I accept this flag');
    project.git('switch', '--quiet', project.branch);
    project.commit({ 'unseen.txt': 'x\n' });
    project.git('switch', '--quiet', 'main');
    await decide('Merge');
    await decision().getByText('so nothing was merged').waitFor();
    expect(project.git('rev-parse', 'main')).toBe(project.base);
    await button(page, 'Show the latest').click();
    await file('unseen.txt').waitFor();
    expect(await button(decision(), 'Merge…').isDisabled()).toBe(true);
  });

  test('merges, and shows how that goes also after a reload', async () => {
    const moved = project.commit({ 'moved.txt': 'x\n' });
    const head = project.git('rev-parse', project.branch);
    await tick('I accept this flag');
    await decide('Merge');
    await decision().getByText('main has moved, so the gates run').waitFor();
    await page.reload();
    await decision().getByText('Gating and merging…').waitFor();
    await outcome(page, `Under way: Merge: ${name}`).waitFor();
    await expectAccessible(page);
    project.signal('gate');
    await decision().getByText(`Merged ${name} into main as`).waitFor();
    await outcome(page, `Done: Merge: ${name}`).getByText(`Merged ${name} into main as`).waitFor();
    expect(project.git('log', '-1', '--format=%an %P', 'main')).toBe(`Tester ${moved} ${head}`);
    expect(project.git('log', '-1', '--format=%b', 'main')).toContain('Accepted flags:');
  });

  test('lends its merge to no later epic of that name', async () => {
    project.git('branch', '--delete', '--force', project.branch);
    await project.run();
    expect(await read('operation', project)).toBeNull();
  });

  test('has left the token in no file, prompt or variable', async () => {
    await project.noted('seen');
    expect(spawnSync('grep', ['-rlF', '-D', 'skip', '-e', ui.token, fleet.folder], { encoding: 'utf8' }).stdout).toBe(
      '',
    );
  });
});

describe('an unfinished epic', () => {
  const project = fleet.project({
    tasks: [
      { id: 'a', does: CHANGES_CI },
      { id: 'b', mode: 'manual' },
    ],
    scripts: { c: 'echo "stages: []" >.gitlab-ci.yml' },
  });
  const { name } = project;

  test('goes to a draft pull request as it was read, which is updated, and followed until the person says stop', async () => {
    forge.addRemote(project.repo);
    project.git('push', '--quiet', 'origin', 'main');
    await project.run();
    const reviewed = { ...(await reviewedOf(project)), head: project.base };
    expect(await post(ui, { type: 'pr', epic: name, draft: true, acceptFlags: true, reviewed })).toMatchObject({
      status: 409,
    });
    expect(forge.git('branch', '--list', project.branch)).toBe('');

    await review(project);
    await button(decision(), 'pull request').click();
    for (const box of ['As a draft', 'Follow it', 'I accept']) await tick(box);
    await decide('Open the pull request');
    await decision()
      .getByRole('link', { name: /pull\/1$/ })
      .waitFor();
    await expectAccessible(page);
    expect(forge.pulls).toMatchObject([{ branch: project.branch, draft: true }]);
    expect(forge.git('rev-parse', project.branch)).toBe(project.git('rev-parse', project.branch));

    await project.do('task', 'add', name, 'c', '--spec', 'Add CI.', '--mode', 'auto');
    await eventually('the held push', async () => (await project.events('pull_request_waits')).length > 0);
    await button(page, 'Show the latest').click();
    await tick('I accept these 2 flags');
    expect(forge.git('ls-tree', '--name-only', project.branch)).not.toContain('.gitlab-ci.yml');
    await decide('Update the pull request');
    await outcome(page, `Done: Update the pull request: ${name}`)
      .getByText(/^Updated .*pull\/1\s/)
      .waitFor();
    expect(forge.git('rev-parse', project.branch)).toBe(project.git('rev-parse', project.branch));
    expect(forge.pulls).toMatchObject([{ body: expect.stringContaining('.gitlab-ci.yml') }]);

    await button(decision(), 'Stop following').click();
    await outcome(page, 'Done: Stop following').waitFor();
    expect((await project.epic()).pullRequest).toBeUndefined();
  });

  test('is merged in part, as one commit, and takes in a base that has moved', async () => {
    await button(decision(), 'merge').click();
    await tick('Squash');
    await decide('Merge what has landed');
    await decision().getByText('It goes on with the rest.').waitFor();
    expect(project.git('log', '-1', '--format=%P', 'main')).toBe(project.base);
    expect(project.files('main')).toContain(CI);

    project.commit({ 'later.txt': 'x\n' });
    await button(page, 'Take in 1 commit of main').click();
    await outcome(page, `Done: Sync: ${name}`).waitFor();
    expect(project.files()).toContain('later.txt');
  });
});

test('an epic that its config has paused goes on with fleet.yaml as it is now', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }] });
  const { agents } = project.config;
  project.reconfigure({ agents: { worker: { driver: 'command', command: ['./no-such-agent'] } } });
  expect((await project.run()).state).toBe('paused');
  await review(project);
  project.reconfigure({ agents });
  await button(page.getByRole('article', { name: `Paused: ${project.name}` }), 'Reload fleet.yaml and resume').click();
  await outcome(page, `Done: Reload fleet.yaml and resume: ${project.name}`).waitFor();
  expect([(await project.wait()).state, project.landed()]).toEqual(['awaiting_merge', ['a']]);
});

test('a revert that waits for a blocked barrier is not called refused, since a resume carries it out', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }, { id: 'b' }] });
  await project.run();
  project.git('switch', '--quiet', project.branch);
  await review(project, `&node=${project.name}/a`);
  await button(page, 'Revert…').click();
  await button(page, 'Revert').click();
  const queued = outcome(page, `Queued until a resume: Revert: ${project.name}/a`);
  expect(await queued.innerText()).toMatch(/is checked out[^]*git switch --detach/);
  project.git('switch', '--quiet', 'main');
  await button(page.getByRole('article', { name: `Paused: ${project.name}` }), 'Resume').click();
  await eventually('the revert', () => !project.files().includes('a.txt'));
});

test('a revert that the supervisor was stopped in is not called refused, since it goes on at the next start', async () => {
  const project = fleet.project({
    tasks: [{ id: 'a' }, { id: 'b', needs: ['a'] }],
    gates: {
      test: '[ ! -e $NOTES/hold.signal ] || { touch $NOTES/held; until [ -e $NOTES/gate.signal ]; do sleep 0.05; done; }',
    },
  });
  await project.run();
  project.signal('hold');
  await review(project, `&node=${project.name}/a`);
  await button(page, 'Revert…').click();
  await button(page, 'Revert').click();
  await project.noted('held');
  await project.do('down');
  await outcome(page, 'Outcome unknown: Revert').getByText('The supervisor was stopped').waitFor();
  project.signal('gate');
  await project.do('up');
  await eventually('the revert', () => !project.files().includes('a.txt'));
});
