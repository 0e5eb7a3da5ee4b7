// What `notify` gets, and the recipes of docs/notify.md as they stand there.
import { once } from 'node:events';
import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import YAML from 'yaml';
import { packageFile } from '../../../lib/system/package.ts';
import { eventually, useFleet } from '../../support/project.ts';

const HOSTILE = `@README.md -u "it's" $(touch ran) \`touch ran\` %s \\n <!channel> <http://a.invalid|b> &amp; *c* é`;

const fleet = useFleet();
const posted = [];
const server = createServer(async (request, response) => {
  posted.push({ path: request.url, headers: request.headers, body: await text(request) });
  response.end('ok');
});
const linesOf = (file) => (existsSync(file) ? readFileSync(file, 'utf8').split('\n').slice(0, -1) : []);
const bin = join(fleet.folder, 'bin');

beforeAll(async () => {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  mkdirSync(bin);
  const noteArguments = `#!${process.execPath}
require('fs').appendFileSync(__filename + '.calls', JSON.stringify(process.argv.slice(2)) + '\\n');`;
  for (const name of ['notify-send', 'osascript']) writeFileSync(join(bin, name), noteArguments, { mode: 0o755 });
  Object.assign(fleet.env, {
    PATH: `${bin}:${fleet.env.PATH}`,
    no_proxy: '127.0.0.1',
    SLACK_WEBHOOK_URL: `${url}/slack`,
    NTFY_URL: `${url}/ntfy`,
  });
});
afterAll(() => server.close());

/** Opens a hostile ask under the recipe with this heading. `sent` lists what has arrived so far. */
async function askUnder(heading, sent) {
  const page = readFileSync(packageFile('docs/notify.md'), 'utf8');
  const [, recipe] = new RegExp(`^### ${heading}\\n[^]*?\`\`\`yaml\\n([^]*?)\`\`\``, 'm').exec(page);
  const project = fleet.project({ tasks: [{ id: 'a', mode: 'manual' }], config: YAML.parse(recipe) });
  const node = `${project.name}/a`;
  await project.run();
  const token = await project.do('ask', node, `${HOSTILE}\n\x1b[2J-second line`);
  const got = await eventually('the notification', () => sent().find((each) => JSON.stringify(each).includes('asks:')));
  expect(project.git('status', '--porcelain')).toBe('');
  return {
    got,
    summary: `${node} asks: ${HOSTILE} -second line`,
    next: `fleet inject ${node} ANSWER --token ${token}`,
  };
}

const callsOf = (program) => () => linesOf(join(bin, `${program}.calls`)).map((line) => JSON.parse(line));
const postsTo = (wanted) => () => posted.filter(({ path }) => path === wanted);

test('the Linux recipe passes the text as arguments', async () => {
  const { got, summary, next } = await askUnder('Linux desktop', callsOf('notify-send'));
  expect(got).toEqual(['--app-name', 'Fleet', '--', summary, next]);
});

test('the macOS recipe keeps the text out of its script', async () => {
  const { got, summary, next } = await askUnder('macOS desktop', callsOf('osascript'));
  expect(got).toEqual([
    ...['-e', 'on run argv', '-e', expect.stringMatching(/^display notification [^"]*$/), '-e', 'end run'],
    ...[summary, next],
  ]);
});

test('the Slack recipe sends no markup', async () => {
  const { got, summary, next } = await askUnder('Slack', postsTo('/slack'));
  const { text: sent, ...settings } = JSON.parse(got.body);
  expect(sent).not.toMatch(/[<>]/);
  expect(sent.replaceAll('&lt;', '<').replaceAll('&gt;', '>').replaceAll('&amp;', '&')).toBe(`${summary}\n${next}`);
  expect(settings).toEqual({ mrkdwn: false, unfurl_links: false, unfurl_media: false });
  expect(got.headers['content-type']).toBe('application/json');
});

test('the ntfy recipe sends the text as it is', async () => {
  const { got, summary, next } = await askUnder('ntfy', postsTo('/ntfy'));
  expect(got).toMatchObject({ body: `${summary}\n${next}`, headers: { title: 'Fleet' } });
});

test('each notice says what happened and the next command, in variables and in its JSON', async () => {
  const notify = `printf '%s\\t%s\\t%s\\t%s\\n' "$FLEET_EVENT" "$FLEET_SUMMARY" "$FLEET_NEXT" "$(cat)" >>../notes/notices`;
  const project = fleet.project({ tasks: [{ id: 'a', does: 'echo "# more" >>fleet.yaml' }], config: { notify } });
  const { name } = project;
  await project.run();
  await project.do('cancel', name);
  const file = join(project.notes, 'notices');
  await eventually('three notices', () => linesOf(file).length === 3);
  const notices = linesOf(file).map((line) => {
    const [type, summary, next, json] = line.split('\t');
    expect(JSON.parse(json)).toMatchObject({ type, summary, next, epic: name });
    return JSON.parse(json);
  });
  const starting = (start) => expect.stringMatching(`^${start}`);
  expect(notices.sort((a, b) => a.seq - b.seq)).toMatchObject([
    { summary: starting(`${name}: a needs permission: `), next: `fleet allow ${name} a`, paths: ['fleet.yaml'] },
    { summary: starting(`${name} is waiting_on_human: `), next: `fleet allow ${name} a`, state: 'waiting_on_human' },
    { summary: starting(`${name} is cancelled: `), next: `fleet status ${name}`, state: 'cancelled' },
  ]);
});
