// What the page says about tasks, and how it copes with many. These epics are written journals, with no supervisor.
import { useFleet } from '../../support/project.ts';
import { button, expectAccessible, launchChromium, serve, visit } from './browser.ts';
import { writeEpic, writeLargeEpic } from './large-epic.ts';
import { writeShopEpic, writeTangledEpic } from './sample-epics.ts';

const fleet = useFleet();
let browser, ui, page, faults, changePort;
beforeAll(async () => {
  await writeShopEpic(fleet.root, 'shop');
  changePort = await writeTangledEpic(fleet.root, 'port');
  [browser, ui] = await Promise.all([launchChromium(), serve(fleet)]);
});
afterAll(() => Promise.all([browser?.close(), ui?.stop()]));
afterEach(async () => {
  await page.close();
  expect(faults).toEqual([]);
});

async function open(route, options) {
  ({ page, faults } = await visit(browser, `${ui.url}&${route}`, {
    viewport: { width: 1280, height: 800 },
    ...options,
  }));
}
const region = (name) => page.getByRole('region', { name, exact: true });
const card = (id) => page.locator(`[data-task="${id}"]`);
const laidOut = () =>
  page
    .locator('.caption')
    .getByText(/\d+ tasks/)
    .waitFor();
const transform = () => page.locator('.drawing').evaluate((drawing) => drawing.style.transform);

/** Waits until all of a card is on the screen, with nothing over it. */
const inView = (id) =>
  page.waitForFunction((id) => {
    const card = document.querySelector(`[data-task="${id}"]`);
    const { left, right, top, bottom } = card?.getBoundingClientRect() ?? {};
    const corners = [
      [left + 6, top + 6],
      [right - 6, bottom - 6],
    ];
    return card && corners.every(([x, y]) => card.contains(document.elementFromPoint(x, y)));
  }, id);

/** In pixels of the screen. */
const smallestText = () =>
  page
    .locator('.tasks, .history')
    .locator('*:visible')
    .evaluateAll((all) => {
      const written = all.filter(({ childNodes }) => [...childNodes].some(({ data }) => data?.trim()));
      const scaleOf = (each) => new DOMMatrix(each.closest('.drawing')?.style.transform).a;
      return Math.min(...written.map((each) => parseFloat(getComputedStyle(each).fontSize) * scaleOf(each)));
    });

test('each task is in the lane that is true of it, and says why', async () => {
  await open('epic=shop&view=board');
  await card('cart').waitFor();
  const lanes = await page
    .locator('.lane')
    .evaluateAll((all) => all.map((lane) => `${lane.ariaLabel} ${lane.querySelector('h2 .count').textContent}`));
  expect(lanes).toEqual(['Needs you 2', 'Blocked 7', 'Ready 1', 'Waiting 1', 'Running 0', 'Done 2', 'Dropped 1']);
  expect(await card('cart').locator('small').innerText()).toBe('has no supervisor');
  expect(await card('coupons').innerText()).toContain('waits for a supervisor');
  expect(await card('tax').innerText()).toContain('TypeError: tax is not a function');
  expect(await page.locator('.figures').innerText()).toMatch(/2 of 13 tasks\s+RUNNING\s+0\s+1 waiting, 1 ready/);
  await button(region('History'), 'cart, attempt 2: Waiting').waitFor();
  await expectAccessible(page);
});

test('the history blames the culprit, dates its times, and opens the attempt that was clicked', async () => {
  await open('epic=shop');
  await button(region('History'), 'cart, attempt 1: Bisected out').click();
  await page.getByRole('dialog', { name: 'shop/cart' }).waitFor();
  expect(await page.getByRole('dialog').getByRole('combobox', { name: 'Attempt' }).inputValue()).toBe('1');
  await expectAccessible(page);
  await card('coupons').click();
  await page.getByRole('dialog', { name: 'shop/coupons' }).waitFor();
  expect(page.url()).not.toContain('attempt=');

  const blame = 'gate of wave 1: test is red, and bisect blames cart';
  await region('History').getByRole('button', { name: blame }).click();
  await page.getByRole('dialog', { name: 'shop/cart' }).waitFor();
  await button(page, 'events').click();
  await region('History').getByText(blame).waitFor();
  for (const text of [await region('History').innerText(), (await fleet.exec(['events', 'shop'])).stdout]) {
    expect(text).toMatch(new RegExp(`^[A-Z][a-z]{2} \\d+( \\d{4})? [\\d:]{8} ${blame}`, 'm'));
    expect(text).toMatch(/tax is red: test failed .* TypeError: tax is not a function$/m);
  }
});

test('every event can be reached', async () => {
  await open('epic=port');
  await button(page, 'events').click();
  for (const range of ['488 to 687', '288 to 487', '88 to 287']) {
    await page.getByText(`${range} of 687 events`).waitFor();
    await button(page, 'Older').click();
  }
  await page.getByText('1 to 87 of 687 events').waitFor();
  expect(await region('History').getByRole('listitem').last().innerText()).toContain('running: Building.');
  await expectAccessible(page);
});

test('the goal, its decisions, its checks and its plan can be read in mid-run', async () => {
  await open('epic=shop');
  await button(page, 'goal').click();
  expect(await page.getByRole('group', { name: 'Goal and plan' }).innerText()).toMatch(
    /^Goal\s+Customers can pay[^]*sessions live\? In valkey\.[^]*npm run test:checkout[^]*payment Charge a card needs totals, keys/,
  );
  await expectAccessible(page);
});

