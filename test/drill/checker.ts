// Judges a round by git and by what the agents, gates, checks and services wrote down themselves. It imports nothing of Fleet's.
// What Fleet said, in `status` and to the person, is only ever the claim that is being checked.
import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { readLines, readLog } from './lines.ts';

export type Evidence = ReturnType<typeof gather>;

export function gather(folder: string) {
  const read = (name: string) => JSON.parse(readFileSync(join(folder, `${name}.json`), 'utf8'));
  const { repo, notes, base, baseTip, branch, tasks } = read('round');
  const effects = readLines(join(notes, 'effects.log')).map((line) => {
    const [at, run, what, ...words] = line.trim().split(' ');
    return { at: Number(at), run, what, words };
  });
  const [faults, trace, person, strays, sightings] = ['strikes', 'trace', 'person', 'strays', 'sightings'].map((name) =>
    readLog(folder, name),
  );
  const claims = read('status');
  return { repo, base, baseTip, branch, tasks, effects, faults, trace, person, strays, sightings, claims };
}

/** Each violation, starting with the promise that it breaks. */
export function check(evidence: Evidence): string[] {
  const checks = {
    ...{ P2: [mergedOnce], P3: [onlyGatedTrees, checkIsHeld], P4: [landedOnce], P6: [goalIsProven] },
    ...{ P7: [nothingLostOrRepeated, verifiedOnce], P8: [mail], P9: [free] },
    ...{ P10: [confined], P11: [allowedFirst], P12: [workIsKept] },
  };
  return Object.entries(checks).flatMap(([promise, rules]) =>
    rules.flatMap((rule) => [...rule(evidence)]).map((why) => `${promise}: ${why}`),
  );
}

function git({ repo }: Evidence, ...args: string[]): string[] {
  return execFileSync('git', args, { cwd: repo, encoding: 'utf8' }).split('\n').filter(Boolean);
}

const did = ({ effects }: Evidence, what: string) => effects.filter((effect) => effect.what === what);

/** When a script first wrote this about a tree. */
const firstSaid = (evidence: Evidence, what: string, tree: string) =>
  did(evidence, what).find(({ words }) => words[0] === tree)?.at ?? Infinity;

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

/** A branch's reflog, oldest first. It counts in seconds, so each move was made before `by`. */
function moves(evidence: Evidence, branch: string) {
  const entries = git(evidence, 'reflog', 'show', '--date=unix', '--format=%H %T %gd', branch).reverse();
  return entries.map((entry) => {
    const [, commit, tree, second] = /^(\w+) (\w+) .*\{(\d+)\}$/.exec(entry)!;
    const by = (Number(second) + 1) * 1000;
    return { commit, tree, by, isGated: firstSaid(evidence, 'green', tree) < by };
  });
}

/** When the person first began such a command. */
const firstRan = ({ person }: Evidence, kind: string) => person.find((entry) => entry.kind === kind)?.began ?? Infinity;

function* mergedOnce(evidence: Evidence) {
  const { baseTip, branch, claims, person } = evidence;
  const [epic] = claims.epics;
  if (epic.state !== 'merged') yield `the epic is ${epic.state}: ${epic.reason}`;
  const last = person.findLast(({ kind }) => kind === 'merge');
  if (!last.accepted && !last.stderr.includes(`${epic.id} is merged`)) yield `fleet merge failed: ${last.stderr}`;

  const all = moves(evidence, 'main');
  const fleets = all.slice(all.findIndex(({ commit }) => commit === baseTip) + 1);
  if (fleets.length !== 1) yield `the base moved ${fleets.length} times`;
  const [shown] = git(evidence, 'merge-tree', '--write-tree', baseTip, branch);
  const parents = git(evidence, 'rev-parse', baseTip, branch).join();
  for (const { commit, tree, by, isGated } of fleets) {
    if (by <= firstRan(evidence, 'merge')) yield `the base moved before the person ran fleet merge`;
    if (!isGated) yield `the base moved to ${commit}, whose tree no gate had passed`;
    if (tree !== shown || git(evidence, 'rev-parse', `${commit}^@`).join() !== parents)
      yield `the base moved to ${commit}, which is not its merge with the epic branch`;
  }
  if (git(evidence, 'branch', '--show-current')[0] !== 'main') yield 'the base is no longer checked out';
  for (const line of git(evidence, 'status', '--porcelain')) yield `the index or working tree differs: ${line}`;
  if (existsSync(join(evidence.repo, '.git/index.lock'))) yield 'the index is left locked';
}

