// Work goes from one build of Fleet to another, whose workflows cannot replay its histories.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { openDatabase } from '../../../lib/journal/database.ts';
import { STATE_VERSION } from '../../../lib/domain/state/checkpoint.ts';
import { askOf, reaches, spawn, statusOf } from '../nodes/nodes.ts';
import { anotherBuild, switchBuild } from '../../support/another-build.ts';
import { answer, eventually, useFleet } from '../../support/project.ts';

const fleet = useFleet();
const other = anotherBuild(join(fleet.folder, 'other'));

const supervisor = async () => (await statusOf(fleet)).supervisors[0];
const landings = async (project) => (await project.events('task_landed')).map(({ task }) => task);

describe('open work', () => {
  const busy = fleet.project({
    tasks: [
      { id: 'landed' },
      { id: 'writing', needs: ['landed'], does: 'await write; touch writing' },
      { id: 'gated', needs: ['landed'], does: 'touch slow' },
      { id: 'asks', does: 'touch asks$CALL; [ $CALL != 1 ] || echo "FLEET-ASK: Which?"' },
    ],
    gates: { test: '[ ! -e slow ] || { touch $NOTES/gating; until [ -e $NOTES/gate.signal ]; do sleep 0.1; done; }' },
    scripts: { turn: 'touch node$CALL; [ $CALL != 1 ] || await turn' },
    config: { limits: { history_events: 80 } },
  });
  const published = fleet.project({
    tasks: [{ id: 'a', does: 'await go; touch a' }],
    agents: { judge: 'one' },
    scripts: { review: answer({ findings: [] }), signoff: answer({ approve: true, reason: 'Fine.' }) },
    config: { review: { reviewers: ['judge'], families: 1 } },
  });

  let node;
  let commit;

  beforeAll(async () => {
    node = await spawn(busy, '-', '--cap', '2');
    await Promise.all([busy.start(), published.start()]);
    // The epic has tried to publish, and does not know that the branch has moved.
    published.git('switch', '--quiet', '--create', published.branch);
    published.signal('go');
    expect(await published.wait()).toMatchObject({ state: 'paused' });
    published.git('switch', '--quiet', 'main');
    const folder = readdirSync(join(fleet.root, 'projects')).find((name) => name.startsWith(`${published.name}-`));
    ({ commit } = JSON.parse(readFileSync(join(fleet.root, 'projects', folder, 'jobs/tasks/a/1/change.json'))));
    published.git('branch', '--force', published.branch, commit);

    await Promise.all([busy.called('writing'), busy.noted('gating'), busy.called('turn')]);
    await busy.do('inject', `${busy.name}/writing`, 'Mind the otter.');
    await busy.do('inject', node, 'And the walrus.');
  });

  test('is taken over by the first command of another build, and again after a crash', async () => {
    const ask = await askOf(fleet, `${busy.name}/asks`);
    const before = await supervisor();

    switchBuild(fleet, other);
    await busy.do('inject', ask.node, 'This one.', '--token', ask.token);
    const after = await supervisor();
    expect([after.pid === before.pid, after.cap]).toEqual([false, 2]);
    // And straight back, after a crash, while the same turns are still unfinished.
    await fleet.crash();
    switchBuild(fleet);
    await busy.do('up');
    for (const name of ['write', 'gate', 'turn']) busy.signal(name);
  });

  test('goes on with its attempts, its messages and its answer, and repeats no finished turn', async () => {
    const epic = await busy.wait();
    expect(epic).toMatchObject({ state: 'awaiting_merge', tasks: Array(4).fill({ attempts: 1, failures: 0 }) });
    expect(await landings(busy)).toEqual(busy.landed());
    expect(busy.landed().sort()).toEqual(['asks', 'gated', 'landed', 'writing']);
    expect([busy.calls('landed'), busy.calls('gated')]).toEqual([1, 1]);
    expect(busy.files()).toContain('asks1');
    expect(busy.prompt('writing', busy.calls('writing'))).toContain('Mind the otter.');
    expect(await busy.events('message_delivered')).toHaveLength(2);
    const seqs = (await busy.events()).map(({ seq }) => seq);
    expect(seqs).toEqual(seqs.map((_, index) => index + 1));
    await busy.do('merge', busy.name);
  });

  test('goes on with the turn of a node', async () => {
    expect((await reaches(fleet, node, 'idle', 1)).messages).toMatchObject([{ state: 'delivered' }]);
    expect(busy.prompt('turn', busy.calls('turn'))).toContain('And the walrus.');
  });

  test('counts a task that was on the branch already as done, once, and reviews it', async () => {
    expect(await published.epic()).toMatchObject({ state: 'paused', task: { a: { state: 'done', commit } } });
    await published.do('resume', published.name);
    expect(await published.wait()).toMatchObject({ state: 'awaiting_merge' });
    expect([await landings(published), published.landed()]).toEqual([['a'], ['a']]);
    expect(await published.events('review_finished')).toMatchObject([{ tasks: ['a'] }]);
  });
});

