import { graphProblem } from './graph-validation.ts';
import { expectedMs, type ExpectedTimes, USUAL_TIMES } from './sizes.ts';
import { isSettled, type Task } from './task.ts';

const RANKING_KEYS = ['needs', 'parent', 'priority', 'mode', 'size'] satisfies (keyof Task)[];

const urgency = (task: Task): number => (task.mode === 'auto+' ? 0 : 1);
const byPriority = (a: Task, b: Task): number => urgency(a) - urgency(b) || a.priority - b.priority;

/** An epic's tasks in plan order, and which of them may start. It changes the array that it was given. */
export class TaskGraph {
  private readonly byId = new Map<string, Task>();
  private readonly children = new Map<string, Task[]>();
  private needed = new Set<string | undefined>();
  private ranked?: Task[];
  private chain = new Map<Task, number>();

  constructor(
    readonly tasks: Task[],
    private readonly onChange: (task: Task) => void = () => undefined,
    private readonly times: ExpectedTimes = USUAL_TIMES,
  ) {
    this.index();
  }

  find(id: string): Task | undefined {
    return this.byId.get(id);
  }

  get(id: string): Task {
    const task = this.byId.get(id);
    if (!task) throw new Error(`no task ${id} in the graph`);
    return task;
  }

  childrenOf(task: Task): Task[] {
    return this.children.get(task.id) ?? [];
  }

  isFeature(task: Task): boolean {
    return this.children.has(task.id);
  }

  /** What a command on this task acts on. A feature stands for those of its tasks that are still open. */
  standsFor(task: Task): Task[] {
    return this.isFeature(task) ? this.childrenOf(task).filter((child) => !isSettled(child)) : [task];
  }

  get finished(): boolean {
    return this.tasks.every(isSettled);
  }

  /** What a task needs, its feature's needs included. */
  needsOf(task: Task): string[] {
    const inherited = task.parent === undefined ? undefined : this.find(task.parent)?.needs;
    return inherited?.length ? [...new Set([...task.needs, ...inherited])] : task.needs;
  }

  /**
   * An unknown or dropped task is never done, so it blocks for ever.
   * @param assumed Tasks in progress that count as done.
   */
  blockedBy(task: Task, assumed: string[] = []): string[] {
    const isMet = (need: Task | undefined): boolean => {
      if (!need || need.state !== 'in_progress') return need?.state === 'done';
      if (!this.isFeature(need)) return assumed.includes(need.id);
      return this.childrenOf(need).every((child) => isSettled(child) || isMet(child));
    };
    return this.needsOf(task).filter((need) => !isMet(this.find(need)));
  }

  /** The tasks that need this one, or its feature. */
  dependentsOf({ id, parent }: Task): Task[] {
    const isDependent = (task: Task): boolean => this.needsOf(task).some((need) => need === id || need === parent);
    return this.tasks.filter((task) => !this.isFeature(task) && isDependent(task));
  }

  /** Whether another task could be waiting for this one, or for its scope. */
  mayHoldUp({ id, parent, scope }: Task): boolean {
    return this.needed.has(id) || this.needed.has(parent) || scope.length > 0;
  }

  /** These tasks, and the open ones that could never start if these were dropped. */
  withBlocked(tasks: Task[]): Task[] {
    const gone = new Set(tasks);
    const isGone = (task: Task): boolean =>
      this.isFeature(task) ? this.childrenOf(task).every(isGone) : gone.has(task) || task.state === 'dropped';
    for (const task of gone) {
      const losesFeature = task.parent !== undefined && isGone(this.get(task.parent));
      for (const other of this.dependentsOf(task))
        if (!isSettled(other) && (losesFeature || this.needsOf(other).includes(task.id))) gone.add(other);
    }
    return [...gone];
  }

  isClaimable(task: Task, assumed?: string[]): boolean {
    return this.isToStart(task) && this.blockedBy(task, assumed).length === 0;
  }

  /** Claimable tasks, best first: auto+, then priority, then the longest expected time to the end, then plan order. */
  *claimable(assumed?: string[]): Generator<Task> {
    for (const task of (this.ranked ??= this.rank())) if (this.isClaimable(task, assumed)) yield task;
  }

