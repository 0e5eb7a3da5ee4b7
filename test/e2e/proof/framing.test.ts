// The architect's questions, decisions and checks, and a look at the plan.
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { anotherBuild, switchBuild } from '../../support/another-build.ts';
import { answer, eventually, useFleet } from '../../support/project.ts';
import { byCall } from '../../support/scripts.ts';
import { check, resultsOf } from './project.ts';

const fleet = useFleet();

const FRAMING = answer({
  ...{ summary: 'Greet them.', scope: 'One file.', risks: [], approach: 'Write it.' },
  decisions: [{ question: 'How loud?', choice: 'Softly.', alternatives: ['Shouting'] }],
  checks: [check('greets', 'test -e architect.txt # heron', { hidden: true }), check('vain', 'true')],
});
const asking = (question) =>
  fleet.project({
    scripts: {
      frame: byCall(`echo "FLEET-ASK: ${question}"`, FRAMING),
      decompose: answer({ tasks: [{ id: 'architect', spec: 'Greet.', mode: 'auto' }] }),
    },
  });
const answerTo = (command, text) => command.replace('ANSWER', text).split(' ').slice(1);

describe('a goal whose architect asks', () => {
  const project = asking('In which language?');
  const { name } = project;

  test('waits for the answer, and then shows the decisions first and the checks in full', async () => {
    const { state, reason, next } = await project.json('run', 'Greet the user', '--name', name);
    expect([state, reason]).toEqual(['waiting_on_human', 'The architect asks: In which language?']);
    expect(await project.refusal('approve', name)).toContain(next);
    await project.do(...answerTo(next, 'Basque'));
    expect(await project.do('wait', name)).toMatch(
      /Decisions\n +- How loud\? Softly\. \(Not: Shouting\)[^]*Summary[^]*greets, hidden.*red on the base.*\n.*heron\n.*vain.*proves nothing/,
    );
    expect(project.prompt('frame', 2)).toMatch(/In which language\?[^]*Basque/);
  });

  test('pauses with --review-plan before any task starts', async () => {
    await project.do('approve', name, '--review-plan');
    expect(await project.wait()).toMatchObject({ state: 'paused', tasks: [{ id: 'architect', attempts: 0 }] });
    expect(project.prompt('decompose')).not.toContain('heron');
  });

  test('gives a task that is called architect its own mail, and none of the answers', async () => {
    await project.do('inject', `${name}/architect`, 'Mind the comma.');
    await project.do('resume', name);
    const epic = await project.wait();
    expect([epic.state, resultsOf(epic)]).toEqual(['awaiting_merge', { greets: 'red green', vain: 'green green' }]);
    expect(project.prompt('architect')).toMatch(/How loud\? Softly\.[^]*Mind the comma/);
    expect(project.prompt('architect')).not.toMatch(/Basque|heron/);
  });
});

describe('under another build, whose deadlines are shorter since an agent cannot set one', () => {
  const waiting = asking('In which language?');
  let next;
  beforeAll(async () => {
    ({ next } = await waiting.json('run', 'Greet the user', '--name', waiting.name));
    await fleet.exec(['down']);
    const folder = join(fleet.folder, 'impatient');
    switchBuild(fleet, anotherBuild(folder));
    const bundle = join(folder, 'dist/workflow-bundle.js');
    writeFileSync(bundle, readFileSync(bundle, 'utf8').replace(/ASK_TTL_SECONDS = \d+/, 'ASK_TTL_SECONDS = 1'));
    await waiting.do('up');
  });

  test('a question from before the upgrade is still open, and takes its answer', async () => {
    expect(await waiting.do('status')).toContain('In which language?');
    await waiting.do(...answerTo(next, 'Basque'));
    expect([(await waiting.wait()).state, waiting.calls('frame')]).toEqual(['awaiting_approval', 2]);
  });

  test('a question that nobody answers takes its default', async () => {
    const project = asking('In which language? | default: Latin');
    await project.do('run', 'Greet the user', '--name', project.name, '--detach');
    await eventually('the framing', async () => (await project.wait()).state === 'awaiting_approval');
    expect(await project.events('ask_answered')).toMatchObject([{ by: 'default', answer: 'Latin' }]);
    expect(project.prompt('frame', 2)).toContain('Latin');
  });
});
