// The reviewers' part: wave review and the epic gate.
import { answer, useFleet } from '../../support/project.ts';
import { NO_FINDINGS, prompts, reviewedBy, YES } from '../../support/scripts.ts';

const fleet = useFleet();

const findings = (...titles) =>
  answer({ findings: titles.map((title) => ({ title, file: 'a.txt', detail: `Seen: ${title}.` })) });
const confirmed = (verdict) => answer({ confirmed: verdict, reason: 'I looked.' });
const once = (note, script, later) => `if mkdir $NOTES/${note} 2>/dev/null; then\n${script}\nelse\n${later}\nfi`;
const votesOf = ({ votes }) => Object.fromEntries(votes.map(({ reviewer, approve }) => [reviewer, approve]));

test('findings are merged and put to the others, and only a confirmed one becomes a task; the loop does not wait', async () => {
  const project = fleet.project({
    ...reviewedBy(['r1', 'r2', 'r3'], { waves: { size: 1 } }),
    tasks: [{ id: 'a' }, { id: 'b', needs: ['a'] }, { id: 'c', needs: ['b'], does: 'touch c.txt $NOTES/c.signal' }],
    scripts: {
      'review-r1': once('r1', `await c\n${findings('The name is wrong', 'Imagined trouble')}`, NO_FINDINGS),
      'review-r2': once('r2', findings('the name is WRONG!'), NO_FINDINGS),
      review: NO_FINDINGS,
      confirm: `if grep -q Imagined "$PROMPT"; then\n${confirmed(false)}else\n${confirmed(true)}fi`,
      signoff: YES,
    },
  });
  const epic = await project.run();
  expect([epic.state, project.landed().sort()]).toEqual(['awaiting_merge', ['a', 'b', 'c', 'fix-1']]);
  expect(project.prompt('review')).toContain('+++ b/a.txt');
  expect((await project.events('review_finished'))[0]).toMatchObject({ found: 2, confirmed: ['fix-1'], errors: [] });
  expect(project.calls('confirm')).toBe(4);
  expect(project.prompt('fix-1')).toContain('Seen: The name is wrong.');
  expect(project.calls('signoff')).toBe(3);
  for (const prompt of prompts(project, 'signoff')) expect(prompt).toMatch(/b\/a\.txt[^]*b\/fix-1\.txt/);
});

test('every finding is judged, however many there are', async () => {
  const titles = [...'abcdefghijkl'].map((letter) => `Fault ${letter}`);
  const project = fleet.project({
    ...reviewedBy(['r1', 'r2']),
    tasks: [{ id: 'a' }],
    scripts: { 'review-r1': findings(...titles), review: NO_FINDINGS, confirm: confirmed(false), signoff: YES },
  });
  await project.run();
  expect(titles.filter((title) => prompts(project, 'confirm').some((text) => text.includes(title)))).toEqual(titles);
});

test('P2: a merge stops where its command has led to a fix-up that the person has not seen', async () => {
  const no = answer({ approve: false, reason: 'Yours is wrong.' });
  const project = fleet.project({
    ...reviewedBy(['r1']),
    tasks: [{ id: 'a' }],
    scripts: { review: NO_FINDINGS, signoff: `if [ -e mine ] && [ ! -e fix-1.txt ]; then\n${no}else\n${YES}fi` },
  });
  await project.run();
  project.git('switch', '--quiet', project.branch);
  project.commit({ mine: '' });
  project.git('switch', '--quiet', 'main');
  expect(await project.refusal('merge', project.name)).toContain('you have not seen');
  expect([project.git('rev-parse', 'main'), project.landed()]).toEqual([project.base, ['a', 'fix-1']]);
});

test('a reviewer who always finds something gets two generations of fix-ups', async () => {
  const project = fleet.project({
    ...reviewedBy(['r1']),
    tasks: [{ id: 'a' }],
    scripts: { review: findings('Still not right'), confirm: confirmed(true), signoff: YES },
  });
  expect((await project.run()).state).toBe('awaiting_merge');
  expect(project.landed()).toEqual(['a', 'fix-1', 'fix-2']);
});

