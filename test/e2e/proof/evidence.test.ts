// Findings that are judged by running them, and the verifier with a web application and Chromium.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { answer, useFleet } from '../../support/project.ts';
import { byCall, NO_FINDINGS, prompts, reviewedBy, YES } from '../../support/scripts.ts';
import { launchChromium, serve, visit } from '../web/browser.ts';
import { check, withChecks } from './project.ts';

const fleet = useFleet();
const finding = (title, repro) => ({ title, file: 'a.txt', detail: `Seen: ${title}.`, repro });

test("a red repro confirms, a green one drops, one that cannot run goes to a vote, and a reviewer's edits are gone", async () => {
  const findings = [
    finding('Real', 'test -e mended'),
    finding('Imagined', 'test ! -e scribble'),
    finding('Unclear', 'no-such-command'),
  ];
  const project = fleet.project({
    ...reviewedBy(['r']),
    tasks: [{ id: 'a' }],
    scripts: {
      review: byCall(`touch scribble mended || exit\n${answer({ findings })}`, NO_FINDINGS),
      confirm: answer({ confirmed: false, reason: 'I looked.' }),
      'fix-1': byCall('touch beside-the-point', 'touch mended'),
      signoff: YES,
    },
  });
  const epic = await project.run();
  expect([epic.state, epic.tasks.map(({ title }) => title)]).toEqual(['awaiting_merge', ['a', 'fix: Real']]);
  expect(prompts(project, 'confirm')).toEqual([expect.stringContaining('Unclear')]);
  expect(await project.events('attempt_repair')).toMatchObject([{ task: 'fix-1', gate: 'check' }]);
  expect(project.files()).not.toContain('scribble');
});

test('a verifier that gives no answer is a no, and no reviewer is paid after it', async () => {
  const project = fleet.project({
    ...reviewedBy(['r'], { roles: { verifier: 'r' } }),
    tasks: [{ id: 'a' }],
    scripts: { review: NO_FINDINGS, verify: 'exit 1', signoff: YES },
  });
  expect(await project.run()).toMatchObject({
    state: 'waiting_on_human',
    votes: [{ reviewer: 'r (verifier)', approve: false }],
  });
  expect(project.calls('signoff')).toBe(0);
});

describe('the verifier of a web application', () => {
  const HOSTILE = '<img src=x onerror=alert(1)>';
  const SERVER = `const { readFileSync } = require('fs');
require('http').createServer((request, response) => {
  console.log(request.method, request.url);
  response.setHeader('content-type', 'text/html').end(readFileSync('index.html'));
}).listen(8080, '127.0.0.1', () => console.log('listening'));`;
  /** Serves the page, opens it in Chromium, and exits 0 if its script has worked out the total. */
  const USE = `mkdir fleet-evidence; node server.js >fleet-evidence/server.log &
until grep -qs listening fleet-evidence/server.log; do sleep 0.05; done
chromium --headless --no-sandbox --disable-gpu --disable-background-networking --window-size=400,300 \\
  --host-resolver-rules='MAP * ~NOTFOUND, EXCLUDE 127.0.0.1' --screenshot=fleet-evidence/page.png \\
  --dump-dom http://127.0.0.1:8080/till >page.html 2>fleet-evidence/browser.log
kill $!; grep -q '<p>Total: 5</p>' page.html`;
  const page = (sum) => `echo '<body><script>document.write("<p>Total: " + (${sum}) + "</p>")</script>' >index.html`;
  const summary = `The till adds up. ${HOSTILE}\x1b[2J`;
  const wrong = answer({ findings: [finding('The total is joined as text', `! grep '"2"' index.html`)] });
  const project = withChecks(
    fleet.project({
      files: { 'server.js': SERVER },
      tasks: [{ id: 'a', does: page('"2" + 3') }],
      config: { roles: { verifier: 'worker' } },
      scripts: {
        verify: `if ${USE}; then\n${answer({ findings: [], summary })}else\n${wrong}fi`,
        'fix-1': page('2 + 3'),
      },
    }),
    check('page', `test -e index.html # ${HOSTILE}`, { about: `There is a page. ${HOSTILE}` }),
  );

  test('finds what the gates miss, and status points to its screenshot and log', async () => {
    const epic = await project.run();
    expect([epic.state, project.landed(), project.calls('verify')]).toEqual(['awaiting_merge', ['a', 'fix-1'], 2]);
    const shown = await project.do('status', project.name);
    const [, folder] = /Its screenshots and logs: (.*)/.exec(shown);
    expect(readFileSync(join(folder, 'page.png'), 'latin1')).toMatch(/^\x89PNG[^]*IEND/);
    expect(readFileSync(join(folder, 'server.log'), 'utf8')).toContain('GET /till');
    expect(shown).not.toContain('\x1b');
    expect(project.files().filter((path) => path.includes('evidence'))).toEqual([]);
  });

  test('has its words and the checks shown as text on the page', async () => {
    const [browser, ui] = await Promise.all([launchChromium(), serve(fleet)]);
    try {
      const { page, faults } = await visit(browser, `${ui.url}&epic=${project.name}`);
      const section = page.getByRole('region', { name: 'Checks' });
      const text = await section.textContent();
      for (const part of ['There is a page.', 'test -e index.html #', 'The till adds up.'])
        expect(text).toContain(`${part} ${HOSTILE}`);
      expect([await section.locator('img').count(), faults]).toEqual([0, []]);
    } finally {
      await Promise.all([browser.close(), ui.stop()]);
    }
  });

  test('is named in the merge', async () => {
    await project.do('merge', project.name);
    expect(project.git('log', '-1', '--format=%b', 'main')).toContain(
      `Used by worker (verifier). The till adds up. ${HOSTILE}\n`,
    );
  });
});
