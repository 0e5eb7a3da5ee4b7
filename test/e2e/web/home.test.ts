// The home view, and a goal from its start to its first landings.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { answer, eventually, useFleet } from '../../support/project.ts';
import { button, expectAccessible, launchChromium, outcome, post, serve, visit } from './browser.ts';

const fleet = useFleet();
const project = fleet.project({
  config: { limits: { repairs: 0 } },
  scripts: {
    frame: answer({
      decisions: [{ question: 'Where do invoices live?', choice: 'In Postgres.', alternatives: ['S3', 'files'] }],
      checks: [{ id: 'invoiced', about: 'An invoice is written.', run: 'test -e model.txt' }],
      ...{ summary: 'Bill each account monthly.', scope: 'The billing module.', approach: 'The model, then the job.' },
      risks: ['Rounding differs by currency.'],
    }),
    decompose: answer({
      tasks: ['model', 'ci', 'stuck'].map((id) => ({
        id,
        title: `Write the ${id} part`,
        spec: 'Do it.',
        mode: 'auto',
      })),
    }),
    ci: "mkdir -p .github/workflows; echo 'on: push' >.github/workflows/ci.yml",
    stuck: 'echo no luck >&2; exit 1',
    turn: "if [ $CALL = 1 ]; then echo 'BLOCKED: No key.'; else echo The key is wrong. >&2; exit 1; fi",
  },
});
const inRepository = { exec: (args) => project.exec(...args) };
let browser, ui, page, faults;
beforeAll(async () => {
  [browser, ui] = await Promise.all([launchChromium(), serve(inRepository)]);
  ({ page, faults } = await visit(browser, ui.url, { viewport: { width: 1280, height: 800 } }));
});
afterEach(() => expect(faults).toEqual([]));
afterAll(() => Promise.all([browser?.close(), ui?.stop()]));

const item = (name) => page.getByRole('article', { name });

async function startGoal(name) {
  await button(page, 'Start a goal').click();
  await page.getByRole('textbox', { name: 'Goal' }).fill('Bill every account');
  await page.getByRole('textbox', { name: 'Name' }).fill(name);
  await button(page, 'Start').click();
}

test('no goal starts outside a repository, or without a config, and the form says why', async () => {
  const outside = await serve(fleet);
  const refusal = await post(outside, { type: 'start', goal: 'Anything' });
  await outside.stop();
  expect(refusal).toMatchObject({ status: 409, error: expect.stringContaining('is not in a git or jj repository') });

  rmSync(join(project.repo, 'fleet.yaml'));
  await button(page, 'Start your first goal').click();
  expect(await page.getByRole('alert').innerText()).toContain('has no fleet.yaml. Write one: fleet init');
  project.git('restore', 'fleet.yaml');
  await page.getByText(`In ${project.repo}, from main.`).waitFor();
});

test('a goal is started, its framing is read with decisions first, and the plan waits for review', async () => {
  await startGoal('no spaces');
  expect(await outcome(page, 'Refused: Start a goal').innerText()).toContain('does not fit in a branch name');
  await page.reload();
  expect(await page.getByRole('textbox', { name: 'Goal' }).inputValue()).toBe('Bill every account');
  await expectAccessible(page);
  await button(outcome(page), 'Dismiss').click();

  await startGoal('billing');
  await button(item('Framing: billing'), 'Read and decide').click();
  expect(await item('Framing of billing').innerText()).toMatch(
    /DECISIONS.*In Postgres.*Not: S3; files.*CHECKS.*red on the base.*test -e model.txt.*SUMMARY.*APPROACH/s,
  );
  await expectAccessible(page);
  await button(page, 'Approve, and review the plan').click();
  await item('Paused: billing').waitFor();
  expect((await project.json('status', 'billing')).epics[0].tasks.map(({ attempts }) => attempts)).toEqual([0, 0, 0]);
});

test('home tells what has happened since it was marked as seen, in any browser', async () => {
  await button(page, 'Home').click();
  const news = item('News: billing');
  await news.getByText('Planning → Paused').waitFor();
  await button(news, 'Mark as seen').click();
  await page.getByText('Nothing new.').waitFor();

  await button(item('Paused: billing'), 'Resume').click();
  await news.getByText('Waiting for you').first().waitFor();
  const other = (await visit(browser, ui.url)).page;
  const told = await other.getByRole('article', { name: 'News: billing' }).innerText();
  await other.close();
  expect(told).toMatch(/Running → Waiting for you\s+Failed 1\s+stuck.*Flags 1\s+ci changed CI.*Landed 2/s);
  expect(told).not.toContain('Planning');
});

test('a failed epic, a blocked node, a failed node and an undelivered message each have a card', async () => {
  const red = fleet.project({ tasks: [{ id: 'a' }], gates: { test: 'seq 100; echo the real error; exit 1' } });
  await red.exec('run', '--plan', red.plan);
  const { node } = await project.json('spawn', '-', 'README.md');
  await project.refusal('inject', 'billing/model', 'Round half up.');

  const [failed, blocked, missed] = [`Failed: ${red.name}`, `Blocked: ${node}`, 'Not delivered: billing/model'].map(
    item,
  );
  expect(await failed.innerText()).toMatch(/The base is red.*the real error.*--red-base/s);
  expect(await missed.innerText()).toContain('Round half up.');
  expect(await project.do('status')).toContain('1 message could not be delivered. Not reached: billing/model');
  expect(await blocked.innerText()).toContain('No key.');
  await expectAccessible(page);

  await blocked.getByRole('textbox').fill('Here is one.');
  await page.keyboard.press('Enter');
  await blocked.waitFor({ state: 'detached' });
  const failedNode = item(`Failed: ${node}`);
  expect(await failedNode.innerText()).toContain('The key is wrong.');
  for (const each of [failed, failedNode, missed, item(`Not delivered: ${node}`)]) {
    await button(each, 'Dismiss').click();
    await each.waitFor({ state: 'detached' });
  }
  await page.reload();
  await item('Task: billing/stuck').waitFor();
  await eventually('the count in the title', async () => (await page.title()) === '(1) Fleet');
});

test('a live update leaves the focus and the selected text where they are', async () => {
  const handOver = button(item('Task: billing/stuck'), 'Hand it to the fleet');
  await handOver.focus();
  await item('News: billing').getByText('Bill every account').selectText();
  await project.do('ask', 'billing/stuck', 'Which currency?', '--default', 'EUR');
  await item('Question: billing/stuck').waitFor();
  // The second was asked for after the question, and is drawn before the third is.
  for (let reads = 0; reads < 3; reads++) await page.waitForResponse(/api\/news/);
  expect(await page.evaluate('[String(getSelection()), document.activeElement.innerText]')).toEqual([
    'Bill every account',
    'Hand it to the fleet',
  ]);
});

test('at phone width, a chosen epic opens at the top', async () => {
  await page.setViewportSize({ width: 390, height: 800 });
  await item('News: billing').scrollIntoViewIfNeeded();
  await page.getByRole('button', { name: 'Menu' }).click();
  await expectAccessible(page);
  await page.getByRole('navigation').getByRole('button', { name: 'billing' }).click();
  expect((await page.getByRole('heading', { name: 'Bill every account' }).boundingBox()).y).toBeLessThan(120);
  expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(390);
});
