// The architect's part: framing, decomposition and replanning. And the lessons that failures leave.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { answer, eventually, useFleet, writeFiles } from '../../support/project.ts';
import { byCall, prompts } from '../../support/scripts.ts';

const fleet = useFleet();

const framing = (summary, more = {}) =>
  answer({ summary, scope: 'Two files.', risks: ['It may be dull.'], approach: 'Write them.', ...more });
const task = (id, more = {}) => ({ id, spec: `Make ${id}.`, mode: 'auto', ...more });
const withArchitect = (options) =>
  fleet.project({
    ...options,
    agents: { architect: 'one' },
    config: { roles: { architect: 'architect' }, ...options.config },
  });

describe('a goal', () => {
  const tree = [
    { id: 'greeting', title: 'Greeting' },
    task('words', { parent: 'greeting', spec: 'Say: "hello"\n\n  # and mean it' }),
    task('ci', { parent: 'greeting', needs: ['words'], may_touch: ['.github/workflows/ci.yml'] }),
    task('launch', { mode: 'manual', reason: 'It needs a login.', needs: ['greeting'] }),
  ];
  const project = withArchitect({
    files: { 'README.md': 'A project about herons.\n' },
    scripts: {
      frame: `touch scribble 2>>$NOTES/refused\n${byCall(framing('Shout it.'), framing('Whisper it.', { may_touch: ['.github/**'] }))}`,
      decompose: byCall(
        answer({ tasks: [task('sly', { may_touch: ['fleet.yaml'] })] }),
        answer({ tasks: [task('wide', { max_files: 51 })] }),
        answer({ tasks: tree }),
      ),
      ci: 'mkdir -p .github/workflows; echo "on: push" >.github/workflows/ci.yml',
    },
  });
  const { name } = project;

  test('P1: nothing is planned or edited before approval, whatever else a person asks for', async () => {
    const shown = await project.do('run', 'Greet the user', '--name', name);
    expect(shown).toMatch(new RegExp(`awaiting_approval[^]*Shout it[^]*It may be dull[^]*fleet approve ${name}`));
    expect(project.prompt('frame')).toMatch(/Greet the user[^]*about herons/);
    expect(await project.refusal('task', 'add', name, 'early', '--spec', 'Go.', '--mode', 'auto')).toContain(
      'no tasks',
    );
    expect(await project.refusal('resume', name)).toContain('fleet approve');
    expect(await project.refusal('merge', name)).toContain('awaiting_approval');

    expect(readFileSync(join(project.notes, 'refused'), 'utf8')).toMatch(/read-only/i);
    expect([project.calls('decompose'), project.landed(), await project.events('task_dispatched')]).toEqual([
      0,
      [],
      [],
    ]);
  });

  test('a rejection gets a new framing that has seen the note, and it shows what approval would grant', async () => {
    await project.do('reject', name, '--note', 'Too loud: $(whisper) it.');
    expect(await project.do('wait', name)).toMatch(/awaiting_approval[^]*Whisper it[^]*protected path \.github\/\*\*/);
    expect(project.prompt('frame', 2)).toMatch(/Shout it[^]*Too loud: \$\(whisper\) it\./);
    expect(project.calls('decompose')).toBe(0);
  });

  test("the model's plan gets what the approved framing showed, and no more", async () => {
    await project.do('approve', name);
    const epic = await project.wait();
    expect(project.prompt('decompose')).toContain('Whisper it.');
    expect(project.prompt('decompose', 2)).toContain('may_touch has fleet.yaml, which no person has allowed');
    expect(project.prompt('decompose', 3)).toContain('max_files may be 50 at most');
    expect(epic.tasks.map(({ id, state }) => `${id} ${state}`)).toEqual([
      'greeting done',
      'words done',
      'ci done',
      'launch ready',
    ]);
    expect([epic.state, project.landed()]).toEqual(['waiting_on_human', ['words', 'ci']]);
    expect(await project.refusal('approve', name)).toContain('no framing');
  });

  test('its tree can be exported as a plan that run accepts, in which what is done stays done', async () => {
    writeFiles(project.folder, { 'plan.yaml': await project.do('export', name) });
    expect(await project.json('run', '--plan', project.plan, '--dry-run')).toMatchObject({
      goal: 'Greet the user',
      tasks: tree,
      waves: [],
      left: [{ task: 'launch' }],
    });
  });
});

