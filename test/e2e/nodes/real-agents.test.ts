// The real agent programs under a real supervisor, judged by what the scripted model was sent.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { inOrder, say, shell, startModelServer } from '../../support/model-server.ts';
import { eventually, useFleet } from '../../support/project.ts';
import { PROGRAMS, realAgent } from '../../support/real-agents.ts';
import { nodeOf, reaches, spawn } from './nodes.ts';

// The home is a fresh one, so Fleet's own tools are looked for where they are.
const fleet = useFleet({ XDG_CACHE_HOME: process.env.XDG_CACHE_HOME ?? join(homedir(), '.cache') });
const server = await startModelServer();
afterAll(() => server.close());

const programs = Object.fromEntries(
  PROGRAMS.map((driver) => {
    const { agent, env } = realAgent(driver, server, join(fleet.folder, 'home'));
    Object.assign(fleet.env, env);
    return [driver, agent];
  }),
);

function projectWith(driver: string) {
  server.requests.length = 0;
  return fleet.project({ tasks: [{ id: 'paint' }], config: { agents: { real: programs[driver] } } });
}

test.each([
  ['pi', 'task'],
  ['pi', 'spawned node'],
  ['claude', 'task'],
  ['claude', 'spawned node'],
  ['opencode', 'task'],
  ['codex', 'spawned node'],
])('tier A: with %s, the model of a %s sees a message in its running turn', async (driver, kind) => {
  const project = projectWith(driver);
  const id = kind === 'task' ? `${project.name}/paint` : undefined;
  const proof = withResolvers();
  // The turn lasts until the message has come, and cannot end without it.
  server.script = async ({ text }) => {
    if (!text.includes('Use blue.')) return shell('echo painted >shed.txt; sleep 0.5');
    await proof.promise;
    return say('It is blue.');
  };
  const node = id ? await project.start().then(() => id) : await spawn(project);
  await eventually('the turn', () => server.requests.length > 1);

  const injected = project.json('inject', node, 'Use blue.');
  await eventually('the model to be sent it', () => server.requests.at(-1)!.text.includes('Use blue.'));
  expect((await nodeOf(fleet, node)).messages.filter(({ state }) => state !== 'queued')).toEqual([]);
  proof.resolve();
  const { message, tier } = await injected;
  expect(tier).toBe('A');

  const { messages } = await reaches(fleet, node, id ? 'done' : 'idle', 1);
  expect(messages).toMatchObject([{ id: message, state: 'delivered', tier: 'A' }]);
  const last = server.requests.at(-1)!;
  expect(last.text.match(/Use blue\./g)).toHaveLength(1);
  // No answer in words came before it, so it was still the first turn.
  expect(last.results.length).toBe(server.requests.length - 1);
  expect(project.read('shed.txt', id ? project.branch : `fleet-node/${node}`)).toBe('painted');
});

test('a turn that starts again after a crash gets the message that was delivered to it', async () => {
  const project = projectWith('opencode');
  server.script = () => shell('sleep 0.5');
  const id = await spawn(project);
  await eventually('the turn', () => server.requests.length > 0);
  await project.do('inject', id, 'Use blue.');
  await eventually('its delivery', async () => (await nodeOf(fleet, id)).messages[0]?.state === 'delivered');
  await fleet.crash();

  server.script = () => say('FLEET-DONE');
  await project.do('up');
  const { messages } = await reaches(fleet, id, 'done', 1);
  expect(messages).toMatchObject([{ state: 'delivered', tier: 'A' }]);
  expect(server.requests.at(-1)!.text).toMatch(/Keep the shed[^]*back as they were[^]*Use blue/);
});

function withResolvers() {
  let resolve!: () => void;
  return { promise: new Promise<void>((done) => (resolve = done)), resolve };
}

test('after its supervisor is killed, pi goes on in its session and repeats no effect', async () => {
  const project = projectWith('pi');
  const [effects, revived] = ['effects', 'revived'].map((name) => join(project.notes, name));
  const blind = () =>
    inOrder(
      shell(`echo one >>${effects}; echo kept >shed.txt; echo receipt-$((0 + 1))`),
      shell(`echo two >>${effects}; echo receipt-$((1 + 1))`),
      shell(`echo three >>${effects}; [ -e ${revived} ] || sleep 300`),
      say('FLEET-DONE'),
    );
  server.script = inOrder(shell('echo first-$((0 + 1))-session'), blind());
  const id = await spawn(project);
  await eventually('the third effect', () => existsSync(effects) && readFileSync(effects, 'utf8').includes('three'));
  await fleet.crash();

  writeFileSync(revived, '');
  server.script = blind();
  server.requests.length = 0;
  await project.do('up');
  await reaches(fleet, id, 'done');
  expect(readFileSync(effects, 'utf8')).toBe('one\ntwo\nthree\n');
  const [opening] = server.requests;
  expect(opening.messages).toContainEqual({ role: 'result', text: expect.stringContaining('first-1-session') });
  expect(opening.messages.at(-1)!.text).toMatch(
    /Keep the shed[^]*outcome unknown.*echo three|outcome unknown.*echo three[^]*Keep the shed/,
  );
  expect(server.requests.at(-1)!.results.slice(-3)).toEqual([
    expect.stringMatching(/already finished[^]*receipt-1/),
    expect.stringMatching(/already finished[^]*receipt-2/),
    expect.stringContaining('outcome unknown'),
  ]);
  expect(project.read('shed.txt', `fleet-node/${id}`)).toBe('kept');
});
