// Looking needs only a journal, so no supervisor runs in this file.
import { randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { useFleet } from '../../support/project.ts';
import { launchChromium, serve, visit } from './browser.ts';
import { writeLargeEpic } from './large-epic.ts';

const fleet = useFleet();
let browser, ui;
beforeAll(async () => {
  await writeLargeEpic(fleet.root, 'port', 500);
  [browser, ui] = await Promise.all([launchChromium(), serve(fleet)]);
});
afterAll(() => Promise.all([browser?.close(), ui?.stop()]));
afterEach(() => expect(existsSync(join(fleet.root, 'supervisor.log'))).toBe(false));

/** fetch would not let a test set Host. */
function ask(path, headers, body) {
  return new Promise((resolve, reject) => {
    const options = { method: body === undefined ? 'GET' : 'POST', headers, agent: false };
    request(`${ui.origin}${path}`, options, async (response) =>
      resolve({ status: response.statusCode, ...(await json(response)) }),
    )
      .on('error', reject)
      .end(body);
  });
}

const requestFor = (action) => JSON.stringify({ id: randomUUID(), action });
const own = () => ({ authorization: `Bearer ${ui.token}`, origin: ui.origin });

describe('the guards', () => {
  const PAUSE = requestFor({ type: 'pause', epic: 'port' });

  test.each([
    ['no token', () => ({ origin: ui.origin }), 401],
    ['a wrong token', () => ({ ...own(), authorization: `Bearer ${ui.token}x` }), 401],
    ['another origin', () => ({ ...own(), origin: 'http://example.invalid' }), 403],
    ['another port of this machine', () => ({ ...own(), origin: 'http://127.0.0.1:1' }), 403],
    ['an opaque origin', () => ({ ...own(), origin: 'null' }), 403],
    [
      'a rebound name',
      () => ({ ...own(), host: 'localhost.example.invalid', origin: 'http://localhost.example.invalid' }),
      403,
    ],
  ])('refuse %s, to read and to act', async (_, headers, status) => {
    const refusal = { status, error: expect.any(String) };
    expect(await ask('/api/overview', headers())).toMatchObject(refusal);
    expect(await ask('/api/actions', headers(), PAUSE)).toMatchObject(refusal);
  });

  test('let the token read, but not act without an origin', async () => {
    const { authorization } = own();
    expect(await ask('/api/overview', { authorization })).toMatchObject({ status: 200, epics: [{ id: 'port' }] });
    expect((await ask('/api/actions', { authorization }, PAUSE)).status).toBe(403);
  });

  test('tell a browser without the token what to do, and let the page load nothing from elsewhere', async () => {
    const { page } = await visit(browser, ui.origin);
    expect(await page.getByRole('alert').innerText()).toContain('Open the whole link that fleet ui printed.');
    const blocked = await page.evaluate(`new Promise((resolve) => {
      addEventListener('securitypolicyviolation', ({ effectiveDirective }) => resolve(effectiveDirective));
      document.body.append(Object.assign(document.createElement('script'), { text: 'document.title = "ran"' }));
    })`);
    expect([blocked, await page.title()]).toEqual(['script-src-elem', 'Fleet']);
    expect((await fetch(ui.origin)).headers.get('content-security-policy')).toMatch(
      /^default-src 'none'(; [a-z-]+ '(self|none)')+$/,
    );
    await page.close();
  });
});

test('bad input gets its cause', async () => {
  const inject = (text) => requestFor({ type: 'inject', node: 'port/t499', text });
  expect((await ask('/api/epic?id=prot', own())).error).toMatch(/no epic prot.*port/);
  expect((await ask('/api/logs?id=port/../..', own())).error).toContain('no task ../..');
  expect((await ask('/api/logs?id=port/t1&attempt=..', own())).status).toBe(400);
  expect((await ask('/api/actions', own(), '{')).status).toBe(400);
  expect((await ask('/api/actions', own(), inject(' '))).error).toBe('The message is empty.');
  expect((await ask('/api/actions', own(), inject('x'.repeat(70_000)))).error).toContain('over the limit of 64 KiB');
  const { exitCode, stderr } = await fleet.exec(['ui', '--port', new URL(ui.origin).port]);
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining('it is in use')]);
});

test('a second page for one root takes a free port, and says so', async () => {
  const second = await serve(fleet);
  const { status } = await fetch(second.origin);
  expect([status, (await second.stop()).stderr]).toEqual([
    200,
    expect.stringContaining(`${new URL(ui.origin).port}: it is in use`),
  ]);
});

test('at 500 tasks the graph starts readably at the work, and the keyboard reaches any task', async () => {
  const { page, faults } = await visit(browser, `${ui.url}&epic=port`, { colorScheme: 'dark' });
  const card = (name) => page.getByRole('button', { name, exact: true });
  expect((await card('t250: Waiting').boundingBox()).width).toBeGreaterThan(120);
  await page.getByText('There is open work, and no supervisor to do it.').waitFor();
  await card('t255, attempt 1: Waiting').waitFor();

  await page.keyboard.press('/');
  await page.keyboard.type('module 470');
  await page.keyboard.press('Enter');
  const drawer = page.getByRole('dialog', { name: 'port/t470' });
  expect(await drawer.innerText()).toMatch(/Blocked by\s+t450\s+Needed by\s+t490/);
  await page.keyboard.press('Escape');
  await drawer.waitFor({ state: 'detached' });
  await page.getByRole('searchbox').clear();

  await card('all').press('Enter');
  await page.getByText('500 of 500 tasks').waitFor();
  const boxes = await page
    .locator('.place')
    .evaluateAll((all) => all.map((each) => each.getBoundingClientRect().toJSON()));
  const overlap = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  expect([boxes.length, boxes.filter((a) => boxes.some((b) => overlap(a, b)))]).toEqual([500, []]);

  await page.keyboard.press('b');
  await page.getByRole('region', { name: 'Ready' }).getByRole('button', { name: 't256: Ready' }).focus();
  for (const key of ['ArrowRight', 'ArrowDown', 'Enter']) await page.keyboard.press(key);
  await page.getByRole('dialog', { name: 'port/t251' }).waitFor();

  const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
  expect(await background()).toBe('rgb(13, 16, 23)');
  await card('light').click();
  await page.locator('[data-theme=light]').waitFor();
  expect(await background()).toBe('rgb(244, 245, 248)');
  expect(faults).toEqual([]);
  await page.close();
});