test('a search takes the exact id first, counts its matches and moves the view to each', async () => {
  await open('epic=port');
  const search = page.getByRole('search');
  await search.getByRole('searchbox').fill('billing');
  await search.getByText('1 of 41').waitFor();
  await inView('billing');
  for (const blocker of ['t171', 't172', 'step-1', 'sign-contract']) await card(blocker).waitFor();
  await page.keyboard.press('Enter');
  await page.getByRole('dialog', { name: 'port/billing', exact: true }).waitFor();
  await inView('billing');

  await search.getByRole('searchbox').fill('invoices 4');
  await search.getByText('1 of 5').waitFor();
  await button(search, 'Previous match').click();
  await search.getByText('5 of 5').waitFor();
  await inView('billing-model-40');
  await button(page, 'board').click();
  await region('Blocked').waitFor();
  await inView('billing-model-40');
  await search.getByRole('searchbox').fill('billing nonsense');
  await search.getByText('No match').waitFor();
});

test('the end of a long chain names and draws the task that holds it up', async () => {
  await open('epic=port&node=port/step-25');
  await inView('step-25');
  await inView('sign-contract');
  await page.locator('.caption').getByText('held up by sign-contract, which is manual (25 steps up)').waitFor();
});

test('no text is under 11 px, and a card that is too small for its name can still be read', async () => {
  await open('epic=shop');
  await laidOut();
  expect(await smallestText()).toBeGreaterThanOrEqual(11);
  await button(region('Tasks'), 'Fit').click();
  await page.locator('[data-detail=name]').waitFor();
  expect(await smallestText()).toBeGreaterThanOrEqual(11);
  expect(await card('docs').locator('strong:visible').innerText()).toBe('docs');
  await card('docs').click();
  await page.locator('[data-detail=full]').waitFor();
  await inView('docs');

  await page.goto(`${ui.origin}/#epic=port`);
  await button(page, 'all').click();
  await page.getByText('407 of 407 tasks').waitFor();
  await card('billing').hover();
  await page.locator('.caption').getByText('The billing core').waitFor();
  await button(region('Tasks'), 'Fit').click();
  await page.locator('[data-detail=name]').waitFor();
});

test('an update moves neither the graph, nor the focus, nor a selection', async () => {
  const land = (task) =>
    changePort([{ id: task, state: 'done' }], [{ type: 'task_landed', task, commit: 'f'.repeat(40), wave: 99 }]);
  await open('epic=port');
  await laidOut();
  await button(page, 'events').click();
  await button(region('Tasks'), 'Zoom in').click();
  await card('t173').focus();
  await region('History')
    .getByRole('listitem')
    .first()
    .evaluate((item) => getSelection().selectAllChildren(item));
  const state = async () => [
    await transform(),
    await page.evaluate('[document.activeElement.dataset.task, String(getSelection())]'),
  ];
  const before = await state();
  expect(before[1]).toEqual(['t173', expect.stringContaining('t175 started')]);
  land('t173');
  await button(page, 't173: Done').waitFor();
  await page.getByText('t173 landed as ffffffff').waitFor();
  await laidOut();
  expect(await state()).toEqual(before);

  await button(page, 'board').click();
  await button(region('Waiting'), 't174: Waiting').focus();
  land('t174');
  await region('Done').locator('[data-task=t174]:focus').waitFor();
});

test('on a phone the epic fits the width, and a match comes into view', async () => {
  await open('epic=port', { viewport: { width: 390, height: 800 } });
  await page.getByRole('searchbox').fill('step-9');
  await inView('step-9');
  expect(await page.locator('main').evaluate((main) => main.scrollWidth)).toBeLessThanOrEqual(390);
  await expectAccessible(page);
});

test('of 5,000 tasks a bounded part is drawn, and only changes are sent again', async () => {
  const change = await writeLargeEpic(fleet.root, 'huge', 5000);
  await open('epic=huge');
  await page.getByRole('searchbox').fill('t4999');
  await inView('t4999');
  await button(region('History'), 'Fit').click();
  const answer = page.waitForResponse(
    async (response) => response.url().includes('since=') && (await response.text()).includes('Renamed'),
  );
  change([{ id: 't4999', title: 'Renamed' }]);
  expect((await (await answer).json()).tasks.changed).toHaveLength(1);
  await page.locator('.caption').getByText('Renamed').waitFor();
  await page.getByRole('searchbox').clear();
  await button(page, 'board').click();
  await region('Done').waitFor();
  expect(await page.locator('main button').count()).toBeLessThan(2000);
});

test('a command in a card breaks only between its words', async () => {
  await open('epic=shop');
  const command = page.getByRole('article', { name: 'Task: port/sign-contract' }).locator('code');
  expect(await command.innerText()).toBe('fleet task done port sign-contract --from BRANCH');
  const lines = await command.locator('span').evaluateAll((words) => words.map((word) => word.getClientRects().length));
  expect(lines).toEqual(Array(7).fill(1));
});

test('marking all as seen also marks the news that did not fit, and none that comes later', async () => {
  let change;
  for (let n = 1; n <= 21; n++) change = await writeEpic(fleet.root, `small-${n}`, { tasks: [{ id: 'a' }] });
  await open('');
  const news = region('Since you last looked');
  await news.getByText(/And \d+ with older news/).waitFor();
  await button(news, 'Mark all as seen').click();
  await news.getByText('Nothing new.').waitFor();

  change([{ id: 'a', state: 'done' }], [{ type: 'task_landed', task: 'a', commit: 'f'.repeat(40), wave: 1 }]);
  await page.reload();
  await news.getByRole('article', { name: 'News: small-21' }).getByText('Landed').waitFor();
  expect(await news.getByRole('article').count()).toBe(1);
});
