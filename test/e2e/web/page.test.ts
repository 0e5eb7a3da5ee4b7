import { answer, eventually, useFleet } from '../../support/project.ts';
import { button, launchChromium, post, serve, visit } from './browser.ts';

const HOSTILE = '<img src=//example.invalid/x onerror=alert(1)><script>alert(2)</script>';

const fleet = useFleet();
let browser, ui;
beforeAll(async () => ([browser, ui] = await Promise.all([launchChromium(), serve(fleet)])));
afterAll(() => Promise.all([browser?.close(), ui?.stop()]));

test('a person takes an epic from its framing to its review, and hostile text stays text', async () => {
  const framing = (summary) =>
    answer({ summary, scope: 'All.', risks: [HOSTILE], approach: 'Write.', may_touch: ['Makefile'] });
  const tasks = [
    { id: 'constructor', title: HOSTILE, spec: `Spec ${HOSTILE}`, mode: 'auto' },
    { id: 'next', spec: 'Go on.', mode: 'auto', needs: ['constructor'] },
  ];
  const project = fleet.project({
    scripts: {
      frame: `if [ $CALL = 1 ]; then ${framing('First thought.')} else ${framing('Second thought.')} fi`,
      decompose: answer({ tasks }),
      constructor: `if [ $CALL = 1 ]; then echo 'FLEET-ASK: Which? ${HOSTILE} | default: red'; exit; fi
        printf '%s\\342\\200\\256\\n' '${HOSTILE}' >page.html; printf 'Log \\033[31m%s\\n' '${HOSTILE}'; await go`,
    },
  });
  const { name } = project;
  const { page, faults } = await visit(browser, ui.url);
  await page.getByText('No epic has run here yet').waitFor();
  expect(page.url()).not.toContain(ui.token);

  await project.do('run', `Goal ${HOSTILE}`, '--name', name);
  await button(page.getByRole('article', { name: `Framing: ${name}` }), 'Read and decide').click();
  const proposal = page.getByRole('article', { name: `Framing of ${name}` });
  expect(await proposal.innerText()).toContain(
    `- ${HOSTILE}\n\nAPPROVING ALSO ALLOWS\n\n- changing the protected path Makefile`,
  );
  expect(await page.getByRole('heading', { name: /^Goal/ }).innerText()).toBe(`Goal ${HOSTILE}`);

  await button(proposal, 'Ask for changes').click();
  await proposal.getByRole('textbox').fill('Think again.');
  await page.keyboard.press('Enter');
  await proposal.getByText('Second thought.').waitFor();
  expect(project.prompt('frame', 2)).toContain('Think again.');
  await button(proposal, 'Read the new one').click();
  await button(proposal, 'Approve').click();

  const question = page.getByRole('article', { name: `Question: ${name}/constructor` });
  expect(await question.innerText()).toMatch(
    /Which\? <img .*<\/script>\s+In \d+m \d+s \(.*\) it takes the default: red/,
  );
  expect(await button(page, 'next: Blocked').innerText()).toContain('blocked by constructor');
  await question.getByRole('textbox').fill('blue');
  await button(question, 'Answer').click();
  await question.waitFor({ state: 'detached' });

  await button(page, 'constructor: Running').click();
  const drawer = page.getByRole('dialog');
  await drawer.getByRole('log').getByText(`Log ${HOSTILE}`).waitFor();
  expect(project.prompt('constructor', 2)).toContain('blue');
  await button(drawer, 'diff').click();
  expect(await drawer.locator('.added').innerText()).toContain(`+${HOSTILE}<U+202E>`);
  await button(drawer, 'spec').click();
  await drawer.getByText(`Spec ${HOSTILE}`).waitFor();

  const { temporal } = await fleet.status();
  // The drawer may have read its link before the attempt went on.
  const link = await eventually('the link', async () => {
    const href = await drawer.getByRole('link', { name: 'Open in Temporal' }).getAttribute('href');
    return decodeURIComponent(href).includes('/1.2@') && href;
  });
  const described = await fetch(link.replace(temporal.ui, `${temporal.ui}/api/v1`));
  expect((await described.json()).workflowExecutionInfo).toMatchObject({
    execution: { workflowId: expect.stringContaining(`${name}/constructor/1.2@`) },
    type: { name: 'attempt' },
  });

  await drawer.getByRole('textbox').fill(`Mind ${HOSTILE}`);
  await button(drawer, 'Send').click();
  await drawer.getByText('you · queued').waitFor();
  project.signal('go');
  await button(page, 'constructor: Done').waitFor();
  expect(project.prompt('constructor', 3)).toContain(`Mind ${HOSTILE}`);

  const finished = page.getByRole('article', { name: `Awaiting merge: ${name}` });
  await finished.waitFor();
  expect(project.landed()).toEqual(['constructor', 'next']);
  for (const type of ['merge', 'merged', 'prepare_merge'])
    expect((await post(ui, { type, epic: name })).status).toBe(400);
  expect(project.git('rev-parse', 'main')).toBe(project.base);

  await button(page, 'events').click();
  await page.getByText(`constructor asks: Which? ${HOSTILE}`).waitFor();
  await button(finished, 'Review and merge').click();
  await page.getByRole('region', { name: 'Decision' }).waitFor();
  expect(await page.locator('body script, main img, article img').count()).toBe(0);
  expect(faults).toEqual([]);
  await page.close();
});

