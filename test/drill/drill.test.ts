import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { removeTree } from '../../lib/system/remove-tree.ts';
import { check, type Evidence, gather } from './checker.ts';
import { deal, dice, HELD } from './deck.ts';
import { drill } from './drill.ts';

const SEED = 5;
const FORCED = ['during repair', 'after epic takeover', 'after base move', ...HELD];
const folders: string[] = [];
let result: Awaited<ReturnType<typeof drill>>;

beforeAll(async () => {
  const roll = dice(SEED);
  const kills = FORCED.flatMap((point) => deal(roll, 1, { suspensions: 0, only: [point] }));
  const cards = [...deal(roll, 0, { suspensions: 1, only: ['before gate'] }), ...kills];
  const deck = cards.map((card, id) => ({ ...card, id }));
  const rules = { roll, deck, server: 'embedded' as const, tell: () => undefined };
  result = await drill(rules, async (folder) => void folders.push(folder));
}, 600_000);
afterAll(() => Promise.all(folders.map((folder) => removeTree(folder))));

test('a short drill ends with no violation', () => {
  expect(result.violations).toEqual([]);
  const struck = result.recoveries.map(({ action, point }) => (action === 'kill' ? point : action));
  expect(struck.sort()).toEqual([...FORCED, 'suspend'].sort());
  expect(result.jobs).toEqual(expect.arrayContaining(['repair', 'resolve', 'insist']));
});

test('a full deck kills each victim before and after every effect, and a seed always deals the same', () => {
  const cards = deal(dice(SEED), 200);
  const kills = cards.filter(({ action }) => action === 'kill');
  const pairs = new Set(kills.map(({ point, victim }) => `${point}: ${victim}`));
  expect(kills).toHaveLength(200);
  for (const effect of [
    'commit',
    'rebase',
    'publish',
    'turn',
    'gate',
    'repair',
    'resolution',
    'allowed gate',
    'checks',
    'verifier',
  ]) {
    for (const victim of ['supervisor', 'server', 'both'])
      for (const when of ['before', 'after']) expect(pairs).toContain(`${when} ${effect}: ${victim}`);
  }
  for (const point of HELD) expect(pairs).toContain(`${point}: supervisor`);
  for (const pair of ['during allow: command', 'during base move: command', 'during epic takeover: supervisor'])
    expect(pairs).toContain(pair);
  expect(deal(dice(SEED), 200)).toEqual(cards);
});