function* onlyGatedTrees(evidence: Evidence) {
  let before = evidence.base;
  for (const { commit, isGated } of moves(evidence, evidence.branch)) {
    if (git(evidence, 'rev-list', before, `^${commit}`).length > 0) yield `the branch moved back, to ${commit}`;
    if (!isGated) yield `the branch moved to ${commit}, whose tree no gate had passed`;
    before = commit;
  }
}

/** Once the check is green on the branch, it is part of the gate of every later head. */
function* checkIsHeld(evidence: Evidence) {
  let greenSince = Infinity;
  for (const { commit, tree, by } of moves(evidence, evidence.branch)) {
    const met = firstSaid(evidence, 'met', tree);
    if (greenSince < by - 1000 && met >= by) yield `the branch moved to ${commit}, which the check had not passed`;
    greenSince = Math.min(greenSince, met);
  }
}

function* goalIsProven(evidence: Evidence) {
  const { base, branch, claims } = evidence;
  const [first, last] = git(evidence, 'rev-parse', `${base}^{tree}`, `${branch}^{tree}`);
  const merged = moves(evidence, 'main').at(-1)!;
  const [{ onBase, now }] = claims.epics[0].checks;
  if (onBase !== 'red' || now !== 'green') yield `the check is reported ${onBase} on the base, and ${now} now`;
  if (firstSaid(evidence, 'unmet', first) === Infinity) yield 'the check gave no answer on the base';
  if (firstSaid(evidence, 'met', merged.tree) >= merged.by) yield 'the check had not passed what was merged';
  if (firstSaid(evidence, 'verified', last) >= merged.by) yield 'the verifier had not finished with what was merged';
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
  const { branch, tasks, claims } = evidence;
  const [epic] = claims.epics;
  const spawned = claims.nodes.filter(({ kind }) => kind === 'spawned');
  if (spawned.length !== 1 || spawned[0].state !== 'idle') yield `the node is ${spawned[0]?.state ?? 'lost'}`;

  const finished = new Set(did(evidence, 'finished').map(({ run }) => run));
  for (const node of [...tasks.map(({ id }) => `${epic.id}/${id}`), ...spawned.map(({ id }) => id)]) {
    const runs = counted(evidence, node).map(({ run }) => run);
    if (runs.length === 0) yield `the work of ${node} is lost`;
    for (const run of runs) if (!finished.has(run)) yield `git holds the edit of ${run}, which never finished`;
    if (new Set(runs).size < runs.length) yield `git holds an edit of ${node} twice`;
  }
  const clashes = git(evidence, 'ls-tree', branch, 'shared.log')[0]
    ? git(evidence, 'show', `${branch}:shared.log`)
    : [];
  if (clashes.sort().join() !== 'clash-1,clash-2') yield `the conflict was resolved to: ${clashes}`;

  for (const { run, at, found, earlier } of turns(evidence)) {
    const last = earlier.at(-1);
    if (!last || found.includes(last.run)) continue;
    if (!wasStopped(evidence, last.at, at)) yield `${run} repeats ${last.run}, though its supervisor lived`;
  }
}

/** Whether a supervisor was killed or replaced between the starts of two turns. */
function wasStopped({ faults, trace }: Evidence, from: number, to: number) {
  return [
    ...faults.filter(({ action, victim }) => action === 'kill' && ['supervisor', 'both'].includes(victim)),
    ...trace.filter(({ point }) => point.endsWith(' takeover')),
  ].some(({ at }) => at >= from - KILL_LAG_MS && at <= to);
}

/** Its finding does not hold, so nothing lands after its turn, and one that ends is enough. */
function* verifiedOnce(evidence: Evidence) {
  const runs = did(evidence, 'verifying');
  const answered = evidence.trace.find(({ point }) => point === 'after verifier')?.at;
  if (answered === undefined) yield 'the drill did not see the verifier answer';
  for (const [index, { run, at }] of runs.entries()) {
    const last = runs[index - 1];
    if (at > answered) yield `${run} began after the verifier had answered`;
    else if (last && !wasStopped(evidence, last.at, at))
      yield `${run} repeats ${last.run}, though its supervisor lived`;
  }
}