test('the page shows conflicts, bisect steps and why a task is stuck, and hands that task back', async () => {
  const project = fleet.project({
    tasks: [
      { id: 'first', does: 'echo 1 >shared.txt' },
      { id: 'clash', does: 'echo 2 >shared.txt' },
      { id: 'good' },
      { id: 'breaks', does: 'rm -f bad.txt; [ $CALL = 1 ] && touch bad.txt; echo ok >fine.txt' },
      { id: 'stuck', does: '[ $CALL -gt 2 ] || { echo no luck >&2; exit 1; }; echo ok >stuck.txt' },
    ],
    gates: { test: '! { [ -e bad.txt ] && [ -e shared.txt ]; }' },
    config: { waves: { schedule: 'lockstep', size: 5, concurrency: 5 } },
  });
  expect((await project.run()).state).toBe('waiting_on_human');
  const { page, faults } = await visit(browser, `${ui.url}&epic=${project.name}&view=board`);

  const history = page.getByRole('region', { name: 'History' });
  for (const name of [
    'clash, attempt 1: Conflict',
    'clash goes back: a conflict in shared.txt',
    'breaks, attempt 1: Bisected out',
    'gate of wave 1: test is red, and bisect blames breaks',
    'bisect gate up to good: green',
    'breaks, attempt 2: Landed',
    'stuck, attempt 2: Red',
  ])
    await history.getByRole('button', { name }).first().waitFor();

  await button(page.getByRole('region', { name: 'Tasks' }), 'stuck: Needs you').click();
  await button(page.getByRole('dialog'), 'attempts').click();
  expect(await page.getByRole('dialog').getByRole('article').first().innerText()).toMatch(/Attempt 2\s+Red[^]*no luck/);

  await button(page.getByRole('article', { name: `Task: ${project.name}/stuck` }), 'Hand it to the fleet').click();
  await button(page.getByRole('region', { name: 'Done' }), 'stuck: Done').waitFor();
  expect(project.landed()).toContain('stuck');
  expect(faults).toEqual([]);
  await page.close();
});

test('the page pauses and resumes an epic, and talks to a spawned node', async () => {
  const project = fleet.project({
    tasks: [{ id: 'a', does: 'await go; echo a >a.txt' }],
    scripts: { turn: 'echo "This is turn $CALL."' },
  });
  await project.start();
  const { node } = await project.json('spawn', '-', 'README.md');
  const { page, faults } = await visit(browser, `${ui.url}&epic=${project.name}`);

  await button(page, 'Pause').click();
  await button(page.getByRole('article', { name: `Paused: ${project.name}` }), 'Resume').click();
  await button(page, 'Pause').waitFor();
  project.signal('go');
  expect((await project.wait()).state).toBe('awaiting_merge');

  await page.getByRole('navigation').getByRole('button', { name: node }).click();
  const drawer = page.getByRole('dialog', { name: node });
  await drawer.getByText('This is turn 1.').waitFor();
  await drawer.getByRole('textbox').fill('Once more.');
  await page.keyboard.press('Enter');
  await drawer.getByText('This is turn 2.').waitFor();
  await drawer.getByText('you · delivered').waitFor();
  expect(project.prompt('turn', 2)).toContain('Once more.');
  expect(faults).toEqual([]);
  await page.close();
});
