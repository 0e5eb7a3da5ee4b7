// A repository in memory, for the simulation. It knows the truth that the workflows only hear about, and it notes
// every promise that it sees broken.

export class ModelRepository {
  violations = [];
  head = 'base';
  commits = new Map([['base', { parent: undefined, change: undefined, changes: [] }]]);
  /** Trees on which the whole suite has passed. */
  passed = new Set();

  /** A change remembers the tasks that its agent could see, and so has made room for. */
  write(task, base, { broken, guarded }) {
    const saw = this.tasksAt(base);
    return this.add(base, { task, broken, guarded, saw, id: `${task}@${this.commits.size}` });
  }

  rebase(commit, onto, conflicts) {
    const { change } = this.commits.get(commit);
    const unseen = this.tasksAt(onto).filter((task) => !change.saw.includes(task));
    const marked = unseen.some((task) => conflicts(task, change.task));
    return { marked, revision: this.add(onto, marked ? { ...change, broken: true, id: `${change.id}!` } : change) };
  }

  changeOf(commit) {
    return this.commits.get(commit).change;
  }

  isGreen(commit, clash) {
    const { changes } = this.commits.get(commit);
    const clashes = (a, b) => clash(a.task, b.task) && !a.saw.includes(b.task) && !b.saw.includes(a.task);
    return changes.every((a) => !a.broken && changes.every((b) => a === b || !clashes(a, b)));
  }

  publish(to, clash) {
    if (to === this.head) return;
    const tasks = this.tasksAt(to);
    this.require(this.ancestors(to).includes(this.head), `P3: the branch went from ${this.head} to ${to}, not forward`);
    this.require(this.passed.has(this.revision(to).tree), `P3: ${to} was published without passing the suite`);
    this.require(this.isGreen(to, clash), `P3: ${to} was published red`);
    this.require(new Set(tasks).size === tasks.length, `P4: a task is on the branch twice: ${tasks}`);
    this.head = to;
  }

  requireLanded({ id, commit }) {
    const landed = this.ancestors(this.head).includes(commit) && this.commits.get(commit).change?.task === id;
    this.require(landed, `P4: ${id} is done as ${commit}, which is not its commit on the branch`);
  }

  require(holds, violation) {
    if (!holds) this.violations.push(violation);
  }

  revision(commit) {
    const ids = this.commits.get(commit).changes.map(({ id }) => id);
    return { commit, tree: `tree(${ids.sort()})` };
  }

  tasksAt(commit) {
    return this.commits.get(commit).changes.map(({ task }) => task);
  }

  ancestors(commit) {
    return commit === undefined ? [] : [commit, ...this.ancestors(this.commits.get(commit).parent)];
  }

  add(parent, change) {
    const commit = `c${this.commits.size}`;
    this.commits.set(commit, { parent, change, changes: [...this.commits.get(parent).changes, change] });
    return this.revision(commit);
  }
}
