// `fleet ui` in a real Chromium.
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import axe from 'axe-core';
import { execaSync } from 'execa';
import { chromium } from 'playwright-core';

export function launchChromium() {
  const executablePath = execaSync('sh', ['-c', 'command -v chromium']).stdout;
  // Playwright turns Chromium's own traffic off. The rule makes sure that no name but this machine's resolves.
  const args = ['--disable-gpu', '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1'];
  return chromium.launch({ executablePath, args });
}

/** Starts `fleet ui`, and returns its link once it has printed it. */
export async function serve(fleet, ...flags) {
  const server = fleet.exec(['ui', ...flags]);
  const ended = server.then(({ all }) => Promise.reject(new Error(`fleet ui ended: ${all}`)));
  const [url] = await Promise.race([once(createInterface(server.stdout), 'line'), ended]);
  const stop = () => (server.kill(), server);
  return { url, origin: new URL(url).origin, token: url.split('#token=')[1], stop };
}

/** A page whose `faults` collect all that must never happen: errors, dialogs, CSP violations and outside requests. */
export async function visit(browser, url, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1500, height: 900 }, ...options });
  const faults = [];
  page.setDefaultTimeout(120_000);
  page.on('pageerror', (error) => faults.push(error.message));
  page.on('dialog', (dialog) => faults.push(`dialog: ${dialog.message()}`));
  page.on('console', (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
  page.on('request', (request) => new URL(request.url()).origin !== new URL(url).origin && faults.push(request.url()));
  await page.goto(url);
  return { page, faults };
}

export const button = (scope, name) => scope.getByRole('button', { name, exact: true });

/** The entry in the page's outcomes that has a name such as "Done: Approve: billing". */
export const outcome = (page, name) => page.getByRole('region', { name: 'Outcomes' }).getByRole('listitem', { name });

/** Posts an action as the page would. */
export async function post(ui, action, id = randomUUID()) {
  const headers = { authorization: `Bearer ${ui.token}`, origin: ui.origin };
  const body = JSON.stringify({ id, action });
  const response = await fetch(`${ui.origin}/api/actions`, { method: 'POST', headers, body });
  return { status: response.status, ...(await response.json()) };
}

/** What is on the screen breaks no rule of WCAG 2.1 A or AA, in either theme. The page must follow the system's theme. */
export async function expectAccessible(page) {
  await page.evaluate(axe.source);
  const rules = JSON.stringify({ runOnly: ['wcag2a', 'wcag2aa', 'wcag21a', 'wcag21aa'], resultTypes: ['violations'] });
  const found = [];
  for (const colorScheme of ['dark', 'light']) {
    await page.emulateMedia({ colorScheme });
    for (const { id, nodes } of await page.evaluate(`axe.run(${rules}).then(({ violations }) => violations)`))
      found.push(...nodes.map(({ html, failureSummary }) => `${colorScheme}, ${id}: ${html} ${failureSummary}`));
  }
  expect(found).toEqual([]);
}
