// Reading and changing an epic's tasks on the page.
import { answer, eventually, useFleet } from '../../support/project.ts';
import { button, expectAccessible, launchChromium, outcome, post, serve, visit } from './browser.ts';

const fleet = useFleet();
const project = fleet.project({
  config: { protect: ['vault'], limits: { repairs: 0, attempts: 2 }, waves: { concurrency: 5 } },
  gates: { test: '[ ! -e broken.txt ] || { seq 1 60; echo "Error: the very end"; exit 1; }' },
  tasks: [
    { id: 'stuck', does: 'echo "Turn $CALL."; [ $CALL = 1 ] || exit 1; echo one >broken.txt' },
    { id: 'red', does: 'echo x >broken.txt' },
    { id: 'chatty', does: 'echo x >chatty.txt; seq 1 200; await more; echo Later.; await end' },
    { id: 'key', does: '{ echo "key $CALL"; seq 100001 112000; } >vault; echo x >aside.txt' },
    { id: 'ground' },
    { id: 'roof', needs: ['ground'] },
    { id: 'mine', mode: 'manual' },
    { id: 'after', needs: ['mine'] },
  ],
  scripts: {
    amend: answer({
      framing: { summary: 'Less.', scope: 'All.', risks: [], approach: 'Drop.' },
      changes: [{ action: 'drop', id: 'red', why: 'Not needed.' }],
    }),
  },
});
const { name } = project;

let browser, ui, page, faults;
beforeAll(async () => {
  [browser, ui] = await Promise.all([launchChromium(), serve(fleet), project.start()]);
  ({ page, faults } = await visit(browser, `${ui.url}&epic=${name}&view=board`));
});
afterAll(() => Promise.all([browser?.close(), ui?.stop()]));
afterEach(() => expect(faults).toEqual([]));

const drawer = (task) => page.getByRole('dialog', { name: `${name}/${task}` });
const card = (task) =>
  page.getByRole('region', { name: 'Tasks' }).getByRole('button', { name: new RegExp(`^${task}: `) });
const taskIs = (id, state) =>
  eventually(`${id} to be ${state}`, async () => (await project.epic()).task[id]?.state === state);

async function open(task) {
  await card(task).click();
  await drawer(task).getByRole('navigation').waitFor();
  return drawer(task);
}

async function choose(item) {
  await page.getByText('Change', { exact: true }).click();
  await button(page, item).click();
}

test('new output moves neither a selection, nor the scroll, nor the focus', async () => {
  await project.called('chatty');
  const log = (await open('chatty')).getByRole('log');
  await button(drawer('chatty'), 'log').click();
  await log.getByText(/199\s200/).waitFor();
  await log.focus();
  const look = () => log.evaluate((self) => [String(getSelection()), self.scrollTop, document.activeElement === self]);
  await log.evaluate((self) => {
    const text = self.querySelector('pre').firstChild;
    getSelection().setBaseAndExtent(text, 0, text, 3);
    self.scrollTop = 40;
  });
  project.signal('more');
  await button(log, 'Show newer output').waitFor();
  expect(await look()).toEqual(['1\n2', 40, true]);
  await expectAccessible(page);
  await button(log, 'Show newer output').click();
  await log.getByText('Later.').waitFor();
  project.signal('end');
  await project.wait();
});

test("an attempt's bar opens that attempt, and the latest log never has an earlier diff beside it", async () => {
  await page.getByRole('button', { name: 'stuck, attempt 1' }).first().click();
  const stuck = drawer('stuck');
  await stuck.getByRole('log').getByText('Turn 1.').first().waitFor();
  await button(stuck, 'diff').click();
  await stuck.getByText('+one').waitFor();
  await stuck.getByRole('combobox').selectOption('');
  await stuck.getByText('Attempt 2 has changed nothing.').waitFor();
  await button(stuck, 'log').click();
  expect(await stuck.getByRole('log').getByText('Turn 2.').first().innerText()).not.toContain('Turn 1.');
});

