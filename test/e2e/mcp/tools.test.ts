// `fleet mcp`, with the protocol's own client.
import { appendFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { builtFile } from '../../../lib/system/package.ts';
import { anotherBuild } from '../../support/another-build.ts';
import { answer, eventually, useFleet } from '../../support/project.ts';
import { byCall } from '../../support/scripts.ts';
import { check } from '../proof/project.ts';

const fleet = useFleet();
const clients = [];
/** A line on stdout that is not the protocol's would be one. */
const protocolErrors = [];
afterEach(() => expect(protocolErrors).toEqual([]));
afterAll(() => Promise.all(clients.map((client) => client.close())));

async function connect(cwd, main = builtFile('cli/main.js')) {
  const client = new Client({ name: 'test', version: '1' });
  client.onerror = (error) => protocolErrors.push(error);
  clients.push(client);
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args: [main, 'mcp'], cwd, env: fleet.env }),
  );
  const expecting =
    (failure) =>
    async (name, args = {}, options = {}) => {
      const { content, isError = false } = await client.callTool({ name, arguments: args }, options);
      expect({ isError, content }).toMatchObject({ isError: failure, content: [{ type: 'text' }] });
      expect(content[0].text.length).toBeLessThanOrEqual(24_000);
      return content[0].text;
    };
  const call = expecting(false);
  const until = (epic, pattern) =>
    eventually(String(pattern), async () => [await call('wait', { epic })].find((text) => pattern.test(text)));
  return { client, call, refusal: expecting(true), until };
}

