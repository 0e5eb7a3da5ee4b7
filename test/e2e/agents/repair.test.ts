// Each real program keeps its session through repairs and a conflict, under the `fleet` command.
import { fail, inOrder, runThenSay, say, shell, stall, TOKENS } from '../../support/model-server.ts';
import { PROGRAMS } from '../../support/real-agents.ts';
import { byPrompt, useRealAgents } from './real-fleet.ts';

const { fleet, models, agents } = await useRealAgents();
const STEPS = 3;

test.each(PROGRAMS)('P12: %s goes on in its session after a step limit, a red gate and a conflict', async (driver) => {
  const model = models[driver];
  model.script = byPrompt({
    'Make work.': inOrder(
      shell('echo work >>list; echo draft-$((6 * 7)) | tee draft'),
      // A program that is killed has not yet saved the last moment of its session.
      ...Array(STEPS).fill(shell('sleep 1')),
      stall,
    ),
    'limits.agent_steps': inOrder(shell('cp draft red'), say('Drafted it.')),
    'the gate found draft-42': inOrder(shell('rm red'), say('Mended it.')),
    'These paths conflict': inOrder(shell("cat list; sed -i '/^[<=>]/d' list"), say('Merged it.')),
  });
  const project = fleet.project({
    files: { list: 'start\n' },
    gates: { test: '[ ! -e red ] || { echo the gate found $(cat red); exit 1; }' },
    tasks: [
      { id: 'first', does: 'echo first >>list' },
      { id: 'work', agent: driver },
    ],
    config: { limits: { agent_steps: STEPS }, waves: { schedule: 'lockstep' } },
  });
  project.reconfigure({ agents: { ...project.config.agents, ...agents } });
  project.commit({}, 'Add the agents');
  const { state, task, spend } = await project.run();

  expect([state, project.read('list'), project.read('draft')]).toEqual([
    'awaiting_merge',
    'start\nfirst\nwork',
    'draft-42',
  ]);
  expect(task.work).toMatchObject({ failures: 0, demotions: 1 });
  expect(await project.events('attempt_repair')).toMatchObject([{ gate: 'agent' }, { gate: 'test' }]);
  const { text } = model.requests.at(-1);
  expect(text).toMatch(
    /Make work[^]*draft-42[^]*limits\.agent_steps[^]*Drafted it[^]*the gate found draft-42[^]*Mended it[^]*These paths conflict[^]*<<<<<<<.*\nfirst\n[^]*work\n>>>>>>>/,
  );
  const tokens = (STEPS + 1 + 3 * 2) * TOKENS.total;
  expect([task.work.spend.tokens, spend.tokens]).toEqual([tokens, tokens]);
});

test('a fallback takes the turn during a usage limit, with the edits so far, and keeps it for the repair', async () => {
  models.claude.requests.length = models.pi.requests.length = 0;
  models.claude.script = inOrder(shell('echo begun >work'), fail(429, { retryAfterSeconds: 3600 }));
  models.pi.script = byPrompt({
    'Make work.': runThenSay(['echo finished >>work; touch red'], 'Finished it.'),
    'not green yet': runThenSay(['rm red'], 'Mended it.'),
  });
  const project = fleet.project({
    gates: { test: '[ ! -e red ]' },
    tasks: [{ id: 'work' }],
    config: { agents: { claude: { ...agents.claude, fallback: 'pi' }, pi: agents.pi }, roles: { worker: 'claude' } },
  });
  const { task } = await project.run();

  expect(project.read('work')).toBe('begun\nfinished');
  expect(task.work).toMatchObject({ attempts: 1, failures: 0, spend: { tokens: 5 * TOKENS.total } });
  expect((await project.events('agent_fallback'))[0]).toMatchObject({ agent: 'claude', fallback: 'pi', task: 'work' });
  expect(models.claude.requests).toHaveLength(2);
  expect(models.pi.requests.at(-1).text).toMatch(/Make work[^]*Finished it[^]*not green yet/);
});
