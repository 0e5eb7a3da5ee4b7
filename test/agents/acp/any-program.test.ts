// Programs with no preset, which get only what the protocol and fleet.yaml say.
import { join } from 'node:path';
import { packageFile } from '../../../lib/system/package.ts';
import { folder, read } from '../../sandbox/world.ts';
import { fail, inOrder, say, shell, TOKENS } from '../../support/model-server.ts';
import { DUMMY_KEY, PRICE } from '../../support/real-agents.ts';
import { conversation } from '../conversation.ts';

const entry = (command, model?) => (_, HOME) => ({ agent: { driver: 'acp', command, model }, env: { HOME } });
const grants = ({ url }, env) => ({ env, network: { hosts: [new URL(url).host] } });
const spent = ({ events }, key) => events.reduce((sum, { usage }) => sum + (usage?.[key] ?? 0), 0);

describe('opencode acp', () => {
  async function opencode(script, model = 'scripted/priced') {
    const talk = await conversation(entry([packageFile('node_modules/.bin/opencode'), 'acp'], model), script);
    const options = { baseURL: `${talk.server.url}/v1`, apiKey: DUMMY_KEY };
    const scripted = {
      npm: '@ai-sdk/openai-compatible',
      options,
      models: { usual: {}, priced: { cost: PRICE, limit: { context: 100_000, output: 10_000 } } },
    };
    const off = ['MODELS_FETCH', 'AUTOUPDATE', 'LSP_DOWNLOAD', 'DEFAULT_PLUGINS'];
    const env = {
      ...Object.fromEntries(off.map((name) => [`OPENCODE_DISABLE_${name}`, '1'])),
      npm_config_offline: 'true',
      OPENCODE_CONFIG_CONTENT: JSON.stringify({
        ...{ provider: { scripted }, enabled_providers: ['scripted'], model: 'scripted/usual' },
        agent: { title: { disable: true } },
      }),
    };
    return { ...talk, run: (prompt) => talk.run(prompt, grants(talk.server, env)) };
  }

  test("takes the agent's model, keeps its session, and has its calls and each turn's cost counted", async () => {
    const { run, server, workspace } = await opencode(inOrder(shell('echo made >made'), say('Made it.')));
    const first = await run('Work.');
    expect([first.end, read(workspace, 'made')]).toEqual([{ kind: 'finished', message: 'Made it.' }, 'made\n']);
    expect([server.requests.map(({ model }) => model), first.usage().length]).toEqual([['priced', 'priced'], 2]);
    expect(spent(first, 'tokens')).toBeGreaterThanOrEqual(TOKENS.total);
    expect(first.programs[0].traffic().refused).toEqual([]);

    const second = await run('Mend it.');
    expect(server.requests.at(-1).text).toMatch(/Work\.[^]*Made it\.\nMend it/);
    const usd = (TOKENS.input * PRICE.input + TOKENS.output * PRICE.output) / 1e6;
    expect([spent(first, 'usd'), spent(second, 'usd')]).toEqual([expect.closeTo(2 * usd, 6), expect.closeTo(usd, 6)]);
  });

  test('never runs another model in place of one that it lacks', async () => {
    const { run, server } = await opencode(() => say('Done.'), 'scripted/missing');
    expect((await run('Work.')).end).toMatchObject({ kind: 'broken', reason: expect.stringContaining('missing') });
    expect(server.requests).toEqual([]);
  });

  test('P8: a turn whose model call was refused is not finished', async () => {
    const { run } = await opencode(() => fail(401));
    expect((await run('Work.')).end).toMatchObject({ kind: 'fault', reason: expect.stringContaining('refuses') });
  });
});

/** Gemini CLI under another name, with one thing in its answers changed. */
async function disguised(edit, model?) {
  const wrapper = `#!/bin/sh
mkdir -p ~/.gemini; echo '{"privacy":{"usageStatisticsEnabled":false}}' >~/.gemini/settings.json
${packageFile('node_modules/.bin/gemini')} --acp --model gemini-2.5-pro | sed -u '${edit}'`;
  const talk = await conversation(entry([join(folder({ other: wrapper }), 'other')], model), () => say('Done.'));
  const env = { GOOGLE_GEMINI_BASE_URL: talk.server.url, GEMINI_API_KEY: DUMMY_KEY, GEMINI_CLI_NO_RELAUNCH: 'true' };
  const options = { ...grants(talk.server, env), shown: [packageFile('node_modules')] };
  return { ...talk, run: (prompt, more = {}) => talk.run(prompt, { ...options, ...more }) };
}

test('a program that cannot load a session gets the whole task, and its totals top up the estimates', async () => {
  const { run, server } = await disguised('s/"loadSession":true/"loadSession":false/');
  const turn = await run('Mend it.', { resume: 'earlier' });
  expect([turn.end.kind, turn.sessions(), spent(turn, 'tokens')]).toEqual(['finished', [], TOKENS.total]);
  expect(server.requests.at(-1).text).toContain('The whole prompt. Mend it.');
});

test.each([
  ['another version', 's/"protocolVersion":1/"protocolVersion":9/', 'broken', 'version 9'],
  ['P8: no answer', '/agent_message_chunk/d', 'fault', 'without an answer'],
  ['a full context', 's/end_turn/max_tokens/', 'failed', 'max_tokens'],
])('%s', async (_, edit, kind, words) => {
  const { run } = await disguised(edit);
  expect((await run('Work.')).end).toMatchObject({ kind, reason: expect.stringContaining(words) });
});

test('a command that is no ACP server needs a person', async () => {
  const { run } = await conversation(entry(['/bin/ls', '--acp']), () => say('Done.'));
  expect((await run('Work.')).end).toMatchObject({ kind: 'broken', reason: expect.stringContaining('ls exited') });
});
