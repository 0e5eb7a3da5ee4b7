// The blows of a drill, as a shuffled deck. The seed fixes the cards; the machine's timing decides where each lands.
import fc from 'fast-check';

export interface Card {
  id: number;
  /** Where in the supervisor it strikes, or from where `delayMs` counts. */
  point: string;
  delayMs?: number;
  victim: 'supervisor' | 'server' | 'both';
  action: 'kill' | 'suspend';
  suspendMs?: number;
}

const VICTIMS = ['supervisor', 'server', 'both'] as const;
const EFFECTS = ['commit', 'rebase', 'publish', 'mirror', 'hand-over', 'default', 'turn', 'gate'];
const BOUNDARIES = EFFECTS.flatMap((effect) => [`before ${effect}`, `after ${effect}`]);
/** The longest delay that still ends inside the program. */
const DURING = { 'during commit': 60, 'during rebase': 40, 'during publish': 4 };
/** Any activity's start, and then a delay, make a random time. */
export const RANDOM = 'start';
export const START_UP = 'start-up';
const KILLS_PER_SUSPENSION = 6;

/** Whole numbers below a bound. */
export function dice(seed: number): (below: number) => number {
  const rolls = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 50_000 });
  return (below) => rolls.pop()! % below;
}

/** No pair of a boundary and a victim comes twice before each has come once. */
export function deal(roll: ReturnType<typeof dice>, kills: number): Card[] {
  const timed = (point: string, longest: number) => ({ point, delayMs: 1 + roll(longest) });
  const pack = () =>
    VICTIMS.flatMap((victim) => [
      ...BOUNDARIES.map((point) => ({ point, victim })),
      ...Object.entries(DURING).map(([point, longest]) => ({ ...timed(point, longest), victim })),
      ...[1, 2, 3, 4, 5].map(() => ({ ...timed(RANDOM, 2000), victim })),
      { ...timed(START_UP, 2000), victim: 'supervisor' as const },
    ])
      .map((card) => ({ card, place: roll(1e9) }))
      .sort((a, b) => a.place - b.place)
      .map(({ card }) => card);
  const draw = (count: number, fits = (_: string) => true) =>
    Array.from({ length: Math.ceil(count / 50) }, pack)
      .flat()
      .filter(({ point }) => fits(point))
      .slice(0, count);

  const suspensions = draw(Math.ceil(kills / KILLS_PER_SUSPENSION), (point) => point !== START_UP);
  return [
    ...draw(kills).map((card) => ({ ...card, action: 'kill' as const })),
    // Some are shorter than an activity's heartbeat timeout, and some longer than a workflow task's.
    ...suspensions.map((card) => ({ ...card, action: 'suspend' as const, suspendMs: 500 + roll(11_000) })),
  ].map((card, id) => ({ id, ...card }));
}
