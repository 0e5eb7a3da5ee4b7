import { until } from '../sandbox/world.ts';
import { fail, inOrder, type Reply, say, shell, stall } from '../support/model-server.ts';
import { conversation } from './conversation.ts';

/** A model call that lasts until the test lets it end. */
function held(reply: Reply) {
  let release!: () => void;
  const released = new Promise<Reply>((resolve) => (release = () => resolve(reply)));
  return { script: () => released, release };
}

describe.each(['pi', 'claude'] as const)('%s', (driver) => {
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
