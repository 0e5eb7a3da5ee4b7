// Where each task goes. dagre orders each connected part, and the parts are then packed into rows.
import { type EdgeLabel, Graph, type GraphLabel, graphlib, layout, type NodeLabel, type Point } from '@dagrejs/dagre';
import { CARD, type Drawing, type Shape } from './shape.ts';

const GAP = { ranks: 32, cards: 12 };
/** Width by height of the room that a graph usually has. */
const ASPECT = { wide: 3.3, narrow: 1 };
/** Left to right reads best, so top to bottom has to be this much larger to be chosen. */
const WORTH_TURNING = 1.1;
/** Beyond this many tasks, the best ranking takes too long. */
const MANY = 200;
/** dagre works in cells of this size, each with room for one card. They are stretched to either direction later. */
const CELL = 100;

/** In cells: x is the rank, and y the place within it. */
interface Part {
  ranks: number;
  breadth: number;
  centres: Map<string, Point>;
  /** With the place where each edge crosses each rank between its ends. */
  routes: Drawing['routes'];
}

export function draw(shape: Shape): Drawing {
  const parts = partsOf(shape).sort((a, b) => b.centres.size - a.centres.size);
  const aspect = ASPECT[shape.isNarrow ? 'narrow' : 'wide'];
  const drawn = (down: boolean): Drawing =>
    pack(
      parts.map((part) => stretch(part, down)),
      aspect,
    );
  const [across, down] = [drawn(false), drawn(true)];
  const best = viewSize(down, aspect) * WORTH_TURNING < viewSize(across, aspect) ? down : across;
  // In the plan's order, whatever the layout: an element that moves within the page loses the focus.
  const order = new Map(shape.tasks.map((id, index) => [id, index]));
  best.places.sort((a, b) => (order.get(a.id) ?? 0) - (order.get(b.id) ?? 0));
  return best;
}

/** The greater it is, the smaller the cards are once all is in view. */
const viewSize = ({ width, height }: Drawing, aspect: number): number =>
  Math.max(width, height * aspect, 1.5 * aspect * CARD.width);

function partsOf({ tasks, edges }: Shape): Part[] {
  // dagre keeps its nodes in plain objects, where a task named "constructor" would not be safe.
  const names = new Map(tasks.map((id, index) => [id, String(index)]));
  const idOf = (name: string): string => tasks[Number(name)] ?? '';
  const whole = new Graph<never, never, never>();
  for (const name of names.values()) whole.setNode(name);
  for (const { from, to } of edges) whole.setEdge(names.get(from) ?? '', names.get(to) ?? '');

  return graphlib.alg.components(whole).map((members) => {
    const ranker = members.length > MANY ? 'tight-tree' : 'network-simplex';
    const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>().setGraph({
      rankdir: 'LR',
      ranksep: 0,
      nodesep: 0,
      edgesep: CELL / 12,
      ranker,
    });
    for (const name of members) graph.setNode(name, { width: CELL, height: CELL });
    for (const { v, w } of members.flatMap((name) => whole.inEdges(name) ?? [])) graph.setEdge(v, w, {});
    layout(graph);

    const inCells = ({ x, y }: Point): Point => ({ x: x / CELL, y: y / CELL });
    const { width = 0, height = 0 } = graph.graph();
    return {
      ranks: width / CELL,
      breadth: height / CELL,
      centres: new Map(members.map((name) => [idOf(name), inCells(graph.node(name) as Point)])),
      routes: graph.edges().map(({ v, w }) => {
        // Between its ends, dagre's points lie by turns in a gap and in a rank.
        const between = (graph.edge(v, w).points ?? []).slice(1, -1).filter((_, index) => index % 2);
        const points = [graph.node(v) as Point, ...between, graph.node(w) as Point].map(inCells);
        return { from: idOf(v), to: idOf(w), points };
      }),
    };
  });
}

function stretch({ ranks, breadth, centres, routes }: Part, down: boolean): Drawing {
  const [long, broad] = down ? [CARD.height, CARD.width] : [CARD.width, CARD.height];
  const turn = (x: number, y: number): Point => (down ? { x: y, y: x } : { x, y });
  /** @param side -1 for where edges enter a card, 0 for its centre and 1 for where they leave. */
  const at = ({ x, y }: Point, side: number): Point =>
    turn(x * (long + GAP.ranks) - GAP.ranks / 2 + (side * long) / 2, y * (broad + GAP.cards) - GAP.cards / 2);
  const size = turn(ranks * (long + GAP.ranks) - GAP.ranks, breadth * (broad + GAP.cards) - GAP.cards);
  return {
    ...{ down, width: size.x, height: size.y },
    places: [...centres].map(([id, centre]) => ({
      id,
      x: at(centre, 0).x - CARD.width / 2,
      y: at(centre, 0).y - CARD.height / 2,
    })),
    routes: routes.map((route) => ({
      ...route,
      points: route.points.flatMap((point) => [at(point, -1), at(point, 1)]).slice(1, -1),
    })),
  };
}

function pack(parts: Drawing[], aspect: number): Drawing {
  const area = parts.reduce((sum, { width, height }) => sum + (width + GAP.ranks) * (height + GAP.cards), 0);
  const widest = Math.max(...parts.map(({ width }) => width));
  const tries = [1, 1.2, 1.5, 2].map((factor) => packRows(parts, Math.max(widest, factor * Math.sqrt(area * aspect))));
  return tries.reduce((best, each) => (viewSize(each, aspect) < viewSize(best, aspect) ? each : best));
}

function packRows(parts: Drawing[], rowWidth: number): Drawing {
  const packed: Drawing = { down: parts[0]?.down ?? false, width: 0, height: 0, places: [], routes: [] };
  let corner = { x: 0, y: 0 };
  for (const { width, height, places, routes } of parts) {
    if (corner.x + width > rowWidth) corner = { x: 0, y: packed.height + 2 * GAP.cards };
    const move = <P extends Point>(point: P): P => ({ ...point, x: point.x + corner.x, y: point.y + corner.y });
    packed.places.push(...places.map(move));
    packed.routes.push(...routes.map((route) => ({ ...route, points: route.points.map(move) })));
    packed.width = Math.max(packed.width, corner.x + width);
    packed.height = Math.max(packed.height, corner.y + height);
    corner = { x: corner.x + width + (packed.down ? GAP.cards : GAP.ranks), y: corner.y };
  }
  return packed;
}