test('what the journal had not taken yet reaches it, and an epic that was ending ends', async () => {
  const landing = fleet.project({
    tasks: [
      { id: 'a', does: 'await go; touch a' },
      { id: 'b', needs: ['a'] },
    ],
  });
  const ending = fleet.project({ tasks: [{ id: 'a', does: 'await never' }] });
  await Promise.all([landing.start(), ending.start()]);
  await Promise.all([landing.called('a'), ending.called('a')]);

  const lock = openDatabase(join(fleet.root, 'fleet.sqlite'), { timeout: 5000 });
  lock.exec('BEGIN IMMEDIATE');
  try {
    landing.signal('go');
    await ending.do('cancel', ending.name);
    await eventually('both tasks to land', () => landing.landed().length === 2);
    await landing.do('down');
  } finally {
    lock.close();
  }
  expect((await landing.epic()).tasks).toMatchObject([{ state: 'done' }, { state: 'done' }]);

  switchBuild(fleet, other);
  expect(await landing.wait()).toMatchObject({ state: 'awaiting_merge' });
  expect([await landings(landing), landing.landed(), landing.calls('b')]).toEqual([['a', 'b'], ['a', 'b'], 1]);
  await eventually('the epic to end', async () => (await ending.epic()).state === 'cancelled');
  expect([(await ending.epic()).task.a.state, ending.calls('a')]).toEqual(['ready', 1]);
});

test('the name of an epic that another build has closed can be used again', async () => {
  const project = fleet.project({ tasks: [{ id: 'a', does: 'await go; touch a' }] });
  switchBuild(fleet, other);
  await project.start();
  await project.do('cancel', project.name);
  await project.do('down');
  switchBuild(fleet);
  project.signal('go');
  expect((await project.run()).state).toBe('awaiting_merge');
});

describe('state of a later version', () => {
  const later = useFleet();

  test('is refused, with the supervisor up or down, and nothing changes', async () => {
    const newer = anotherBuild(join(later.folder, 'newer'), STATE_VERSION + 1);
    const project = later.project({ tasks: [{ id: 'a', does: 'await go; touch a' }] });
    switchBuild(later, newer);
    await project.start();
    await project.called('a');
    const { supervisors } = await later.status();

    switchBuild(later);
    const refusal = new RegExp(`changed nothing[^]*e1: .* version ${STATE_VERSION + 1}, .* up to ${STATE_VERSION}`);
    expect(await project.refusal('wait', project.name)).toMatch(refusal);
    expect((await later.status()).supervisors).toMatchObject([{ pid: supervisors[0].pid }]);
    await project.do('down');
    expect(await project.refusal('up')).toMatch(refusal);

    switchBuild(later, newer);
    project.signal('go');
    expect(await project.wait()).toMatchObject({ state: 'awaiting_merge' });
    expect(await project.events('attempt_stopped')).toEqual([]);
  });
});
