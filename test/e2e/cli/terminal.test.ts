import { readFileSync } from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { builtFile } from '../../../lib/system/package.ts';
import { eventually, Fleet, useFleet } from '../../support/project.ts';
import { openTerminal } from '../../support/terminal.ts';
import { writeLargeEpic } from '../web/large-epic.ts';

// Colour libraries take CI for a wish for colours, also in a pipe.
const fleet = useFleet({ CI: 'true' });
const terminals = [];
afterEach(() => Promise.all(terminals.splice(0).map((terminal) => terminal.close())));

async function open(...args) {
  terminals.push(await openTerminal(fleet, ...args));
  return terminals.at(-1);
}

test('a terminal gets a board that is redrawn in place, and a pipe gets plain lines', async () => {
  const project = fleet.project({
    tasks: [
      { id: 'slow', title: '長い題名'.repeat(20), does: 'await edit; echo slow >slow.txt' },
      { id: 'after', needs: ['slow'] },
      { id: 'mine', mode: 'manual' },
    ],
    gates: { test: '[ ! -e slow.txt ] || until [ -e $NOTES/test.signal ]; do sleep 0.05; done' },
  });
  const { name } = project;
  const run = await open(`fleet run --plan ${project.plan}`, { cwd: project.repo });
  const board =
    /running +▒+·+ +0\/3 done\n +› slow +editing +[\dms ]+│ +[長い題名]+…\n +! mine +is manual +│\n +1 blocked/;
  await run.shows(board);
  expect(await run.colours()).toBe(true);

  const watch = await open('fleet status --watch', { env: { NO_COLOR: '1' } });
  const [piped, pipedWatch] = [project.exec('wait', name), project.exec('status', '--watch')];
  let watched = '';
  pipedWatch.stdout.on('data', (chunk) => (watched += chunk));
  await watch.shows(board);
  expect(await watch.colours()).toBe(false);
  await eventually('the first report', () => watched.includes('is running (0/3 done)'));

  project.signal('edit');
  expect((await run.shows(/› slow +test gate/)).match(/0\/3 done/g)).toHaveLength(1);
  project.signal('test');
  const finished = await run.shows(/exit 0/);
  expect(finished).toMatch(/slow landed as[^]*after landed as[^]*Next: fleet task ready/);
  expect(finished).not.toMatch(/[▒█›]/);
  await watch.shows(
    /^\w+ +waiting_on_human +█+·+ +2\/3 done\n.*\n +! mine .*\n +Next: .*\n\nSupervisor [^]*:\d+\/[\w\n-]+$/,
  );

  await eventually('the last report', () => watched.includes('is waiting_on_human (2/3 done)'));
  pipedWatch.kill();
  const { stdout, stderr } = await piped;
  expect(stderr).toMatch(/^\d\d:\d\d:\d\d slow landed as \w{8} in wave 1$/m);
  expect(stdout).toContain('is waiting_on_human');
  for (const text of [stdout, stderr, watched])
    expect(text).toBe(stripVTControlCharacters(text).replace(/[▒█\r]/g, ''));
});

test('status loads nothing heavy, also at 1,000 tasks', async () => {
  const large = new Fleet({ NODE_DEBUG: 'esm' });
  await writeLargeEpic(large.root, 'port', 1000);
  const { stdout, stderr } = await large.exec(['status', 'port']);
  await large.remove();
  expect(stdout).toContain('500/1000 done');
  expect(stderr).not.toMatch(/Storing file:\S*(node_modules|commands)\//);
  const bundled = new Set(readFileSync(builtFile('cli/bundles/status.cjs'), 'utf8').match(/(?<=node_modules\/)[^/]+/g));
  expect([...bundled].sort().join(' ')).toBe(
    'braces commander fastest-levenshtein fill-range imurmurhash is-number picocolors signal-exit to-regex-range write-file-atomic',
  );
});
