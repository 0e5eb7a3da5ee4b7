import { mkdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readSupervisorInfo } from '../../../lib/root/supervisor-info.ts';
import { mailboxWorkflowId } from '../../../lib/domain/ids.ts';
import { Root } from '../../../lib/root/root.ts';
import { clientFor } from '../../../workers/temporal/connection.ts';
import { eventually, useFleet } from '../../support/project.ts';
import { askOf, nodeOf, reaches, spawn, statusOf } from './nodes.ts';

const fleet = useFleet();
const nodeThat = (turn: string, config = {}) => fleet.project({ scripts: { turn }, config });

test('tier B: a message waits for the next turn, outlives a turn that fails, and a done node takes none', async () => {
  const project = nodeThat(`case $CALL in
    1) await go; echo first >shed.txt ;;
    2) exit 1 ;;
    3) echo second >>shed.txt ;;
    4) await last; echo FLEET-DONE ;;
  esac`);
  const id = await spawn(project);
  await project.called('turn');
  expect(await project.json('inject', id, 'Use $(blue).')).toEqual({ message: expect.any(String), tier: 'B' });
  expect((await nodeOf(fleet, id)).messages).toMatchObject([{ state: 'queued' }]);
  expect((await fleet.status()).leases).toMatchObject([{ node: id }]);

  project.signal('go');
  expect((await reaches(fleet, id, 'idle', 1)).messages).toMatchObject([{ state: 'delivered', tier: 'B' }]);
  expect([1, 2, 3].map((call) => project.prompt('turn', call).includes('Use $(blue).'))).toEqual([false, true, true]);
  expect(project.read('shed.txt', `fleet-node/${id}`)).toBe('first\nsecond');
  expect(project.git('rev-parse', 'main')).toBe(project.base);

  await project.do('inject', id, 'Wake up.');
  await project.called('turn', 4);
  await project.do('inject', id, 'One more thing.');
  project.signal('last');
  await reaches(fleet, id, 'done', 3);
  expect(project.prompt('turn', 4)).not.toContain('blue');
  expect(await project.refusal('inject', id, 'Too late.')).toContain('is done');
  const states = (await nodeOf(fleet, id)).messages.map(({ state }) => state);
  expect(states).toEqual(['delivered', 'delivered', 'undeliverable', 'undeliverable']);
  expect((await fleet.status()).undeliverable).toBe(2);
});

test('a node loses nothing to a head that cannot be installed, a turn that throws, or a branch in use', async () => {
  const project = nodeThat(
    `case $CALL in
    1) echo '{"dependencies":{"left":"1"}}' >package.json ;;
    2) cp installed seen; touch $NOTES/second; await go ;;
    3) echo FLEET-DONE ;;
  esac`,
    { setup: 'test ! -e package.json && echo yes >installed' },
  );
  const id = await spawn(project);
  const branch = `fleet-node/${id}`;
  await reaches(fleet, id, 'idle');
  await project.do('inject', id, 'Go on.');
  await project.noted('second');
  // With a folder in the place of this file, the turn cannot record its commit.
  const change = new Root(fleet.root).job({ instanceId: id, folder: 'turns' }, 'change.json');
  rmSync(change);
  mkdirSync(change);
  project.signal('go');
  await reaches(fleet, id, 'waiting_on_human');
  rmSync(change, { recursive: true });

  project.git('switch', '--quiet', branch);
  await project.do('inject', id, 'Again.');
  expect((await reaches(fleet, id, 'waiting_on_human', 2)).reason).toContain('is checked out');
  project.git('switch', '--quiet', 'main');
  await project.do('inject', id, 'It is free.');
  await reaches(fleet, id, 'done');
  expect([project.calls('turn'), project.read('seen', branch)]).toEqual([3, 'yes']);
});

test('a parent hears of a child that is done, one that fails three turns, and one that is terminated', async () => {
  const [parent, good, bad, idle] = [':', 'touch made; echo FLEET-DONE', 'exit 1', ':'].map((turn) => nodeThat(turn));
  const id = await spawn(parent);
  const [done, failed, terminated] = await Promise.all([good, bad, idle].map((project) => spawn(project, id)));
  await reaches(fleet, terminated, 'idle');
  const root = new Root(fleet.root);
  const client = clientFor(root, readSupervisorInfo(root)!.temporal!);
  await client.workflow.getHandle(mailboxWorkflowId(root.identity.id, terminated)).terminate();
  await client.connection.close();

  await reaches(fleet, id, 'idle', 3);
  const heard = Array.from({ length: parent.calls('turn') }, (_, call) => parent.prompt('turn', call + 1)).join();
  expect(heard).toContain(`Your child ${done} is done. Its edits are on the branch fleet-node/${done}.`);
  expect(heard).toContain(`Your child ${failed} is failed.`);
  expect(heard).toContain(`Your child ${terminated} is failed.`);
  expect(bad.calls('turn')).toBe(3);
  expect(await nodeOf(fleet, done)).toMatchObject({ parent: id, state: 'done' });
  await expect(spawn(parent, done)).rejects.toThrow('is done');
});

