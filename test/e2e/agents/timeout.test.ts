// A turn that runs out of time is killed in the middle of a tool call, and its session must still open.
import { inOrder, say, shell, TOKENS } from '../../support/model-server.ts';
import { PROGRAMS } from '../../support/real-agents.ts';
import { byPrompt, useRealAgents } from './real-fleet.ts';

const { fleet, models, agents } = await useRealAgents();

test('P12: each program goes on in its session after limits.agent_timeout, also without a sandbox', async () => {
  for (const driver of PROGRAMS) {
    // Codex hands a running command back to the model after a while, so the model then waits too.
    const waits = () => new Promise(() => undefined);
    models[driver].script = byPrompt({
      [`Make ${driver}.`]: inOrder(shell(`echo begun-$((6 * 7)) | tee ${driver}`), shell('sleep 600'), waits),
      'limits.agent_timeout': inOrder(shell(`echo finished >>${driver}`), say('Done.')),
    });
  }
  const project = fleet.project({
    tasks: PROGRAMS.map((driver) => ({ id: driver, agent: driver })),
    config: { agents, limits: { agent_timeout: '50s' }, waves: { concurrency: 4 }, sandbox: { kind: 'none' } },
  });
  const { task } = await project.run();

  for (const driver of PROGRAMS) {
    expect(project.read(driver)).toBe('begun-42\nfinished');
    expect(models[driver].requests.at(-1).text).toMatch(/Make \w+\.[^]*begun-42[^]*limits\.agent_timeout/);
    expect(task[driver]).toMatchObject({ attempts: 1, failures: 0 });
    // Some programs report a call only once its tools have ended, so the one that was cut short may be missing.
    expect([3, 4]).toContain(task[driver].spend.tokens / TOKENS.total);
  }
});
