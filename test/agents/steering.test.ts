import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { read, until } from '../sandbox/world.ts';
import { fail, inOrder, type Reply, say, shell, stall, tool } from '../support/model-server.ts';
import { INSTALLS, wrapped } from '../support/real-agents.ts';
import { conversation, noSandbox } from './conversation.ts';

/** A model call that lasts until the test lets it end. */
function held(reply: Reply) {
  let release!: () => void;
  const released = new Promise<Reply>((resolve) => (release = () => resolve(reply)));
  return { script: () => released, release };
}

describe.each(INSTALLS)('%s', (driver) => {
  test('reports a message delivered once the model has answered a request that held it', async () => {
    const [first, second] = [held(shell('sleep 0.5')), held(say('Done, in blue.'))];
    const { server, start } = await conversation(driver, inOrder(first.script, second.script));
    const turn = start('Paint the shed.');
    await until(() => server.requests.length === 1 && turn.steer !== undefined);
    turn.steer!({ id: 'm1', text: '/clear Use blue.' });
    turn.steer!({ id: 'm2', text: '/clear Use blue.' });
    first.release();
    await until(() => server.requests.at(-1)!.text.includes('Use blue.'));
    expect(turn.delivered()).toEqual([]);

    second.release();
    expect(await turn.end).toEqual({ kind: 'finished', message: 'Done, in blue.' });
    expect(turn.delivered()).toEqual(['m1', 'm2']);
    expect(server.requests.at(-1)!.text.match(/\/clear Use blue\./g)).toHaveLength(2);
    expect(server.requests.at(-1)!.text).toContain('Paint the shed.');
  });

  test('reports a message that races the last answer delivered only if the model got it', async () => {
    const last = held(say('Done.'));
    const { server, start } = await conversation(driver, inOrder(last.script, say('Noted.')));
    const turn = start('Paint the shed.');
    await until(() => server.requests.length === 1 && turn.steer !== undefined);
    turn.steer!({ id: 'late', text: 'Use blue.' });
    last.release();
    const end = await turn.end;
    const seen = server.requests.some(({ text }) => text.includes('Use blue.'));
    expect(turn.delivered()).toEqual(seen ? ['late'] : []);
    expect(end).toEqual({ kind: 'finished', message: seen ? 'Noted.' : 'Done.' });
  });

  test.each([
    ['refused', fail(401)],
    ['never answered', stall],
  ])('does not report a message whose request was %s', async (_, reply) => {
    const first = held(shell('sleep 0.5'));
    const { server, start } = await conversation(driver, inOrder(first.script, reply));
    const turn = start('Paint the shed.');
    await until(() => server.requests.length === 1 && turn.steer !== undefined);
    turn.steer!({ id: 'm1', text: 'Use blue.' });
    first.release();
    await until(() => server.requests.length === 2);
    if (reply === stall) await turn.kill();
    expect((await turn.end).kind).toBe(reply === stall ? 'fault' : 'broken');
    expect(turn.delivered()).toEqual([]);
  });
});

/** Steers a turn while its first model call is under way. */
async function steered(driver, [firstReply, ...replies], { text = 'Use blue.', prepare = (_) => {}, ...options } = {}) {
  const first = held(firstReply);
  const talk = await conversation(driver, inOrder(first.script, ...replies));
  prepare(talk);
  const turn = talk.start('Paint the shed.', options);
  await until(() => talk.server.requests.length === 1 && turn.steer !== undefined);
  turn.steer!({ id: 'm1', text });
  first.release();
  return { ...talk, turn, end: await turn.end };
}

test.each(['opencode', 'codex'] as const)(
  '%s takes the largest message as text, opens no port for it, and keeps it for the next turn',
  async (driver) => {
    const text = `/init @README.md !\`touch ran\` $(touch ran) "\\n\n\u2028 ${'ü'.repeat(32_000)}`;
    const look = shell('sleep 0.5; cat /proc/net/tcp /proc/net/tcp6; echo "proxy $HTTPS_PROXY"');
    const { server, turn, run } = await steered(driver, [look, say('Done.')], { text });
    expect([turn.delivered(), turn.usage().length]).toEqual([['m1'], 2]);
    const [output] = server.requests[1].results;
    const listening = [...output.matchAll(/:([\dA-F]{4}) 0+:0000 0A/g)].map(([, port]) => String(parseInt(port, 16)));
    const bridged = [server.url, /proxy (\S+)/.exec(output)![1]].map((url) => new URL(url).port);
    expect(new Set(listening)).toEqual(new Set(bridged));

    const prompt = `Go on. ${'🙂'.repeat(100_000)}`;
    await run(prompt);
    const said = server.requests[2].messages.filter(({ role }) => role === 'user').slice(-2);
    expect(said.map((message) => message.text)).toEqual([text, prompt]);
  },
);

test('codex finishes a turn whose message it refused', async () => {
  const { command, shown } = wrapped('codex', ['/bin/sh', '-c', `sed -u 's/"expectedTurnId":"/&past-/' | "$@"`, 'sh']);
  const prepare = ({ agent }) => (agent.command = command);
  const { turn, end } = await steered('codex', [shell('sleep 0.5'), say('Done.')], { prepare, shown });
  expect([end, turn.delivered()]).toEqual([{ kind: 'finished', message: 'Done.' }, []]);
});

describe('opencode', () => {
  function configure({ userEnv }, change) {
    const file = join(userEnv.HOME, '.config/opencode/opencode.json');
    const config = JSON.parse(read(file));
    change(config.provider.scripted.models.priced);
    writeFileSync(file, JSON.stringify(config));
  }

  test('gives a message to the main agent and not to its subagent, and keeps the agent and variant of `args`', async () => {
    const delegate = tool('task', { description: 'Look', prompt: 'Look around.', subagent_type: 'explore' });
    const prepare = (talk) => {
      configure(talk, (model) => (model.variants = { deep: { reasoningEffort: 'high' } }));
      talk.agent.args = ['--variant', 'deep', '--agent', 'plan'];
    };
    const { server, turn, end } = await steered(
      'opencode',
      [delegate, shell('sleep 0.5'), say('Seen.'), say('Done.')],
      { prepare, sandbox: noSandbox },
    );
    expect(server.requests.map(({ text }) => text.includes('Use blue.'))).toEqual([false, false, false, true]);
    expect([end, turn.delivered()]).toEqual([{ kind: 'finished', message: 'Done.' }, ['m1']]);
    const [first, , , last] = server.requests.map(({ body }) => body as Record<string, unknown>);
    expect(last).toMatchObject({ reasoning_effort: 'high', tools: first.tools });
  });

  test('does not report a message that only the summary of a full context held', async () => {
    const prepare = (talk) => configure(talk, (model) => (model.limit = { context: 1100, output: 100 }));
    const { server, turn } = await steered('opencode', [shell('sleep 0.5'), say('A summary.'), fail(401)], { prepare });
    expect(server.requests[1]).toMatchObject({ hasShell: false, text: expect.stringContaining('Use blue.') });
    expect(turn.delivered()).toEqual([]);
  });
});
