// The real Claude Code on the page. Only its model is scripted.
import { fail, inOrder, shell, startModelServer } from '../../support/model-server.ts';
import { useNewcomer } from '../../support/newcomer.ts';
import { DUMMY_KEY, realAgent } from '../../support/real-agents.ts';
import { button, expectAccessible, launchChromium, serve, visit } from './browser.ts';

const fleet = await useNewcomer();
let browser, ui, model;
afterAll(() => Promise.all([browser?.close(), ui?.stop(), model?.close()]));

test("the page shows a real agent's log, its spend, its edits and its wait for a usage limit", async () => {
  model = await startModelServer(inOrder(shell('echo heron >bird.txt'), fail(429, { retryAfterSeconds: 3600 })));
  const { agent, env } = realAgent('claude', model, fleet.env.HOME);
  Object.assign(fleet.env, env);
  const project = fleet.project({ tasks: [{ id: 'bird' }], config: { agents: { claude: agent } } });
  [browser, ui] = await Promise.all([launchChromium(), serve(fleet), project.start()]);
  const { page, faults } = await visit(browser, `${ui.url}&epic=${project.name}`);

  const card = page.getByRole('region', { name: 'Tasks' }).getByRole('button', { name: /^bird: / });
  await card.getByText(/usage limit/).click();
  const drawer = page.getByRole('dialog');
  await button(drawer, 'log').click();
  await drawer.getByRole('log').getByText('echo heron >bird.txt').waitFor();
  await drawer.getByText(/1,100 tokens, \$0\.0\d/).waitFor();
  const shown = await drawer.innerText();
  expect(shown).toContain('claude has reached its usage limit');
  expect(shown).not.toMatch(/editing|\dT\d\d:/);
  expect(shown).not.toContain(DUMMY_KEY);
  await expectAccessible(page);
  await button(drawer, 'diff').click();
  await drawer.getByText('+heron').waitFor();
  expect(faults).toEqual([]);
});