describe('the epic gate', () => {
  const objection = answer({ approve: false, reason: 'a.txt lacks a farewell.' });
  const project = fleet.project({
    ...reviewedBy(['content', 'frail', 'strict'], { limits: { fix_rounds: 0 } }),
    tasks: [{ id: 'a' }],
    scripts: {
      review: NO_FINDINGS,
      'signoff-content': YES,
      'signoff-frail': once('died', `${YES}exit 1`, `[ -e $NOTES/well.signal ] || { echo I approve.; exit; }\n${YES}`),
      'signoff-strict': `if [ -e fix-1.txt ]; then\n${YES}else\n${objection}fi`,
    },
  });
  const { name } = project;

  test('takes neither a no, nor a yes from a reviewer that then died', async () => {
    const epic = await project.run();
    expect([epic.state, epic.next]).toEqual(['waiting_on_human', `fleet resume ${name} --fix`]);
    expect(votesOf(epic)).toEqual({ content: true, frail: false, strict: false });
    expect(await project.do('status', name)).toMatch(/strict says no\n +a\.txt lacks a farewell/);
    expect(await project.refusal('merge', name)).toContain('waiting_on_human');
  });

  test('resume --fix makes a task of the objection alone, and an answer that is no vote is still no yes', async () => {
    await project.do('resume', name, '--fix');
    const epic = await project.wait();
    expect(project.landed()).toEqual(['a', 'fix-1']);
    expect(project.prompt('fix-1')).toContain('a.txt lacks a farewell.');
    expect([epic.state, votesOf(epic)]).toEqual(['waiting_on_human', { content: true, frail: false, strict: true }]);
    expect(await project.refusal('resume', name, '--fix')).toContain('no objection');
  });

  test('resume asks again only those who have not said yes', async () => {
    const calls = project.calls('signoff');
    project.signal('well');
    await project.do('resume', name);
    expect([(await project.wait()).state, project.calls('signoff')]).toEqual(['awaiting_merge', calls + 1]);
  });

  test('a new commit voids the sign-off', async () => {
    project.git('switch', '--quiet', '--detach', project.branch);
    project.git('rm', '--quiet', 'fix-1.txt');
    const commit = project.commit({});
    project.git('switch', '--quiet', 'main');
    project.git('branch', '--force', project.branch, commit);

    await project.refusal('merge', name);
    const epic = await project.wait();
    expect([epic.state, votesOf(epic)]).toEqual(['waiting_on_human', { content: true, frail: true, strict: false }]);
    expect((await project.events('signoff')).filter((vote) => vote.commit === commit)).toHaveLength(3);
    expect(project.git('rev-parse', 'main')).toBe(project.base);
  });
});

test('a long diff is read in parts, a no to its last part counts, and a huge file is only named', async () => {
  const lines = 10_000;
  const no = answer({ approve: false, reason: 'The last line is wrong.' });
  const project = fleet.project({
    ...reviewedBy(['r1'], { limits: { fix_rounds: 0 } }),
    tasks: [
      { id: 'big', does: `seq -f 'line %g of a long change' ${lines} | split -l 2000 - part-; seq 500000 >debug.log` },
    ],
    scripts: { review: NO_FINDINGS, signoff: `if grep -q '^+line ${lines} ' "$PROMPT"; then\n${no}else\n${YES}fi` },
  });
  expect((await project.run()).state).toBe('waiting_on_human');
  const whole = [...'abcde'].map((letter) => project.read(`part-a${letter}`)).join('\n');
  for (const step of ['review', 'signoff']) {
    const parts = prompts(project, step);
    expect(parts).toHaveLength(3);
    expect(parts.join()).toMatch(/debug\.log\n\(\d+ lines not shown/);
    expect(Math.max(...parts.map(({ length }) => length))).toBeLessThan(200_000);
    expect(parts.flatMap((part) => part.match(/(?<=^\+)line .*/gm) ?? []).join('\n') === whole).toBe(true);
  }
});

test('reviewers who span too few families are refused before anything starts', async () => {
  const project = fleet.project({
    tasks: [{ id: 'a' }],
    agents: { r1: 'same', r2: 'same' },
    config: { review: { reviewers: ['r1', 'r2'], families: 2 } },
  });
  expect(await project.refusal('run', '--plan', project.plan)).toContain('they span 1 (same)');
  expect(project.gatesRun()).toEqual([]);
});
