// The activities of one simulated epic. Agents, gates and git behave as the scenario says, and take as long as it says.
import { setTimeout as sleep } from 'node:timers/promises';
import { NO_USAGE } from '../../lib/domain/usage.ts';
import { ModelRepository } from './model-repository.ts';

const WORDS = ['amber', 'birch', 'cedar', 'dune', 'ember', 'fern', 'grove', 'heath', 'iris', 'jade', 'kelp', 'lark'];

export class SimulatedHost {
  repository = new ModelRepository();
  /** What the journal would show. */
  tasks = new Map();
  events = [];
  batch = 0;
  /** Each task's turns: the fate that each met, and what it started from. */
  turns = new Map();
  allowed = new Set();
  working = new Set();
  steps = new Map();
  draws = 0;
  suites = 0;
  startedEarly = new Set();

  constructor(scenario) {
    this.scenario = scenario;
    const related = (pairs) => (a, b) =>
      pairs.some((pair) => [`t${pair[0]} t${pair[1]}`, `t${pair[1]} t${pair[0]}`].includes(`${a} ${b}`));
    this.conflicts = related(scenario.conflicts);
    this.clash = related(scenario.clashes);
  }

  /** Runs an activity after a delay. Some lose their answer after the effect, as in a crash, and so run again. */
  async call(name, args, isRetry) {
    const { delays, lostAnswers } = this.scenario;
    const draw = this.draws++;
    await sleep(delays[draw % delays.length]);
    const result = await this[name](...args);
    if (!isRetry && lostAnswers.includes(draw)) throw new Error('the answer was lost');
    return result;
  }

  fetchCommit(_, commit) {
    return this.repository.revision(commit);
  }

  runAgentTurn({ step, identity: { task, attempt }, base, edits: from, session, followUp }, { limits }) {
    return this.once(step, async () => {
      const { repository, scenario, working } = this;
      const planned = scenario.tasks.find(({ id }) => id === task);
      const met = this.turns.get(task) ?? [];
      const fate = planned.fates[met.length] ?? planned.otherwise;
      this.turns.set(task, [...met, { fate, attempt, from, session, cause: followUp?.kind }]);
      repository.require(
        !from || repository.commits.get(from).parent === base,
        `${task} was given edits that are not on its base`,
      );

      repository.require(
        planned.needs.every((need) => repository.tasksAt(base).includes(need)),
        `${task} started without all that it needs`,
      );
      if (!repository.ancestors(repository.head).includes(base)) this.startedEarly.add(task);
      repository.require(
        followUp?.gate !== 'test' || repository.isGreen(base, this.clash),
        `P12: ${task} was asked to repair what is red in its base`,
      );
      repository.require(
        ![...working].some(({ scope }) => scope.some((path) => planned.scope.includes(path))),
        `${task} shares its scope`,
      );
      repository.require(working.add(planned).size <= scenario.waves.concurrency, `${task} is one too many at once`);
      await sleep(planned.ms);
      working.delete(planned);

      const ends = {
        outage: { kind: 'fault', reason: 'overloaded' },
        limit: { kind: 'limited', resetsAt: Date.now() + 50 },
        timeout: { kind: 'failed', reason: `ran out in ${WORDS[met.length]}`, exhausted: true },
        crash: { kind: 'failed', reason: `crashed in ${WORDS[met.length]}` },
      };
      const edits = repository.write(task, base, { broken: fate === 'red', guarded: fate === 'guarded' });
      const result = { end: ends[fate] ?? { kind: 'finished', message: 'done' }, usage: NO_USAGE, steered: [] };
      const scope = ends[fate] ? undefined : this.checkScope(step, { commit: edits.commit, limits });
      return ['outage', 'limit'].includes(fate)
        ? result
        : { ...result, edits, scope, session: session ?? `${task}/${attempt}` };
    });
  }

  checkScope(_, { commit, limits }) {
    const { task, guarded } = this.repository.changeOf(commit);
    const request = { paths: ['gate.sh'], reason: 'gate.sh', allowance: { paths: ['gate.sh'], edits: [], files: 0 } };
    const permission = guarded && !limits.allowed?.paths.length ? request : undefined;
    const { scope } = this.scenario.tasks.find(({ id }) => id === task);
    return { files: [`${task}.txt`, ...scope], flags: [], manifests: false, permission };
  }

  runGate(name, { step, commit }) {
    return this.once(step, async () => {
      const { repository } = this;
      const atBarrier = !step.folder.startsWith('tasks/');
      if (this.scenario.slowSuite) await (atBarrier ? this.runSlowSuite() : sleep(60));
      // A flaky suite is red once for a tree, and never twice.
      const flaky = atBarrier && this.scenario.flaky && !this.steps.has(commit) && this.steps.set(commit, true);
      const reason = `${name} failed in ${WORDS[repository.commits.size % WORDS.length]}`;
      if (flaky || !repository.isGreen(commit, this.clash)) return { red: { gate: 'test', reason } };
      if (name === 'test') repository.passed.add(repository.revision(commit).tree);
      return { ms: this.scenario.slowSuite ? 60_000 : 0 };
    });
  }

  async runSlowSuite() {
    this.triedAhead ||= this.suites > 0;
    this.suites++;
    await sleep(150);
    this.suites--;
  }

  carryOverCommit(_, commit, onto) {
    const { revision, marked } = this.repository.rebase(commit, onto, this.conflicts);
    return { revision, conflicts: marked ? ['shared.txt'] : [], staleLockfiles: [] };
  }

  stackCommits(job, [commit, ...rest], onto) {
    const copy = this.carryOverCommit(job, commit, onto);
    const goesOn = rest.length > 0 && copy.conflicts.length === 0;
    return [copy, ...(goesOn ? this.stackCommits(job, rest, copy.revision.commit) : [])];
  }

  publishBranch(_job, _branch, _from, to) {
    const { repository } = this;
    repository.publish(to, this.clash);
    const order = repository.tasksAt(to);
    for (const { id, needs } of this.scenario.tasks.filter((task) => order.includes(task.id)))
      repository.require(
        needs.every((need) => order.slice(0, order.indexOf(id)).includes(need)),
        `${id} landed before what it needs`,
      );
    for (const { task, guarded } of repository.commits.get(to).changes)
      repository.require(!guarded || this.allowed.has(task), `P11: ${task} landed without permission`);
  }

  applyBatch({ number, rows, events }) {
    if (number <= this.batch) return;
    this.repository.require(number === ++this.batch, `batch ${number} came out of turn`);
    this.events.push(...events);
    for (const { kind, data } of rows) {
      if (kind === 'epic') this.epic = data;
      if (kind !== 'task') continue;
      this.tasks.set(data.id, data);
      if (data.state === 'done') this.repository.requireLanded(data);
    }
  }

  checkBranchMoved() {}
  findNewBase() {}
  stopJob() {}
  cleanUpWorkspaces() {}

  once({ folder, name }, run) {
    const key = `${folder}/${name}`;
    if (!this.steps.has(key)) this.steps.set(key, run());
    return this.steps.get(key);
  }
}
