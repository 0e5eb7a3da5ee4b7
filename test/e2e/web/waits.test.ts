// Tasks that really wait: for an outage to end, for a scope, for a slot, and for a supervisor.
import { useFleet } from '../../support/project.ts';
import { openTerminal } from '../../support/terminal.ts';
import { button, launchChromium, serve, visit } from './browser.ts';

const fleet = useFleet();
let browser, ui, watch;
beforeAll(async () => ([browser, ui] = await Promise.all([launchChromium(), serve(fleet)])));
afterAll(() => Promise.all([browser?.close(), ui?.stop()]));
afterEach(() => watch?.close());

test('the page and the terminal say what each task waits for, and run no clock for it', async () => {
  const project = fleet.project({
    tasks: [
      { id: 'outage', priority: 1, scope: ['src/**'], does: '[ -e $NOTES/up.signal ] || exit 75; await never' },
      { id: 'busy', priority: 2, does: 'await never' },
      { id: 'overlaps', scope: ['src/a.ts'] },
      { id: 'third', does: 'await never' },
    ],
    config: { waves: { concurrency: 2 } },
  });
  await project.start();
  const { page, faults } = await visit(browser, `${ui.url}&epic=${project.name}&view=board`);
  const says = (name, note) => button(page, name).getByText(note, { exact: true }).waitFor();
  watch = await openTerminal(fleet, 'fleet status --watch');

  await says('outage: Waiting', 'waits out an outage');
  await watch.shows(/~ outage +waits out an outage +│/);
  project.signal('up');
  await says('outage: Running', /^editing · \d/);
  await says('overlaps: Ready', 'waits for the scope of outage');
  await says('third: Ready', 'waits for a free slot');
  await watch.shows(/2 ready: overlaps waits for the scope of outage, third waits for a free slot/);
  expect(await project.do('status', project.name)).toMatch(/^overlaps +ready +\(waits for the scope of outage\)$/m);

  await project.do('pause', project.name);
  await says('third: Ready', 'waits for the pause to end');
  await project.do('resume', project.name);
  await button(page, 'busy: Running').waitFor();
  await fleet.exec(['down']);
  await says('busy: Waiting', 'has no supervisor');
  await watch.shows(/~ busy +has no supervisor +│/);
  expect(faults).toEqual([]);
});
