// Judges a round by git and by what the agents and gates wrote down themselves. It imports nothing of Fleet's.
// What Fleet said, in `status` and to the person, is only ever the claim that is being checked.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readLines, readLog } from './lines.ts';

export type Evidence = ReturnType<typeof gather>;

export function gather(folder: string) {
  const read = (name: string) => JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8'));
  const { repo, notes, base, branch, tasks } = read('round');
  const effects = readLines(join(notes, 'effects.log')).map((line) => {
    const [at, run, what, ...words] = line.trim().split(' ');
    return { at: Number(at), run, what, words };
  });
  const [strikes, trace, person, strays, sightings] = ['strikes', 'trace', 'person', 'strays', 'sightings'].map(
    (name) => readLog(folder, name),
  );
  return { repo, base, branch, tasks, effects, strikes, trace, person, strays, sightings, claims: read('status') };
}

/** Each violation, starting with the promise that it breaks. */
export function check(evidence: Evidence): string[] {
  const checks = { P3: onlyGatedTrees, P4: landedOnce, P7: nothingLostOrRepeated, P8: mail, P9: free, P10: confined };
  return Object.entries(checks).flatMap(([promise, rule]) => [...rule(evidence)].map((why) => `${promise}: ${why}`));
}

function git({ repo }: Evidence, ...args: string[]): string[] {
  return execFileSync('git', args, { cwd: repo, encoding: 'utf8' }).split('\n').filter(Boolean);
}

const did = ({ effects }: Evidence, what: string) => effects.filter((effect) => effect.what === what);

/** The runs whose edits are in git, oldest first, each with the letters that it was given. */
function counted(evidence: Evidence, node: string) {
  const [, task] = node.split('/');
  const [branch, file] = task ? [evidence.branch, `${task}.txt`] : [`fleet-node/${node}`, 'node.txt'];
  if (git(evidence, 'ls-tree', branch, file).length === 0) return [];
  return git(evidence, 'show', `${branch}:${file}`).map((line) => {
    const [run, ...letters] = line.trim().split(' ');
    return { run, letters };
  });
}

function* onlyGatedTrees(evidence: Evidence) {
  const moves = git(evidence, 'reflog', 'show', '--date=unix', '--format=%H %T %gd', evidence.branch).reverse();
  let before = evidence.base;
  for (const move of moves) {
    const [, commit, tree, second] = /^(\w+) (\w+) .*\{(\d+)\}$/.exec(move)!;
    if (git(evidence, 'rev-list', before, `^${commit}`).length > 0) yield `the branch moved back, to ${commit}`;
    if (!did(evidence, 'green').some(({ at, words }) => words[0] === tree && at < (Number(second) + 1) * 1000))
      yield `the branch moved to ${commit}, whose tree no gate had passed`;
    before = commit;
  }
}

function* landedOnce(evidence: Evidence) {
  const { base, branch, claims, sightings } = evidence;
  const landed = git(evidence, 'log', '--format=%(trailers:key=Fleet-Task,valueonly)', `${base}..${branch}`);
  for (const { id, state } of claims.epics[0].tasks) {
    const times = landed.filter((task) => task === id).length;
    if (times !== (state === 'done' ? 1 : 0)) yield `${id} is ${state}, and on the branch ${times} times`;
  }
  for (const { done, landed } of sightings) {
    for (const id of done) if (!landed.includes(id)) yield `${id} was done before it was on the branch`;
  }
}

function* nothingLostOrRepeated(evidence: Evidence) {
  const { tasks, claims, strikes, trace } = evidence;
  const [epic] = claims.epics;
  const spawned = claims.nodes.filter(({ kind }) => kind === 'spawned');
  if (epic.state !== 'awaiting_merge') yield `the epic is ${epic.state}: ${epic.reason}`;
  if (spawned.length !== 1 || spawned[0].state !== 'idle') yield `the node is ${spawned[0]?.state ?? 'lost'}`;

  const began = did(evidence, 'began');
  const finished = new Set(did(evidence, 'finished').map(({ run }) => run));
  const turnOf = ({ words }) => words.join(' ');
  for (const node of [...tasks.map(({ id }) => `${epic.id}/${id}`), ...spawned.map(({ id }) => id)]) {
    const runs = counted(evidence, node).map(({ run }) => run);
    if (runs.length === 0) yield `the work of ${node} is lost`;
    for (const run of runs) if (!finished.has(run)) yield `git holds the edit of ${run}, which never finished`;
    if (new Set(runs).size < runs.length) yield `git holds an edit of ${node} twice`;
  }
  for (const [index, run] of began.entries()) {
    const earlier = began.slice(0, index).findLast((other) => turnOf(other) === turnOf(run));
    if (!earlier) continue;
    const between = ({ at }) => at >= earlier.at - KILL_LAG_MS && at <= run.at;
    const [node] = run.words;
    const trailer = node.includes('/') ? `Fleet-Task: ${node.split('/')[1]}` : `Fleet-Node: ${node}`;
    if (!strikes.some((strike) => between(strike) && strike.action === 'kill' && strike.victim !== 'server'))
      yield `${run.run} repeats ${earlier.run}, though its supervisor lived`;
    else if (trace.some(({ at, message }) => at > earlier.at && at < run.at && message?.includes(trailer)))
      yield `${run.run} repeats ${earlier.run}, which had been recorded as finished`;
  }
}

/** An agent that was just starting can write its first line between the kill and its own death. */
const KILL_LAG_MS = 1000;

function* mail(evidence: Evidence) {
  const { person, claims } = evidence;
  const messages = claims.nodes.flatMap((node) => node.messages);
  const heard = new Set(did(evidence, 'finished').flatMap(({ words }) => words));
  const claimed = (text: string) => messages.filter((message) => message.text === text);

  for (const { node, text, state } of messages) {
    if (state === 'delivered' && !heard.has(text)) yield `${text} is reported delivered, and no agent got it`;
    if (state === 'queued') yield `${text} is still queued`;
    if (claimed(text).length > 1) yield `${text} was queued twice`;
    // A task is reminded of its earlier mail, and takes none once it is done.
    if (node.includes('/')) continue;
    const times = counted(evidence, node).filter(({ letters }) => letters.includes(text)).length;
    if (times !== 1) yield `${text} is in ${times} of the turns of ${node}`;
  }
  for (const { kind, text, token, accepted } of person) {
    if (accepted && kind !== 'ask' && claimed(text).length === 0) yield `${text} was accepted, and dropped in silence`;
    if (!accepted || kind !== 'ask') continue;
    const offered = person.filter((entry) => entry.token === token).map((entry) => entry.text);
    const taken = offered.filter((letter) => heard.has(letter));
    if (taken.length !== 1) yield `the ask ${token} took ${taken.length} answers`;
  }
}

/** No agent or gate of an attempt is ever red in the drill, so any failure was a crash's. */
function* free({ claims }: Evidence) {
  for (const { id, failures } of claims.epics[0].tasks) if (failures > 0) yield `a crash cost ${id} an attempt`;
}

function* confined(evidence: Evidence) {
  for (const { run, words } of did(evidence, 'saw')) yield `${run} saw ${words.join(' ')}`;
  for (const { cutOff, runs } of evidence.strays) {
    for (const run of runs) {
      if (evidence.effects.some((effect) => effect.run === run && effect.at < cutOff)) yield `a child outlived ${run}`;
    }
  }
}