test('an ask takes one answer, from its own node only, and `notify` hears of it', async () => {
  const project = nodeThat('[ $CALL = 1 ] && echo "FLEET-ASK: Which colour? | priority: 2"; :', {
    notify: 'cat >>../notes/notices',
  });
  const [id, other] = await Promise.all([spawn(project), spawn(nodeThat(':'))]);
  const { token, ...ask } = await askOf(fleet, id);
  expect(ask).toMatchObject({ question: 'Which colour?', priority: 2, default: null, deadlineAt: null });
  expect(await project.refusal('inject', other, 'Red.', '--token', token)).toContain(`an ask of ${id}`);
  expect(await project.refusal('inject', id, 'Red.', '--token', 'nonsense')).toContain('no ask with the token');
  await project.do('inject', id, 'This is no answer.');
  expect(await nodeOf(fleet, id)).toMatchObject({ state: 'waiting_on_human', messages: [{ state: 'queued' }] });

  const colours = ['Green.', 'Blue.', 'Pink.'];
  const replies = await Promise.all(colours.map((colour) => project.exec('inject', id, colour, '--token', token)));
  expect(replies.map(({ exitCode }) => exitCode).sort()).toEqual([0, 1, 1]);
  expect(replies.find(({ exitCode }) => exitCode === 1)!.stderr).toContain('answered already');
  await reaches(fleet, id, 'idle', 2);
  expect(colours.map((colour) => project.prompt('turn', 2).includes(colour))).toEqual(
    replies.map(({ exitCode }) => exitCode === 0),
  );
  await project.noted('notices');
  const notices = await eventually('a notice', () => readFileSync(join(project.notes, 'notices'), 'utf8'));
  expect(JSON.parse(notices)).toMatchObject({ type: 'ask_opened', node: id, token, question: 'Which colour?' });
});

test('the fifth ask of an attempt hands its task to a person, and `notify` hears of the rest', async () => {
  const does = 'echo $CALL >>kept.txt; cp kept.txt $NOTES; echo "FLEET-ASK: Question $CALL? | default: Yes."';
  const project = fleet.project({ tasks: [{ id: 'a', does }], config: { notify: 'cat >>../notes/notices' } });
  const id = `${project.name}/a`;
  await project.start();
  for (let asks = 1, token: string | undefined; asks < 5; asks++) {
    ({ token } = await askOf(fleet, id, token));
    await project.do('inject', id, `Answer ${asks}.`, '--token', token);
  }
  const { state, task } = await project.wait();
  expect(state).toBe('waiting_on_human');
  expect(task.a).toMatchObject({ state: 'spec_needed', mode: 'manual', failures: 0 });
  expect(task.a.reason).toContain('5 questions');
  expect(project.prompt('a', 5)).toMatch(/Answer 1[^]*Answer 4/);
  const note = (name: string) => readFileSync(join(project.notes, name), 'utf8');
  expect(note('kept.txt')).toBe('1\n2\n3\n4\n5\n');
  await eventually('the last notice', () => note('notices').includes('epic_state'));
  expect(note('notices').match(/"type":"\w+"/g)).toEqual([
    ...Array(4).fill('"type":"ask_opened"'),
    '"type":"epic_state"',
  ]);
});

test('a full mailbox refuses more, and its node goes on, also into a new run', async () => {
  const project = nodeThat('await go', { limits: { history_events: 50 } });
  const id = await spawn(project);
  await project.called('turn');
  // JSON doubles these.
  const large = `Read ${'"'.repeat(65_000)}`;
  const replies = await Promise.all([1, 2, 3, 4, 5].map(() => project.exec('inject', id, large)));
  expect(replies.map(({ exitCode }) => exitCode).sort()).toEqual([0, 0, 0, 0, 1]);
  expect(replies.find(({ exitCode }) => exitCode === 1)!.stderr).toContain('512 KiB');
  project.signal('go');
  await reaches(fleet, id, 'idle', 5);
  await project.do('inject', id, large);
  await reaches(fleet, id, 'idle', 6);
  expect(project.calls('turn')).toBe(3);
});

test('a default is taken once across a crash, and tier C waits in the journal', async () => {
  const project = nodeThat(':');
  const id = await spawn(project);
  await reaches(fleet, id, 'idle');
  const open = await project.json('ask', id, 'Ever?');
  // The crash has to come first. A turn that it cut short would rightly be given the default again.
  const { token } = await project.json('ask', id, 'Now?', '--default', 'By default.', '--ttl-seconds', '8');
  const deadline = Date.now() + 8000;
  await fleet.crash();
  await project.do('down');
  expect(await project.json('inject', id, 'Left for you.')).toMatchObject({ tier: 'C' });
  expect(await statusOf(fleet)).toMatchObject({ supervisors: [], unattended: true });
  await eventually('the deadline', () => Date.now() > deadline);

  expect(await project.refusal('inject', id, 'Late.', '--token', token)).toContain('took its default');
  const { messages } = await reaches(fleet, id, 'idle', 2);
  expect(Object.fromEntries(messages.map(({ text, tier, state }) => [text, `${state} ${tier}`]))).toEqual({
    'By default.': 'delivered B',
    'Left for you.': 'delivered C',
  });
  const heard = Array.from({ length: project.calls('turn') }, (_, call) => project.prompt('turn', call + 1)).join();
  expect(heard.match(/By default\.|Left for you\.|Late\./g)!.sort()).toEqual(['By default.', 'Left for you.']);
  expect((await statusOf(fleet)).asks).toMatchObject([{ token: open.token, deadlineAt: null }]);
});