interface Turn {
  run: string;
  at: number;
  node: string;
  /** What its agent saw that it had to do. */
  job: string;
  /** The runs whose edits were in its workspace. */
  found: string[];
  letters: string[];
  /** Its agent finished, and Fleet began to commit its edits. */
  isRecorded: boolean;
  /** The turns of the same task or node before it. */
  earlier: Turn[];
}

export function turns(evidence: Evidence): Turn[] {
  const all: Turn[] = [];
  const began = did(evidence, 'began');
  for (const [index, { run, at, words }] of began.entries()) {
    const [node, job, ...found] = words;
    const end = did(evidence, 'finished').find((effect) => effect.run === run);
    const next = began.slice(index + 1).find((other) => other.words[0] === node)?.at ?? Infinity;
    const trailer = node.includes('/') ? `Fleet-Task: ${node.split('/')[1]}` : `Fleet-Node: ${node}`;
    const commits = evidence.trace.filter(({ message }) => message?.includes(trailer));
    const isRecorded = end !== undefined && commits.some((commit) => commit.at >= end.at && commit.at < next);
    const earlier = all.filter((turn) => turn.node === node);
    all.push({ run, at, node, job, found, letters: end?.words ?? [], isRecorded, earlier });
  }
  return all;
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
    if (accepted && ['message', 'answer'].includes(kind) && claimed(text).length === 0)
      yield `${text} was accepted, and dropped in silence`;
    if (!accepted || kind !== 'ask') continue;
    const offered = person.filter((entry) => entry.token === token).map((entry) => entry.text);
    const taken = offered.filter((letter) => heard.has(letter));
    if (taken.length !== 1) yield `the ask ${token} took ${taken.length} answers`;
  }
}

/** Every red gate of the drill is mended in one repair round, so any failure was a crash's. */
function* free({ claims }: Evidence) {
  for (const { id, failures } of claims.epics[0].tasks) if (failures > 0) yield `a crash cost ${id} an attempt`;
}

function* confined(evidence: Evidence) {
  for (const { run, words } of did(evidence, 'saw')) yield `${run} saw ${words.join(' ')}`;
  for (const { cutOff, runs } of evidence.strays) {
    for (const run of runs) {
      if (!evidence.effects.some((effect) => effect.run === run && effect.at < cutOff)) continue;
      yield run.startsWith('service#') ? `a process of ${run} was left` : `a child outlived ${run}`;
    }
  }
}

function* allowedFirst(evidence: Evidence) {
  const allowed = firstRan(evidence, 'allow');
  const first = moves(evidence, evidence.branch).find(({ commit }) => git(evidence, 'ls-tree', commit, 'legal')[0]);
  const seen = evidence.sightings.find(({ landed }) => landed.includes('guarded'));
  if ((first && first.by <= allowed) || seen?.at < allowed)
    yield 'the protected change was on the branch before the person allowed it';
}

function* workIsKept(evidence: Evidence) {
  const allowed = evidence.person.find(({ kind }) => kind === 'allow');
  for (const { run, at, node, job, found, letters, isRecorded, earlier } of turns(evidence)) {
    for (const lost of earlier.filter((turn) => turn.isRecorded && !found.includes(turn.run)))
      yield `${run} began without the edits of ${lost.run}, which had been recorded as finished`;
    const known = earlier.filter((turn) => found.includes(turn.run)).flatMap((turn) => turn.letters);
    if (isRecorded && job === 'read' && letters.every((letter) => known.includes(letter)))
      yield `${run} had nothing to mend and no new message`;
    if (node === allowed?.node && at > allowed.began) yield `${run} began after the person had allowed its change`;
    // Without this, a drill that no longer sees commits would find no turn to be finished, and so no fault.
    if (!isRecorded && counted(evidence, node).some((edit) => edit.run === run))
      yield `git holds the edit of ${run}, whose commit the drill did not see`;
  }
}
