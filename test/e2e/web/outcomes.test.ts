// What the user does on the page has one effect, and they learn which.
import { randomUUID } from 'node:crypto';
import { answer, useFleet } from '../../support/project.ts';
import { button, expectAccessible, launchChromium, outcome, post, serve, visit } from './browser.ts';

const fleet = useFleet();
const framing = (summary) => answer({ summary, scope: 'All.', risks: [], approach: 'Write.' });
const project = fleet.project({
  scripts: { turn: 'echo Ready.', frame: `if [ $CALL = 3 ]; then ${framing('New.')} else ${framing('Old.')} fi` },
});
let browser, ui, node, page, faults;
beforeAll(async () => {
  [browser, ui, { node }] = await Promise.all([
    launchChromium(),
    serve(fleet),
    project.json('spawn', '-', 'README.md'),
  ]);
});
beforeEach(async () => ({ page, faults } = await visit(browser, ui.url)));
afterEach(async () => (await page.close(), expect(faults).toEqual([])));
afterAll(() => Promise.all([browser?.close(), ui?.stop()]));

const ask = async (question, ...flags) => (await project.json('ask', node, question, ...flags)).token;
const card = (question) => page.getByRole('article').filter({ hasText: question });
const sent = async (text) => (await fleet.status()).nodes[0].messages.filter((message) => message.text === text);

/** Holds back the page's next action. Calling the result lets it go. */
async function holdNextAction() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route('**/api/actions', (route) => released.then(() => route.continue()), { times: 1 });
  return release;
}

test('a second answer is refused, and that stays with its text until it is dismissed', async () => {
  const token = await ask('Which store?');
  const release = await holdNextAction();
  await card('Which store?').getByRole('textbox').fill('valkey');
  await page.keyboard.press('Enter');
  await project.do('inject', node, 'redis', '--token', token);
  await card('Which store?').waitFor({ state: 'detached' });
  release();

  const refusal = outcome(page, `Refused: Answer to ${node}: Which store?`);
  await refusal.waitFor();
  await page.reload();
  expect(await refusal.innerText()).toMatch(/answered already[^]*valkey/);
  expect(await outcome(page).count()).toBe(1);
  await expectAccessible(page);
  await button(refusal, 'Dismiss').click();
  await refusal.waitFor({ state: 'detached' });
});

test('the box under a question answers it, and its draft outlives Esc and a reload', async () => {
  await ask('Which port?');
  await button(card('Which port?'), node).click();
  const box = page.getByRole('dialog').getByRole('textbox', { name: 'Your answer' });
  await box.fill('80');
  await page.keyboard.press('Escape');
  await box.waitFor({ state: 'detached' });
  await page.reload();
  await button(card('Which port?'), node).click();
  expect(await box.inputValue()).toBe('80');
  await box.press('Enter');
  await outcome(page, `Done: Answer to ${node}: Which port?`).waitFor();
  expect([await sent('80'), (await fleet.status()).asks]).toMatchObject([[{ answers: 'Which port?' }], []]);
  await expectAccessible(page);
});

test('a draft that misses its deadline is kept, beside the default that was taken', async () => {
  const token = await ask('Which cache?', '--default', 'redis', '--ttl-seconds', '1');
  // The page is shown the question for as long as it takes to type, however slow this machine is.
  const inbox = [{ kind: 'ask', key: token, ask: { token, node, question: 'Which cache?', default: null } }];
  await page.route('**/api/overview?', async (route) =>
    route.fulfill({ json: { ...(await (await route.fetch()).json()), inbox } }),
  );
  await card('Which cache?').getByRole('textbox').fill('valk');
  await page
    .getByRole('article', { name: `News: ${node}` })
    .getByText('Which cache? → redis')
    .waitFor();
  await page.unrouteAll({ behavior: 'wait' });
  expect(await outcome(page, 'Not sent').innerText()).toMatch(/took the default: redis\s+valk/);
});

