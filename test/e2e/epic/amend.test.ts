// `fleet amend`: a change of the goal in the middle of an epic.
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { builtFile } from '../../../lib/system/package.ts';
import { answer, eventually, useFleet } from '../../support/project.ts';
import { byCall, NO_FINDINGS, prompts, reviewedBy, YES } from '../../support/scripts.ts';
import { check, resultsOf, withChecks } from '../proof/project.ts';

const fleet = useFleet();

const task = (id, more = {}) => ({ id, spec: `Make ${id} in French.`, mode: 'auto', scope: [`${id}.txt`], ...more });
const proposal = (changes, { framing, ...more } = {}) =>
  answer({
    framing: { summary: 'All in French.', scope: 'A few files.', risks: [], approach: 'Translate.', ...framing },
    changes: changes.map((change) => ({ why: 'It is French now.', ...change })),
    ...more,
  });
const reaches = (project, state) =>
  eventually(state, async () => [await project.epic()].find((epic) => epic.state === state));

describe('an epic from a plan, in the middle of its work', () => {
  const changes = [
    { action: 'redo', id: 'word', task: task('mot', { scope: ['word.txt'] }) },
    { action: 'change', task: task('slow', { needs: ['mot'] }) },
    { action: 'change', task: task('passed', { needs: ['accent'] }) },
    { action: 'drop', id: 'extra' },
    { action: 'add', task: task('accent', { needs: ['mot'] }) },
  ];
  const checks = [check('says', 'grep -q bonjour word.txt # heron-1111', { hidden: true })];
  const project = fleet.project({
    tasks: [
      { id: 'word', scope: ['word.txt'], does: 'echo hello >word.txt' },
      { id: 'kept', scope: ['kept.txt'] },
      {
        ...{ id: 'slow', scope: ['slow.txt'], needs: ['kept'] },
        does: byCall('echo begun >slow.txt; await go', 'echo fini >>slow.txt'),
      },
      { id: 'passed', scope: ['passed.txt'], does: 'await pass; echo $CALL >>passed.txt' },
      { id: 'extra', needs: ['slow'] },
      { id: 'last', scope: ['last.txt'], needs: ['word', 'slow'], does: 'cp word.txt last.txt' },
    ],
    scripts: {
      mot: 'echo bonjour >word.txt',
      amend: byCall(
        proposal([{ action: 'drop', id: 'word' }]),
        proposal([{ action: 'add', task: task('loud') }], { checks, framing: { may_touch: ['.github/**'] } }),
        proposal(changes, { checks }),
      ),
    },
  });
  withChecks(project, check('says', 'grep -q hello word.txt'));
  const { name } = project;

  test('an answer that does not fit is corrected, and the person sees what approval would grant', async () => {
    await project.start();
    await project.called('slow');
    await eventually('the check to hold', async () => resultsOf(await project.epic()).says === 'red green');
    // `slow` may start before `kept` has landed, and nothing lands during an amendment.
    await eventually('kept to be done', async () => (await project.epic()).task.kept.state === 'done');
    const shown = await project.do('amend', name, 'Say it in $(French).');
    expect(shown).toMatch(/awaiting_approval[^]*Say it in \$\(French\)[^]*add loud[^]*protected path \.github/);
    expect(project.prompt('amend')).toMatch(/Try the fleet[^]*\$\(French\)[^]*id="word" state="done"[^]*Make word/);
    expect(project.prompt('amend', 2)).toContain('Task word is done, so it can only be redone.');
    expect(await project.refusal('amend', name, 'And more.')).toContain('open already');
  });

  test('a rejection reaches the architect, and the new list is shown before anything changes', async () => {
    await project.do('reject', name, '--note', 'Nothing loud.');
    const shown = await project.do('wait', name);
    expect(project.prompt('amend', 3)).toMatch(/Make loud in French[^]*"drop_checks"[^]*Nothing loud\./);
    expect(shown).toMatch(/redo word with mot[^]*change slow[^]*drop extra[^]*add accent[^]*delay last/);
    expect(shown).toMatch(/replace the check says[^]*heron-1111/);
    expect(shown).not.toContain('.github');
    project.signal('pass');
    await eventually('a change to pass', async () =>
      (await project.events('attempt_passed')).some(({ task }) => task === 'passed'),
    );
    const { tasks } = await project.epic();
    expect(tasks.map(({ id, state }) => `${id} ${state}`)).toEqual([
      ...['word done', 'kept done', 'slow in_progress', 'passed in_progress', 'extra ready', 'last ready'],
    ]);
  });

  test("the person's agent sees the list, but no hidden check", async () => {
    const client = new Client({ name: 'test', version: '1' });
    const server = { command: process.execPath, args: [builtFile('cli/main.js'), 'mcp'] };
    await client.connect(new StdioClientTransport({ ...server, cwd: project.repo, env: fleet.env }));
    const ask = (tool) => client.callTool({ name: tool, arguments: { epic: name } });
    const results = await Promise.all(['status', 'wait', 'events'].map(ask)).finally(() => client.close());
    expect(results.filter(({ isError }) => isError)).toEqual([]);
    expect(JSON.stringify(results)).toContain('redo word with mot');
    expect(JSON.stringify(results)).not.toContain('heron');
  });

  test('approval redoes only what was listed, and running work keeps its edits', async () => {
    await project.do('approve', name);
    project.signal('go');
    const epic = await project.wait();
    expect([epic.state, epic.task.extra.state, epic.checks[0].now]).toEqual(['awaiting_merge', 'dropped', 'green']);
    expect(project.landed().sort()).toEqual(['accent', 'kept', 'last', 'mot', 'passed', 'slow', 'word']);
    expect([project.read('slow.txt'), project.read('last.txt')]).toEqual(['begun\nfini', 'bonjour']);
    expect(project.read('passed.txt')).toBe('1\n2');
    // Both had begun, and then had to wait for what they now need.
    expect(project.landed().join(' ')).toMatch(/^(?=.*mot.*slow).*accent.*passed/);
    expect(project.prompt('slow', 2)).toContain('Make slow in French.');
    expect(['word', 'kept', 'last', 'extra', 'loud'].map((id) => project.calls(id))).toEqual([1, 1, 1, 0, 0]);
    expect(project.prompt('last')).toMatch(/Try the fleet[^]*Say it in \$\(French\)[^]*All in French/);
    expect(['slow', 'mot', 'accent', 'last'].flatMap((id) => prompts(project, id)).join()).not.toContain('heron');
  });
});