test("a stuck task's error is in view, and the drawer covers nothing at any width", async () => {
  const red = await open('red');
  const endIsInView = (output) => {
    const range = new Range();
    const text = output.firstChild.firstChild;
    const at = text.data.lastIndexOf('Error: the very end');
    range.setStart(text, at);
    range.setEnd(text, at + 5);
    const [line, box] = [range, output].map((each) => each.getBoundingClientRect());
    return output.scrollHeight > output.clientHeight && line.top >= box.top && line.bottom <= box.bottom;
  };
  expect(await red.getByRole('group', { name: 'Output' }).evaluate(endIsInView)).toBe(true);
  await expectAccessible(page);
  for (const width of [390, 900, 1280]) {
    await page.setViewportSize({ width, height: 800 });
    for (const target of [card('red'), page.getByRole('searchbox'), button(red, 'Close')])
      await target.click({ trial: true });
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
  }
});

test('a permission is denied, and then allowed, each with its own diff in view', async () => {
  const key = await open('key');
  await key.getByText('+key 1').waitFor();
  expect(await key.getByRole('group', { name: 'vault' }).innerText()).toContain('needs permission');
  await expectAccessible(page);
  await button(key, 'Deny').click();
  await key.getByRole('textbox', { name: 'What should it do instead?' }).fill('Another key.');
  // The page misses the moment in which no change waits.
  const epicReads = /api\/epic\?/;
  await page.route(epicReads, (route) => route.abort());
  const [denial] = await Promise.all([page.waitForRequest('**/api/actions'), button(key, 'Send back').click()]);
  await project.called('key', 2);
  await project.wait();
  expect(project.prompt('key', 2)).toContain('Another key.');
  const { digest } = denial.postDataJSON().action;
  expect((await post(ui, { type: 'task_allow', epic: name, task: 'key', digest })).error).toContain('newer change');

  await page.unroute(epicReads);
  await button(key, 'Show the new change').click();
  await key.getByText('+key 2').waitFor();
  await button(key, 'Allow').click();
  await taskIs('key', 'done');
  expect(project.read('vault')).toMatch(/^key 2\n/);
});

test("an edit outlives Esc and a reload, and overwrites nobody's change unseen", async () => {
  const mine = await open('mine');
  const box = (label) => mine.getByLabel(label, { exact: true });
  await button(mine, 'Edit').click();
  await box('Spec').fill('My spec.');
  await box('Scope').fill('a b.txt\nsrc/**');
  await box('Check').fill('true');
  await box('Needs').fill('after');
  await page.keyboard.press('Escape');
  await page.reload();
  await open('mine');
  expect(await box('Spec').inputValue()).toBe('My spec.');
  const [cycle] = await Promise.all([page.waitForRequest('**/api/actions'), button(mine, 'Save').click()]);
  await mine.getByRole('alert').getByText(/cycle/).waitFor();
  await box('Needs').fill('ground');

  await project.do('task', 'edit', name, 'mine', '--spec', 'Their spec.', '--title', 'Their title');
  await mine.getByText('Spec: Their spec.').waitFor();
  expect(await button(mine, 'Save').isDisabled()).toBe(true);
  expect((await post(ui, cycle.postDataJSON().action)).error).toBe('mine has been changed since you began to edit it.');
  await expectAccessible(page);
  await button(mine, 'Keep my edits').click();
  await button(mine, 'Save').click();
  await mine.getByText('a b.txt, src/**').waitFor();
  await mine.getByText('My spec.').waitFor();
  expect((await project.epic()).task.mine).toMatchObject({ title: 'Their title', needs: ['ground'], mode: 'manual' });

  await button(mine, 'Edit').click();
  await box('Check').fill('');
  await button(mine, 'Save').click();
  await button(mine, 'Edit').click();
  expect(await box('Check').inputValue()).toBe('');
  await button(mine, 'Discard').click();
});

