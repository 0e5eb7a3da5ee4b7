// The web page with 5,000 tasks, in Chromium.
import { launchChromium, serve } from '../e2e/web/browser.ts';
import { writeLargeEpic } from '../e2e/web/large-epic.ts';
import { Fleet } from '../support/project.ts';
import { medianSeconds, seconds } from './timing.ts';

const TASKS = 5000;
const TIMES = 5;

const WATCH_THREAD = `window.longest = 0;
  new PerformanceObserver((list) => list.getEntries().forEach(({ duration }) => (longest = Math.max(longest, duration))))
    .observe({ type: 'longtask' });`;

export async function* webPage() {
  const fleet = new Fleet();
  const change = await writeLargeEpic(fleet.root, 'port', TASKS);
  const [browser, ui] = await Promise.all([launchChromium(), serve(fleet)]);
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
    await page.addInitScript(WATCH_THREAD);
    // Unlike a locator, this looks in every frame that is painted.
    const shown = (selector) => page.waitForFunction((each) => document.querySelector(each), selector);
    async function* report(what, value) {
      yield { what, value, unit: ' s' };
      const longest = await page.evaluate('[longest, (longest = 0)][0]');
      yield { what: "  the main thread's longest task (0 if under 50 ms)", value: longest, unit: ' ms' };
    }

    let next = TASKS / 2;
    yield* report(
      'open',
      await seconds(() => page.goto(`${ui.url}&epic=port`).then(() => shown(`[data-task=t${next}]`))),
    );

    let wanted = TASKS;
    async function search() {
      await page.locator('[type=search]').fill(`t${(wanted -= 97)}`);
      await shown(`[data-task=t${wanted}][aria-current=true]`);
    }
    yield* report('search, until the match is drawn', await medianSeconds(TIMES, search));

    async function update() {
      const task = `t${next++}`;
      change([{ id: task, state: 'done' }], [{ type: 'task_landed', task, commit: 'f'.repeat(40), wave: 999 }]);
      await page.waitForFunction((done) => document.querySelector('.figures strong').textContent === `${done}`, next);
    }
    yield* report('update, with up to 1 s until the page asks', await medianSeconds(TIMES, update));

    const click = (name, selector) => () =>
      page
        .locator(`.tasks button:text-is("${name}")`)
        .click()
        .then(() => shown(selector));
    await page.locator('[type=search]').clear();
    yield* report('draw the 500 nearest tasks', await seconds(click('wider', '.place:nth-of-type(500)')));
    yield* report('show the board', await seconds(click('board', '.lane')));

    const headers = { authorization: `Bearer ${ui.token}` };
    const ask = async (since) => (await fetch(`${ui.origin}/api/epic?id=port&since=${since}`, { headers })).json();
    const { version } = await ask(0);
    yield {
      what: 'answer while nothing changes',
      value: 1000 * (await medianSeconds(TIMES, () => ask(version))),
      unit: ' ms',
    };
  } finally {
    await Promise.all([browser.close(), ui.stop()]);
    await fleet.remove();
  }
}
