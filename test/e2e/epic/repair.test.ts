import { byCall } from '../../support/scripts.ts';
import { useFleet } from '../../support/project.ts';

const fleet = useFleet();
const failsOnWhy = { test: 'if test -e why; then cat why; exit 1; fi' };

test('P12: a red gate and a timeout each cost a round on the same edits, and no attempt', async () => {
  const project = fleet.project({
    config: { limits: { agent_timeout: '5s' } },
    gates: { lint: 'if grep -qs " $" *.txt; then echo "trailing space"; exit 1; fi' },
    tasks: [
      {
        id: 'sloppy',
        does: byCall(
          'echo "first " >sloppy.txt; echo "Wrote it."',
          'sed -i "s/ $/, round $FLEET_REPAIR/" sloppy.txt; echo Trimmed.',
        ),
      },
      { id: 'slow', does: byCall('echo half >slow.txt; await never', 'echo rest >>slow.txt') },
    ],
  });
  const { task } = await project.run();

  expect([project.read('sloppy.txt'), project.read('slow.txt')]).toEqual(['first, round 1', 'half\nrest']);
  expect([task.sloppy.failures, task.slow.failures]).toEqual([0, 0]);
  expect((await project.events('attempt_repair')).sort((a, b) => a.task.localeCompare(b.task))).toMatchObject([
    { task: 'sloppy', attempt: 1, round: 1, gate: 'lint' },
    { task: 'slow', attempt: 1, round: 1, gate: 'agent' },
  ]);
  expect(project.prompt('sloppy', 2)).toMatch(/not green yet.*trailing space/s);
  expect(project.git('log', '-1', '--format=%b', task.sloppy.commit)).toMatch(/^Wrote it\.\n\nTrimmed\.\n\nFleet-Epic/);
});

test('P9: rounds end at the limit or at a repeated failure, and each new attempt goes to the next agent', async () => {
  const project = fleet.project({
    agents: { second: 'one', third: 'two' },
    config: { roles: { escalate: ['second', 'third'] } },
    gates: failsOnWhy,
    scripts: {
      'hard-worker': 'echo "no $(echo fig pear plum | cut -d" " -f$CALL)" >why',
      'hard-second': 'echo "no plum" >why',
      'hard-third': 'ls >seen',
    },
    tasks: [{ id: 'hard' }],
  });
  const { task } = await project.run();

  const agents = (await project.events('task_dispatched')).map(({ agent }) => agent);
  expect([agents, project.calls('hard'), task.hard.failures]).toEqual([['worker', 'second', 'third'], 3 + 2 + 1, 2]);
  expect(project.read('seen')).not.toContain('why');
  expect(project.prompt('hard', 4)).toMatch(/<earlier-diff>.*\+no plum/s);
  expect(await project.json('lessons')).toMatchObject([
    { text: expect.stringMatching(/^Run the whole test suite.*no plum$/) },
  ]);
});

test('a fallback takes the turn of an agent that is unavailable', async () => {
  const project = fleet.project({
    agents: { spare: 'one' },
    scripts: { 'a-worker': 'exit 75', 'a-spare': 'echo spare >a.txt' },
    tasks: [{ id: 'a' }],
  });
  project.config.agents.worker.fallback = 'spare';
  project.reconfigure({});
  const { task } = await project.run();
  expect([project.read('a.txt'), task.a.failures]).toEqual(['spare', 0]);
  expect(await project.events('agent_fallback')).toMatchObject([{ task: 'a', agent: 'worker', fallback: 'spare' }]);
});

test('what a formatter mends in other files lands where lint is red without it', async () => {
  const project = fleet.project({
    files: { style: 'tabs\n', 'old.src': 'tabs\n' },
    gates: { lint_fix: 'cp style old.src; touch stray', lint: 'cmp style old.src' },
    tasks: [{ id: 'upgrade', does: 'echo spaces >style' }],
  });
  await project.run();
  expect([project.read('old.src'), project.calls('upgrade')]).toEqual(['spaces', 1]);
  expect(project.files()).not.toContain('stray');
});

test('P4 and P8: a new spec or a message reaches the agent before its change lands, however late it comes', async () => {
  const hold = (name) => `touch $NOTES/${name}; until test -e $NOTES/${name}.signal; do sleep 0.05; done`;
  const project = fleet.project({
    gates: {
      test_quick: `if grep -qs old a.txt; then ${hold('attempt')}; fi`,
      test: `if test -e a.txt && ! grep -q held a.txt; then ${hold('barrier')}; fi`,
    },
    tasks: [
      {
        id: 'a',
        does: byCall(
          'echo old >a.txt',
          'grep -o walnut $PROMPT >a.txt',
          'grep -q "must be held" $PROMPT && echo held >>a.txt',
        ),
      },
    ],
  });
  await project.start();
  await project.noted('attempt');
  await project.do('task', 'edit', project.name, 'a', '--spec', 'Write walnut.');
  project.signal('attempt');
  await project.noted('barrier');
  await project.do('inject', `${project.name}/a`, 'This must be held.');
  project.signal('barrier');

  const { task } = await project.wait();
  expect([project.read('a.txt'), task.a.failures, project.landed()]).toEqual(['walnut\nheld', 0, ['a']]);
  expect(project.prompt('a', 2)).toContain('The spec or a check has changed');
});