test('dropping and reverting ask first, and name the tasks that need it', async () => {
  await button(drawer('mine'), 'Drop…').click();
  const dropping = page.getByRole('dialog', { name: 'Drop mine?' });
  await dropping.getByText('could not start without it: after').waitFor();
  await page.keyboard.press('Escape');
  expect((await project.epic()).task.mine.state).toBe('ready');
  await button(drawer('mine'), 'Drop…').click();
  await dropping.getByRole('checkbox').check();
  await expectAccessible(page);
  await project.do('task', 'add', name, 'unseen', '--spec', 'Make it.', '--needs', 'after');
  await button(dropping, 'Drop').click();
  await outcome(page, `Refused: Drop: ${name}/mine`).getByText('have changed since you read them').waitFor();
  expect((await project.epic()).task.mine.state).toBe('ready');
  await button(drawer('mine'), 'Drop…').click();
  await dropping.getByRole('checkbox', { name: 'Drop 2 tasks' }).check();
  await button(dropping, 'Drop').click();
  await outcome(page, `Done: Drop: ${name}/mine`).getByText('Dropped with it: after, unseen.').waitFor();

  await button(await open('ground'), 'Revert…').click();
  const reverting = page.getByRole('dialog', { name: 'Revert ground?' });
  await reverting.getByText('Landed tasks that need it: roof').waitFor();
  await button(reverting, 'Revert').click();
  await outcome(page, `Done: Revert: ${name}/ground`).waitFor();
  expect(project.files()).not.toContain('ground.txt');
});

test('a task is added, an amendment is withdrawn and another approved, and the epic is cancelled', async () => {
  await choose('Add a task…');
  const adding = page.getByRole('dialog', { name: 'Add a task' });
  await adding.getByLabel('Id', { exact: true }).fill('extra');
  await expectAccessible(page);
  await button(adding, 'Add the task').click();
  await button(page.getByRole('article', { name: `Task: ${name}/extra` }), 'Write its spec').click();
  await drawer('extra').getByLabel('Spec', { exact: true }).fill('One more thing.');
  await button(drawer('extra'), 'Save').click();
  await drawer('extra').getByRole('paragraph').getByText('One more thing.').waitFor();
  await taskIs('extra', 'done');
  expect(project.prompt('extra')).toContain('One more thing.');

  await choose('Amend the goal…');
  await page.keyboard.type('Do less, by and large.');
  await page.keyboard.press('Escape');
  await choose('Amend the goal…');
  await button(page, 'Amend').click();
  await outcome(page, `Done: Amend: ${name}`).waitFor();
  expect(await project.wait()).toMatchObject({
    state: 'awaiting_approval',
    amendment: { text: 'Do less, by and large.' },
  });
  const withdrawing = page.getByRole('dialog', { name: 'Withdraw' });
  await choose('Withdraw the amendment…');
  await withdrawing.getByText('Do less, by and large.').waitFor();
  await project.do('amend', name, '--withdraw');
  await project.do('amend', name, 'Do something else.');
  await button(withdrawing, 'Withdraw').click();
  await outcome(page, `Refused: Withdraw: ${name}`).getByText('has another amendment').waitFor();
  await page.reload();
  await choose('Withdraw the amendment…');
  await withdrawing.getByText('Do something else.').waitFor();
  await button(withdrawing, 'Withdraw').click();
  await outcome(page, `Done: Withdraw: ${name}`).waitFor();
  expect((await project.epic()).amendment).toBeUndefined();

  await choose('Amend the goal…');
  await page.keyboard.type('Do less after all.');
  await button(page, 'Amend').click();
  // The card of the withdrawn amendment may still be there.
  await eventually('the amendment', async () => (await project.epic()).amendment);
  await project.wait();
  await page.reload();
  await button(page.getByRole('article', { name: `Amendment: ${name}` }), 'Read and decide').click();
  expect(await page.getByRole('article', { name: `Amendment of ${name}` }).innerText()).toMatch(
    /Do less after all\.\s+WHAT IT CHANGES\s+- drop red: Not needed/,
  );
  await button(page, 'Approve').click();
  await outcome(page, `Done: Approve: ${name}`).waitFor();
  await taskIs('red', 'dropped');

  await choose('Cancel the epic…');
  await button(page, 'Cancel the epic').click();
  await outcome(page, `Done: Cancel the epic: ${name}`).waitFor();
  expect((await project.epic()).state).toBe('cancelled');
});