describe('the checker catches', () => {
  const env = { PATH: process.env.PATH, GIT_CONFIG_GLOBAL: '/dev/null' };
  const git = ({ repo }: Evidence, ...args: string[]) => execFileSync('git', args, { cwd: repo, env, stdio: 'pipe' });
  function commit(evidence: Evidence, message: string, file?: string, branch = evidence.branch) {
    git(evidence, 'switch', branch);
    if (file) writeFileSync(join(evidence.repo, file), 'plain-1#9\n');
    git(evidence, 'commit', '--all', '--allow-empty', '--message', message);
  }
  const node = ({ claims }: Evidence) => claims.nodes.find(({ kind }) => kind === 'spawned');
  const firstTurn = (evidence: Evidence) => first(evidence, 'began');

  const said = ({ person }: Evidence, wanted: string) => person.find(({ kind }) => kind === wanted);
  const turnTo = ({ effects }: Evidence, job: string) => effects.findLast(({ words }) => words[1] === job)!;
  /** Adds a turn after the last of a task, on all its edits, that Fleet then commits. */
  function anotherTurn(evidence: Evidence, task: string) {
    const found = String(git(evidence, 'show', `${evidence.branch}:${task}.txt`)).match(/^\S+/gm)!;
    const [at, run] = [Date.now(), `${task}#99`];
    evidence.effects.push({ at, run, what: 'began', words: [`e1/${task}`, 'read', ...found] });
    evidence.effects.push({ at, run, what: 'finished', words: [] });
    evidence.trace.push({ at, point: 'before commit', message: `Fleet-Task: ${task}` });
  }

  const forget = (evidence: Evidence, what: string) =>
    (evidence.effects = evidence.effects.filter((effect) => effect.what !== what));
  const first = ({ effects }: Evidence, wanted: string) => effects.find(({ what }) => what === wanted)!;

  const sabotage: [string, RegExp, (evidence: Evidence) => unknown][] = [
    ['a base that moved twice', /^P2: .*moved 2 times/, (e) => commit(e, 'Again', undefined, 'main')],
    ['a base that moved by itself', /^P2: .*before the person/, (e) => (said(e, 'merge').began = Date.now() + 1000)],
    ['a merged tree that no gate saw', /^P2: .*no gate/, (e) => commit(e, 'Sneak', 'README.md', 'main')],
    ['a merge of less than the branch shows', /^P2: .*not its merge/, (e) => commit(e, 'More', 'README.md')],
    ['a working tree that was left behind', /^P2: .*differs: {2}D/, (e) => rmSync(join(e.repo, 'slip.txt'))],
    ['an index that was left behind', /^P2: .*differs: D /, (e) => git(e, 'read-tree', e.baseTip)],
    ['an index that was left locked', /^P2: .*locked/, (e) => writeFileSync(join(e.repo, '.git/index.lock'), '')],
    ['an epic that stayed open', /^P2: .*awaiting_merge/, (e) => (e.claims.epics[0].state = 'awaiting_merge')],
    [
      'a merge that cannot be run again',
      /^P2: fleet merge failed/,
      (e) => e.person.push({ kind: 'merge', accepted: false, stderr: 'No.' }),
    ],
    ['a side of a conflict that was lost', /^P7: .*resolved to/, (e) => commit(e, 'Ours', 'shared.log')],
    [
      'a protected change that landed unasked',
      /^P11: /,
      (e) => Object.assign(e, { sightings: [], person: e.person.filter(({ kind }) => kind !== 'allow') }),
    ],
    ['a protected change that landed too early', /^P11: /, (e) => (said(e, 'allow').began = Date.now())],
    ['a repair that started over', /^P12: slip.* without the edits/, (e) => turnTo(e, 'repair').words.splice(2)],
    ['a resolution that started over', /^P12: clash.* without the edits/, (e) => turnTo(e, 'resolve').words.splice(2)],
    ['a turn after an allow', /^P12: .*after the person had allowed/, (e) => anotherTurn(e, 'guarded')],
    ['a turn with nothing to do', /^P12: .*nothing to mend/, (e) => anotherTurn(e, 'plain-1')],
    [
      'a finished turn that ran again after an upgrade',
      /^P12: turn#99 .*recorded as finished/,
      (e) => {
        e.trace.push({ at: Date.now(), point: 'after epic takeover' });
        e.effects.push({ ...firstTurn(e), run: 'turn#99', at: Date.now() });
      },
    ],
    ['commits that the drill no longer sees', /^P12: .*did not see/, (e) => (e.trace = [])],
    ['a commit that no gate saw', /^P3: .*no gate/, (e) => commit(e, 'Sneak', 'README.md')],
    ['a branch that moved back', /^P3: .*moved back/, (e) => git(e, 'branch', '--force', e.branch, `${e.branch}~`)],
    ['a task that landed twice', /^P4: plain-1 .* 2 times/, (e) => commit(e, 'Again\n\nFleet-Task: plain-1')],
    ['a task that was done too early', /^P4: .*before/, (e) => e.sightings.push({ done: ['asker'], landed: [] })],
    ['lost work', /^P7: .* is lost/, (e) => git(e, 'branch', '--force', e.branch, e.base)],
    ['the edit of an unfinished turn', /^P7: .*never finished/, (e) => commit(e, 'Half', 'plain-1.txt')],
    [
      'a turn that ran again',
      /^P7: turn#99 repeats/,
      (e) => {
        Object.assign(e, { faults: [], trace: [] });
        e.effects.push({ ...firstTurn(e), run: 'turn#99', at: Date.now() });
      },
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
    ['a merge that the check never passed', /^P6: the check had not passed/, (e) => forget(e, 'met')],
    ['a check that was only killed on the base', /^P6: .*no answer on the base/, (e) => forget(e, 'unmet')],
    ['a check that is reported red', /^P6: .*red now/, (e) => (e.claims.epics[0].checks[0].now = 'red')],
    ['a merge without the verifier', /^P6: the verifier had not finished/, (e) => forget(e, 'verified')],
    [
      'a green check that a later gate left out',
      /^P3: .*the check had not passed/,
      (e) => commit(e, 'Sneak', 'README.md'),
    ],
    [
      'a verifier that was paid twice',
      /^P7: verifier#99 began after/,
      (e) => e.effects.push({ ...first(e, 'verifying'), run: 'verifier#99', at: Date.now() }),
    ],
    [
      'a service that lived on',
      /^P10: a process of service#/,
      (e) => e.strays.push({ cutOff: Date.now(), runs: [first(e, 'starting').run] }),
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