describe('a finished epic', () => {
  const project = fleet.project({
    ...reviewedBy(['r']),
    tasks: [{ id: 'a' }],
    scripts: {
      review: NO_FINDINGS,
      signoff: YES,
      amend: byCall('await never', proposal([{ action: 'add', task: task('b') }])),
    },
  });
  const { name } = project;

  test('withdrawing stops the architect, and leaves the epic as it was', async () => {
    await project.run();
    await project.do('amend', name, 'Add a bird.', '--detach');
    await project.called('amend');
    expect(await project.refusal('merge', name)).toContain('not ready');
    await project.do('amend', name, '--withdraw');
    expect([(await project.wait()).state, project.calls('signoff')]).toEqual(['awaiting_merge', 1]);
    expect(await project.refusal('amend', name, '--withdraw')).toContain('no open amendment');
  });

  test('a proposal is shown during a pause, outlives a kill -9, and needs a new sign-off', async () => {
    await project.do('pause', name);
    await project.do('amend', name, 'Add b.', '--detach');
    await reaches(project, 'awaiting_approval');
    await fleet.crash();
    await project.do('approve', name);
    expect([(await project.wait()).state, project.calls('b')]).toEqual(['paused', 0]);
    await project.do('resume', name);
    expect([(await project.wait()).state, project.landed()]).toEqual(['awaiting_merge', ['a', 'b']]);
    expect(['amend', 'signoff', 'a'].map((step) => project.calls(step))).toEqual([2, 2, 1]);
    expect(project.prompt('signoff', 2)).toContain('Add b.');
    expect(project.prompt('signoff', 2)).not.toContain('bird');
  });
});
