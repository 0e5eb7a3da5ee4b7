export interface GraphTask {
  id: string;
  needs: string[];
  parent?: string;
}

export interface GraphProblem {
  task: string;
  problem: string;
}

/**
 * Each task is two vertices: its start, which waits for its needs and for its feature's start, and its end,
 * which waits for its start and for its children. So inherited needs cost one edge for each child.
 */
interface Vertex {
  task: GraphTask;
  isEnd: boolean;
  waitsFor: Vertex[];
  /** How many of `waitsFor` the search has followed. */
  followed: number;
  onPath: boolean;
}

const LONGEST_CYCLE_SHOWN = 12;

/** The first reason why these tasks cannot be an epic. A need that names no task is none: it only blocks. */
export function graphProblem(tasks: GraphTask[]): GraphProblem | undefined {
  return treeProblem(tasks) ?? cycleProblem(tasks);
}

/** A need that closes a cycle. Every cycle has one, as parents alone form none. */
export function needInCycle<T extends GraphTask>(tasks: T[]): { task: T; need: string } | undefined {
  const cycle = findCycle(tasks) ?? [];
  const [found] = cycle.flatMap(({ task, isEnd }, index) => {
    const next = cycle[(index + 1) % cycle.length];
    return !isEnd && next?.isEnd ? { task: task as T, need: next.task.id } : [];
  });
  return found;
}

function treeProblem(tasks: GraphTask[]): GraphProblem | undefined {
  const byId = new Map<string, GraphTask>();
  for (const task of tasks) {
    if (byId.has(task.id)) return { task: task.id, problem: `duplicate task id "${task.id}"` };
    byId.set(task.id, task);
  }
  for (const { id, parent } of tasks) {
    if (parent === undefined) continue;
    const feature = byId.get(parent);
    if (!feature) return { task: id, problem: `task "${id}" has an unknown parent, "${parent}"` };
    if (parent === id) return { task: id, problem: `task "${id}" is its own parent` };
    if (feature.parent !== undefined) {
      const levels = `epic > ${feature.parent} > ${parent} > ${id}`;
      return { task: parent, problem: `too many levels (${levels}): a task with children cannot have a parent` };
    }
  }
  return undefined;
}

function cycleProblem(tasks: GraphTask[]): GraphProblem | undefined {
  const cycle = findCycle(tasks);
  return cycle && describeCycle(cycle);
}

function findCycle(tasks: GraphTask[]): Vertex[] | undefined {
  for (const root of endVertices(tasks)) {
    const path = [root];
    for (let vertex = path.at(-1); vertex; vertex = path.at(-1)) {
      const next = vertex.waitsFor[vertex.followed++];
      vertex.onPath = next !== undefined;
      if (!next) path.pop();
      else if (next.onPath) return path.slice(path.indexOf(next));
      else path.push(next);
    }
  }
  return undefined;
}

function endVertices(tasks: GraphTask[]): Vertex[] {
  const vertex = (task: GraphTask, isEnd: boolean): Vertex => ({
    task,
    isEnd,
    waitsFor: [],
    followed: 0,
    onPath: false,
  });
  const byId = new Map(tasks.map((task) => [task.id, { task, start: vertex(task, false), end: vertex(task, true) }]));
  for (const { task, start, end } of byId.values()) {
    end.waitsFor.push(start);
    start.waitsFor = task.needs.flatMap((need) => byId.get(need)?.end ?? []);
    const feature = task.parent === undefined ? undefined : byId.get(task.parent);
    if (feature) {
      start.waitsFor.push(feature.start);
      feature.end.waitsFor.push(end);
    }
  }
  return [...byId.values()].map(({ end }) => end);
}

function describeCycle(cycle: Vertex[]): GraphProblem {
  const ids = cycle.filter(({ isEnd }) => isEnd).map(({ task }) => task.id);
  const [first = ''] = ids;
  if (ids.length > LONGEST_CYCLE_SHOWN) {
    const hidden = ids.length - LONGEST_CYCLE_SHOWN + 2;
    ids.splice(LONGEST_CYCLE_SHOWN / 2, hidden, `(${hidden} more)`);
  }
  const unwritten = cycle.flatMap(({ task, isEnd }, index) => {
    const next = cycle[(index + 1) % cycle.length];
    if (next?.isEnd !== isEnd) return [];
    return isEnd ? `${task.id} needs its child ${next.task.id}` : `${task.id} inherits the needs of ${next.task.id}`;
  });
  const because = unwritten.length > 0 ? ` (${unwritten.slice(0, LONGEST_CYCLE_SHOWN).join('; ')})` : '';
  return { task: first, problem: `dependency cycle: ${[...ids, first].join(' -> ')}${because}` };
}