test('an architect that never gives a valid answer is asked three times, and then the epic pauses', async () => {
  const project = withArchitect({ scripts: { frame: 'echo I would rather not.' } });
  const { state, reason } = await project.json('run', 'Greet the user', '--name', project.name);
  expect([state, project.calls('frame')]).toEqual(['paused', 3]);
  expect(reason).toContain('could not frame the goal');
  expect(await project.refusal('approve', project.name)).toContain('no framing');
});

const actions = (...list) => answer({ actions: list });
const FAILS = 'echo I am lost >&2; exit 1';

test('after a failure the architect can respec, split and add, but not touch what is done', async () => {
  const project = withArchitect({
    tasks: [
      { id: 'first' },
      {
        id: 'vague',
        needs: ['first'],
        does: `await landed; grep -q "in plain words" "$PROMPT" || { ${FAILS}; }; touch vague.txt`,
      },
      { id: 'huge', needs: ['vague'], does: FAILS },
      { id: 'last', needs: ['huge'] },
    ],
    scripts: {
      replan: byCall(
        actions({ action: 'respec', task: 'first', spec: 'Do it over.' }),
        actions(
          { action: 'add', tasks: [task('groundwork')] },
          { action: 'respec', task: 'vague', spec: 'Now in plain words.', needs: ['groundwork'] },
        ),
        actions({ action: 'split', task: 'huge', into: [task('left'), task('right', { needs: ['left'] })] }),
      ),
    },
  });
  await project.start();
  // `vague` starts early, and could fail before `first` is done.
  await eventually('first to be done', async () => (await project.epic()).task.first.state === 'done');
  project.signal('landed');
  const epic = await project.wait();
  expect(project.prompt('replan')).toContain('I am lost');
  expect(project.prompt('replan', 2)).toContain('Task first is done');
  expect(project.landed()).toEqual(['first', 'groundwork', 'vague', 'left', 'right', 'last']);
  expect([epic.state, epic.task.huge.state, project.calls('huge')]).toEqual(['awaiting_merge', 'dropped', 1]);
});

test('the architect does not take back a task that a person has finished while it thought', async () => {
  const project = withArchitect({
    config: { limits: { attempts: 1 } },
    tasks: [{ id: 'hard', does: FAILS }],
    scripts: { replan: `await go\n${actions({ action: 'respec', task: 'hard', spec: 'Do it over.' })}` },
  });
  await project.start();
  await project.called('replan');
  project.git('switch', '--quiet', '--detach');
  await project.do('task', 'done', project.name, 'hard', '--from', project.commit({ 'hard.txt': 'by hand' }));
  project.signal('go');
  expect([(await project.wait()).state, project.landed(), project.calls('hard')]).toEqual([
    'awaiting_merge',
    ['hard'],
    1,
  ]);
});

test('replanning is bounded, also through splits, and a repeated failure becomes a lesson once a person accepts it', async () => {
  const project = withArchitect({
    tasks: [{ id: 'hard' }],
    gates: { test: 'if ls *.txt >/dev/null 2>&1; then echo the heron must be fed first; exit 1; fi' },
    scripts: {
      replan: byCall(
        actions({ action: 'split', task: 'hard', into: [task('part')] }),
        actions({ action: 'split', task: 'part', into: [task('crumb')] }),
        actions({ action: 'split', task: 'crumb', into: [task('dust')] }),
      ),
      fed: 'touch fed',
    },
  });
  const epic = await project.run();
  expect([epic.state, project.calls('replan')]).toEqual(['waiting_on_human', 2]);
  expect(epic.task.crumb).toMatchObject({ state: 'spec_needed', mode: 'manual', failures: 2 });
  expect(prompts(project, 'crumb').join()).not.toContain('<lessons>');

  const proposed = (await project.json('lessons')).filter((lesson) => lesson.epic === project.name);
  expect(proposed).toMatchObject([{ text: expect.stringContaining('the heron must be fed first') }]);
  await project.do('lessons', '--accept', proposed[0].id);
  expect(await project.do('lessons')).not.toContain(proposed[0].id);

  await project.do('task', 'add', project.name, 'fed', '--spec', 'Feed it.', '--mode', 'auto');
  await project.wait();
  expect(project.prompt('fed')).toMatch(/<lessons>[^]*the heron must be fed first[^]*<\/lessons>/);
});
