import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../../lib/host/remove-tree.ts';
import { check, type Evidence, gather } from './checker.ts';
import { deal, dice } from './deck.ts';
import { drill } from './drill.ts';

const SEED = 5;
const folders: string[] = [];
let result: Awaited<ReturnType<typeof drill>>;

beforeAll(async () => {
  const roll = dice(SEED);
  const rules = { roll, deck: deal(roll, 3), server: 'embedded' as const, tell: () => undefined };
  result = await drill(rules, async (folder) => void folders.push(folder));
}, 600_000);
afterAll(() => Promise.all(folders.map((folder) => removeTree(folder))));

test('a short drill ends with no violation', () => {
  expect(result.violations).toEqual([]);
  expect(result.recoveries.map(({ action }) => action).sort()).toEqual(['kill', 'kill', 'kill', 'suspend']);
});

test('a full deck kills each victim before and after every effect, and a seed always deals the same', () => {
  const cards = deal(dice(SEED), 200);
  const kills = cards.filter(({ action }) => action === 'kill');
  const boundaries = kills.filter(({ point }) => /^(before|after) /.test(point));
  expect([kills.length, new Set(boundaries.map(({ point, victim }) => point + victim)).size]).toEqual([200, 8 * 2 * 3]);
  expect(deal(dice(SEED), 200)).toEqual(cards);
});

describe('the checker catches', () => {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' };
  const git = ({ repo }: Evidence, ...args: string[]) => execFileSync('git', args, { cwd: repo, env, stdio: 'pipe' });
  function commit(evidence: Evidence, message: string, file?: string) {
    git(evidence, 'switch', evidence.branch);
    if (file) writeFileSync(join(evidence.repo, file), 'plain-1#9\n');
    git(evidence, 'commit', '--all', '--allow-empty', '--message', message);
  }
  const node = ({ claims }: Evidence) => claims.nodes.find(({ kind }) => kind === 'spawned');
  const firstTurn = ({ effects }: Evidence) => effects.find(({ what }) => what === 'began')!;

  const sabotage: [string, RegExp, (evidence: Evidence) => unknown][] = [
    ['a commit that no gate saw', /^P3: .*no gate/, (e) => commit(e, 'Sneak', 'README.md')],
    ['a branch that moved back', /^P3: .*moved back/, (e) => git(e, 'branch', '--force', e.branch, `${e.branch}~`)],
    ['a task that landed twice', /^P4: plain-1 .* 2 times/, (e) => commit(e, 'Again\n\nFleet-Task: plain-1')],
    ['a task that was done too early', /^P4: .*before/, (e) => e.sightings.push({ done: ['asker'], landed: [] })],
    ['lost work', /^P7: .* is lost/, (e) => git(e, 'branch', '--force', e.branch, e.base)],
    ['the edit of an unfinished turn', /^P7: .*never finished/, (e) => commit(e, 'Half', 'plain-1.txt')],
    [
      'a turn that ran again',
      /^P7: turn#99 repeats/,
      (e) => e.effects.push({ ...firstTurn(e), run: 'turn#99', at: Date.now() }),
    ],
    [
      'a false delivery',
      /^P8: .*no agent got it/,
      (e) => node(e).messages.push({ node: node(e).id, text: 'letter-0', state: 'delivered' }),
    ],
    ['a dropped message', /^P8: .*dropped in silence/, (e) => (node(e).messages = [])],
    [
      'a second answer',
      /^P8: .*took 2 answers/,
      ({ person }) => {
        const [ask, message] = ['ask', 'message'].map((wanted) => person.find(({ kind }) => kind === wanted));
        message.token = ask.token;
      },
    ],
    ['a crash that cost an attempt', /^P9: /, ({ claims }) => claims.epics[0].tasks[0].failures++],
    [
      'a child that lived on',
      /^P10: .*outlived/,
      (e) => e.strays.push({ cutOff: Date.now(), runs: [firstTurn(e).run] }),
    ],
  ];

  test.each(sabotage)('%s', (_, violation, spoil) => {
    const evidence = gather(folders[0]);
    const repo = mkdtempSync(join(folders[0], 'spoiled-'));
    cpSync(evidence.repo, repo, { recursive: true });
    evidence.repo = repo;
    spoil(evidence);
    expect(check(evidence)).toContainEqual(expect.stringMatching(violation));
  });
});
