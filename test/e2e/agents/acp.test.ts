// Gemini CLI through the `acp` driver, under the `fleet` command.
import { readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { parseConfig } from '../../../lib/config/config.ts';
import { packageFile } from '../../../lib/system/package.ts';
import { acpAgent } from '../../support/acp-agents.ts';
import { drop, inOrder, say, shell, stall, startModelServer, TOKENS } from '../../support/model-server.ts';
import { newFolder, useNewcomer } from '../../support/newcomer.ts';
import { eventually } from '../../support/project.ts';
import { DUMMY_KEY } from '../../support/real-agents.ts';
import { byPrompt } from './real-fleet.ts';

const fleet = await useNewcomer();
const model = await startModelServer();
afterAll(() => model.close());
const { agent, env } = acpAgent('gemini')(model, fleet.env.HOME);
const bin = newFolder(fleet);
symlinkSync(packageFile('node_modules/.bin/gemini'), join(bin, 'gemini'));
Object.assign(fleet.env, env, { PATH: `${bin}:${fleet.env.PATH}` });

test('init names it, and doctor has it answer over the protocol with no model call', async () => {
  const project = fleet.project();
  const file = join(project.repo, 'fleet.yaml');
  rmSync(file);
  project.commit({});
  await project.do('init', '--test', 'true');
  const { agents } = parseConfig(readFileSync(file, 'utf8'), 'fleet.yaml');
  expect(agents.gemini).toMatchObject({ driver: 'acp', command: ['gemini'], family: 'google' });

  project.reconfigure({ agents: { gemini: agents.gemini, wrong: { driver: 'acp', command: ['ls', '--acp'] } } });
  const { checks } = JSON.parse((await project.exec('doctor', '--json')).stdout);
  expect(Object.fromEntries(checks.map((check) => [check.name, check]))).toMatchObject({
    'agent gemini': { ok: true, detail: expect.stringMatching(/gemini \d+\.\d+/) },
    'login gemini': { ok: true, detail: `from GEMINI_API_KEY, for ${new URL(model.url).host}` },
    'agent wrong': { ok: false, detail: expect.stringContaining('ls exited') },
  });
  expect(model.requests).toEqual([]);
});

test('P8, P9, P12: one session lasts through an outage, a step limit and a red gate, and gets a message', async () => {
  let injected;
  const sent = new Promise((resolve) => (injected = resolve));
  model.script = byPrompt({
    'Make work.': inOrder(drop, shell('echo draft-$((6 * 7)) | tee draft'), shell('ls .'), shell('ls ..'), stall),
    'limits.agent_steps': inOrder(shell('cp draft red'), () => sent.then(() => say(`Drafted it with ${DUMMY_KEY}.`))),
    'Use blue.': () => say('It is blue.'),
    'the gate found draft-42': inOrder(shell('rm red'), say('Mended it.')),
  });
  const project = fleet.project({
    gates: { test: '[ ! -e red ] || { echo the gate found $(cat red); exit 1; }' },
    tasks: [{ id: 'work' }],
    config: { agents: { gemini: agent }, limits: { agent_steps: 2 } },
  });
  await project.start();
  await eventually('the first repair', () => model.requests.at(-1)?.text.includes('cp draft red'));
  await project.do('inject', `${project.name}/work`, 'Use blue.');
  expect(await project.events('message_delivered')).toEqual([]);
  injected();
  const { state, task } = await project.wait();

  expect([state, project.read('draft')]).toEqual(['awaiting_merge', 'draft-42']);
  expect(task.work).toMatchObject({ attempts: 1, failures: 0, spend: { tokens: 8 * TOKENS.total } });
  expect(await project.events('attempt_repair')).toMatchObject([{ gate: 'agent' }, { gate: 'test' }]);
  expect(await project.events('message_delivered')).toMatchObject([{ tier: 'B' }]);
  const { text } = model.requests.at(-1);
  expect(text).toMatch(
    /Make work[^]*draft-42[^]*limits\.agent_steps[^]*Drafted it[^]*Use blue[^]*the gate found draft-42/,
  );
  const shown = project.git('log', project.branch) + (await project.do('logs', project.name, 'work'));
  expect(shown).toContain('Drafted it with');
  expect(shown).not.toContain(DUMMY_KEY);
});