test('a reply that was cut is asked for, and without one the message goes only once, also through a new fleet ui', async () => {
  const cut = () => page.route('**/api/actions', (route) => route.fetch().then(() => route.abort()), { times: 1 });
  await page.getByRole('navigation').getByRole('button', { name: node }).click();
  const box = page.getByRole('dialog').getByRole('textbox');
  await cut();
  await box.fill('Found again.');
  await box.press('Enter');
  await button(outcome(page, `Done: Message: ${node}`), 'Dismiss').click();
  expect([(await sent('Found again.')).length, await box.inputValue()]).toEqual([1, '']);

  await page.route('**/api/replies/*', (route) => route.abort());
  const unknown = outcome(page, `Outcome unknown: Message: ${node}`);
  await box.fill('Only once.');
  for (let tries = 0; tries < 2; tries++) {
    await cut();
    await Promise.all([
      page.waitForEvent('requestfailed', (request) => request.url().includes('replies')),
      box.press('Enter'),
    ]);
    await unknown.waitFor();
  }
  await expectAccessible(page);

  await ui.stop();
  ui = await serve(fleet, '--port', new URL(ui.origin).port);
  await page.unrouteAll();
  await page.goto(`${ui.url}&node=${node}`);
  await page.reload();
  expect(await box.inputValue()).toBe('Only once.');
  await button(unknown, 'Send again').click();
  await outcome(page, `Done: Message: ${node}`).waitFor();
  expect([(await sent('Only once.')).length, await box.inputValue()]).toEqual([1, '']);
});

test('a button that slides under the pointer takes no click until it has been seen', async () => {
  await ask('First?', '--default', 'one');
  await ask('Second?', '--default', 'two');
  const [first, second] = ['First?', 'Second?'].map((question) => button(card(question), 'Take the default now'));
  await second.waitFor();
  await page.clock.install();
  const { x, y } = await first.boundingBox();
  await page.clock.pauseAt(Date.now() + 60_000);
  await page.mouse.click(x + 5, y + 5);
  await first.waitFor({ state: 'detached' });
  expect(await second.boundingBox()).toMatchObject({ x, y });
  await page.mouse.click(x + 5, y + 5);
  expect(await outcome(page, 'Second?').count()).toBe(0);

  await page.clock.resume();
  await second.click();
  await outcome(page, `Done: Answer to ${node}: Second?`).waitFor();
});

describe('with two framings', () => {
  beforeAll(async () => {
    for (const name of ['one', 'two']) await project.do('run', `Goal ${name}`, '--name', name);
  });

  test('a stale approval is refused, and the new framing says that it is new', async () => {
    const framed = page.getByRole('article', { name: 'Framing: one' });
    await button(framed, 'Read and decide').click();
    const release = await holdNextAction();
    await button(page, 'Approve').click();
    await project.do('reject', 'one', '--note', 'Again.');
    await page.getByText('This framing is new.').waitFor();
    release();

    expect(await outcome(page, 'Refused: Approve: one').innerText()).toContain('has a newer framing');
    expect(await framed.innerText()).toMatch(/New\s+It replaces the one that you read/);
    expect(await button(page, 'Approve').count()).toBe(0);
    await expectAccessible(page);
    await button(page, 'Read the new one').click();
    await button(page, 'Approve').waitFor();
  });

  test('once a box has vanished, the rest of the text is no shortcut', async () => {
    const token = await ask('Which name?');
    await page.getByRole('navigation').getByRole('button', { name: 'two' }).click();
    await page.getByRole('region', { name: 'Tasks' }).waitFor();
    await card('Which name?').getByRole('textbox').pressSequentially('a');
    await project.do('inject', node, 'other', '--token', token);
    await outcome(page, 'Not sent').waitFor();
    await page.keyboard.type('b/g');
    expect([page.url(), await page.getByRole('searchbox').inputValue()]).toEqual([`${ui.origin}/#epic=two`, '']);
    await page.keyboard.press('Escape');
    await page.keyboard.press('b');
    await page.waitForURL(/view=board/);
  });

  test('any request that comes again gets its first reply', async () => {
    const [cancel, id] = [{ type: 'cancel', epic: 'two' }, randomUUID()];
    const replies = [await post(ui, cancel, id), await post(ui, cancel, id), await post(ui, cancel)];
    expect(replies.map(({ status }) => status)).toEqual([200, 200, 409]);
  });
});