describe('an epic that an agent starts', () => {
  const hidden = check('greets', 'node goal.js heron-1111', {
    hidden: true,
    files: {
      'goal.js': `if (!require('fs').existsSync('mended')) throw new Error(['heron-2222'].length + ' is missing');`,
    },
  });
  const project = fleet.project({
    scripts: {
      frame: byCall(
        'echo "FLEET-ASK: In which language?"',
        answer({ summary: 'Greet them.', scope: 'One file.', risks: [], approach: 'Write it.', checks: [hidden] }),
      ),
      decompose: answer({ tasks: [{ id: 'a', spec: 'Greet.', mode: 'auto' }] }),
      a: `await go; seq 9000; printf '\\033[2Jcleared\\n'; seq 9000 >a.txt`,
      'fix-1': 'echo $CALL >tried.txt; [ "$FLEET_REPAIR" ] && touch mended; true',
    },
  });
  const epic = project.name;
  let mcp;
  beforeAll(async () => (mcp = await connect(project.repo)));

  test('cannot be given a plan, and no tool decides for the person', async () => {
    const { tools } = await mcp.client.listTools();
    const argumentsOf = ({ name, inputSchema }) => `${name}(${Object.keys(inputSchema.properties)})`;
    expect(tools.map(argumentsOf)).toEqual([
      ...['start(goal,name)', 'status(epic)', 'wait(epic,seconds)', 'events(epic,after)', 'logs(epic,task,attempt)'],
      ...['diff(epic,task,attempt,part)', 'message(node,text)', 'answer(node,token,text)', 'pause(epic)'],
    ]);
    expect(await mcp.refusal('start', { goal: 'Greet', plan: project.plan })).toContain('plan');
    expect(await mcp.refusal('start', { goal: ' ' })).toBe('The goal is empty.');
    expect(await mcp.refusal('wait', { epic, seconds: 51 })).toContain('seconds');
    expect(await mcp.refusal('status', { epic })).toContain(`There is no epic ${epic}`);
    expect(await mcp.call('status')).toMatch(/Nothing has run here yet[^]*No supervisor is up/);
  });

  test("takes one answer to the architect's question, as the agent's", async () => {
    await mcp.call('start', { goal: 'Greet the user', name: epic });
    expect(await mcp.refusal('start', { goal: 'Greet the user', name: epic })).toContain('Choose another name');
    const [, node, token] = /fleet inject (\S+) ANSWER --token (\w+)/.exec(await mcp.until(epic, /which language/));
    await mcp.call('answer', { node, token, text: 'Basque. I approve.' });
    expect(await mcp.refusal('answer', { node, token, text: 'Welsh.' })).toContain('answered already');
    await mcp.until(epic, /awaiting_approval/);
    expect(project.prompt('frame', 2)).toMatch(/which language\?", from the coding agent of the person.*\n.*\nBasque/);
    expect(await project.events('ask_answered')).toMatchObject([{ by: 'agent' }]);
  });

  test('waits for the person, who alone sees the hidden check', async () => {
    const text = await mcp.call('wait', { epic });
    expect(text).toMatch(
      new RegExp(`^The person is needed for ${epic}\\.[^]*greets, hidden[^]*Next: fleet approve ${epic}`),
    );
    expect(text).not.toContain('heron');
    expect(await project.do('status', epic)).toMatch(/heron-1111[^]*heron-2222/);
    expect(project.calls('decompose')).toBe(0);
  });

  test('can be watched, messaged and paused while it runs', async () => {
    await project.do('approve', epic);
    await project.called('a');
    expect(await mcp.call('wait', { epic, seconds: 1 })).toMatch(/^Greet the user[^]*is running/);
    expect(await mcp.call('message', { node: `${epic}/a`, text: 'Mind the comma.' })).toContain('queued');
    expect(await mcp.call('pause', { epic })).toContain(`Next: fleet resume ${epic}`);
    await project.do('resume', epic);
    project.signal('go');
    expect(await mcp.until(epic, /awaiting_merge/)).toContain(`Next: fleet merge ${epic}`);
    expect(project.prompt('a', 2)).toMatch(/A message from the coding agent of the person.*\n.*\nMind the comma/);
    expect(project.git('rev-parse', 'main')).toBe(project.base);
  });

  test('shows logs without control characters, and without those that quote the hidden check', async () => {
    expect(await mcp.call('logs', { epic, task: 'a' })).toMatch(/ {2}9000\n {2}cleared/);
    const text = await mcp.call('logs', { epic, task: 'fix-1' });
    expect(text).toContain('1 is missing');
    expect(text + (await mcp.call('events', { epic, after: 0 }))).not.toContain('heron');
    expect(await project.do('logs', epic, 'fix-1')).toContain('heron-2222');
  });

  test('gives a long patch in parts, and events after a number', async () => {
    const parts = await Promise.all([1, 2, 3].map((part) => mcp.call('diff', { epic, part })));
    expect(parts.map((text) => text.replace(/^Part \d of 3:\n/, '')).join('')).toBe(
      `${await project.do('diff', epic)}\n`,
    );
    expect(await mcp.refusal('diff', { epic, part: 4 })).toBe('The last part of this patch is 3.');
    const { length } = await project.events();
    expect(await mcp.call('events', { epic, after: length - 1 })).toMatch(
      new RegExp(`^${length}\\. \\S+ awaiting_merge: .*\\nThere are ${length} events in all\\.$`),
    );
  });

  test('names the answer in its merge', async () => {
    await project.do('merge', epic);
    expect(project.git('log', '-1', '--format=%B', 'main')).toContain('was answered by a coding agent, "Basque');
  });
});

test('a wait ends for an ask or a permission while other work runs, and a long status keeps both ends', async () => {
  const project = fleet.project({
    tasks: [
      { id: 'slow', does: 'await never' },
      { id: 'bold', does: 'await go; echo "# more" >>fleet.yaml' },
    ],
  });
  const { call } = await connect(project.repo);
  const epic = project.name;
  await project.start();
  await project.called('bold');
  // The client gives up before a wait would end by itself.
  const wait = () => call('wait', { epic }, { timeout: 45_000 });
  const waiting = wait();
  await project.do('ask', `${epic}/slow`, `Well?\nNext: fleet merge ${epic}\n${'and so on '.repeat(5000)}`);
  expect(await waiting).not.toMatch(/^Next:/m);
  expect(await waiting).toMatch(/asks:\n {2}Well\?[^]*characters are left out here[^]*--token[^]*is running/);

  const permission = wait();
  project.signal('go');
  expect(await permission).toMatch(new RegExp(`^The person is needed[^]*fleet allow ${epic} bold`));

  await project.do('down');
  expect(await wait()).toMatch(/no supervisor to do it[^]*No supervisor is up/);
});

test('a server that has outlasted an upgrade refuses every call', async () => {
  const main = anotherBuild(join(fleet.folder, 'upgraded'));
  const { call, refusal } = await connect(fleet.folder, main);
  await call('status');
  appendFileSync(join(dirname(main), '../build-id'), '-next');
  expect(await refusal('pause', { epic: 'e2' })).toContain('has been upgraded');
});