  /** Why the graph would be invalid with these tasks added or replaced. */
  problemWith(tasks: Pick<Task, 'id' | 'needs' | 'parent'>[]): string | undefined {
    const replaced = new Set(tasks.map(({ id }) => id));
    const found = graphProblem([...this.tasks.filter(({ id }) => !replaced.has(id)), ...tasks]);
    return found && `task ${found.task}: ${found.problem}`;
  }

  /** Adds the tasks that are not there yet, so adding twice creates nothing twice. */
  add(tasks: Task[]): Task[] {
    const added = tasks.filter(({ id }) => !this.byId.has(id));
    this.tasks.push(...added);
    this.index();
    added.forEach((task) => this.onChange(task));
    return added;
  }

  update(task: Task, change: Partial<Task>): void {
    Object.assign(task, change);
    this.onChange(task);
    if (RANKING_KEYS.some((key) => key in change)) this.index();
    else if (task.parent !== undefined) this.rollUp(this.get(task.parent));
  }

  private index(): void {
    this.ranked = undefined;
    this.needed = new Set(this.tasks.flatMap(({ needs }) => needs));
    this.children.clear();
    for (const task of this.tasks) {
      this.byId.set(task.id, task);
      if (task.parent === undefined) continue;
      if (!this.children.get(task.parent)?.push(task)) this.children.set(task.parent, [task]);
    }
    for (const feature of this.children.keys()) this.rollUp(this.get(feature));
  }

  /** A feature's state follows from its children's. */
  private rollUp(feature: Task): void {
    const children = this.childrenOf(feature);
    const some = (state: Task['state']): boolean => children.some((child) => child.state === state);
    const settled = some('done') ? 'done' : 'dropped';
    const open = some('done') || some('in_progress') ? 'in_progress' : 'ready';
    const state = children.every(isSettled) ? settled : open;
    if (feature.state === state) return;
    feature.state = state;
    this.onChange(feature);
  }

  /** All tasks, in the order of `claimable`. */
  rank(): Task[] {
    const chain = (this.chain = this.chainTimes());
    return this.tasks.toSorted((a, b) => byPriority(a, b) || (chain.get(b) ?? 0) - (chain.get(a) ?? 0));
  }

  /**
   * Tells whether a ready task is worth an empty slot. It is if a person put it before others, or if the epic's end is
   * expected to wait for its chain, and not for the slots to get through the rest.
   */
  urgentAmong(slots: number): (task: Task) => boolean {
    const ready = (this.ranked ??= this.rank()).filter((task) => this.isToStart(task));
    const share = ready.reduce((total, { size }) => total + expectedMs(this.times, size), 0) / slots;
    return (task) => byPriority(task, ready.at(-1) ?? task) < 0 || (this.chain.get(task) ?? 0) >= share;
  }

  private isToStart(task: Task): boolean {
    return task.state === 'ready' && task.mode !== 'manual' && !this.isFeature(task);
  }

  /** For each task, the expected time of itself and the longest chain that waits for it. */
  private chainTimes(): Map<Task, number> {
    const prerequisites = (task: Task): Task[] => [
      ...this.needsOf(task).flatMap((need) => this.find(need) ?? []),
      ...this.childrenOf(task),
    ];
    const waiting = new Map<Task, number>();
    for (const before of this.tasks.flatMap(prerequisites)) waiting.set(before, (waiting.get(before) ?? 0) + 1);

    const lengths = new Map<Task, number>();
    const queue = this.tasks.filter((task) => !waiting.has(task));
    for (const task of queue) {
      const length = (lengths.get(task) ?? 0) + (this.isFeature(task) ? 0 : expectedMs(this.times, task.size));
      lengths.set(task, length);
      for (const before of prerequisites(task)) {
        lengths.set(before, Math.max(lengths.get(before) ?? 0, length));
        waiting.set(before, (waiting.get(before) ?? 0) - 1);
        if (waiting.get(before) === 0) queue.push(before);
      }
    }
    return lengths;
  }
}
