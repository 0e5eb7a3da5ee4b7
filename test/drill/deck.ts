// The blows of a drill, as a shuffled deck. The seed fixes the cards; the machine's timing decides where each lands.
import fc from 'fast-check';

export interface Card {
  id: number;
  /** Where it strikes, or from where `delayMs` counts. */
  point: string;
  delayMs?: number;
  victim: 'supervisor' | 'server' | 'both' | 'command';
  action: 'kill' | 'suspend';
  suspendMs?: number;
  /** A `rare` point comes up about once in a round, and an `upgrade` point only if the drill brings it about. */
  occurs?: 'rare' | 'upgrade';
}

type Place = Pick<Card, 'point' | 'delayMs' | 'victim' | 'occurs'>;

const VICTIMS = ['supervisor', 'server', 'both'] as const;
const EFFECTS = ['commit', 'rebase', 'publish', 'journal write', 'hand-over', 'default', 'turn', 'gate'];
/** Any activity's start, and then a delay, make a random time. */
export const RANDOM = 'start';
export const START_UP = 'start-up';
/** The drill's own scripts wait at these for the blow, so that it falls while they run. */
export const HELD = ['during service start', 'during check script', 'during verifier script'] as const;
const KILLS_PER_SUSPENSION = 6;

/** Whole numbers below a bound. */
export function dice(seed: number): (below: number) => number {
  const rolls = fc.sample(fc.noBias(fc.nat()), { seed, numRuns: 50_000 });
  let next = 0;
  return (below) => rolls[next++ % rolls.length] % below;
}

/** Each place, with each of its victims, in a random order. */
function pack(roll: ReturnType<typeof dice>): Place[] {
  const timed = (point: string, longest: number) => ({ point, delayMs: 1 + roll(longest) });
  const around = (effect: string) => [{ point: `before ${effect}` }, { point: `after ${effect}` }];
  const during = (effect: string, longest: number) => timed(`during ${effect}`, longest);
  const all = (effect: string, longest: number) => [...around(effect), during(effect, longest)];
  const aim = (victim: Card['victim'], places: { point: string }[], occurs?: Card['occurs']) =>
    places.map((place) => ({ ...place, victim, occurs }));

  const [service, check, verifier] = HELD.map((point) => ({ point }));
  const often = () => [
    ...EFFECTS.flatMap(around),
    ...[during('commit', 60), during('rebase', 40), during('publish', 4)],
    ...[...all('checks', 300), check, service, service],
    ...[1, 2, 3, 4, 5].map(() => timed(RANDOM, 2000)),
  ];
  const rare = () => [
    ...[...all('repair', 700), ...all('resolution', 700), ...all('allowed gate', 200)],
    ...[{ point: 'permission wait' }, during('merge gate', 100)],
    ...[...all('verifier', 300), verifier],
  ];
  const takeover = () => [
    ...[...around('attempt termination'), ...around('node takeover')],
    ...all('epic takeover', 20),
  ];
  return [
    ...VICTIMS.flatMap((victim) => [...aim(victim, often()), ...aim(victim, rare(), 'rare')]),
    ...VICTIMS.flatMap(() => aim('supervisor', [timed(START_UP, 2000)])),
    ...aim(VICTIMS[roll(3)], [during('allow', 30)], 'rare'),
    ...aim('command', [...all('allow', 30), ...all('merge gate', 100), ...all('base move', 6)], 'rare'),
    ...aim('command', [during('epic close', 30)], 'rare'),
    ...(['supervisor', 'both'] as const).flatMap((victim) => aim(victim, takeover(), 'upgrade')),
  ]
    .map((place) => ({ place, order: roll(1e9) }))
    .sort((a, b) => a.order - b.order)
    .map(({ place }) => place);
}

/** A command that waits for a supervisor to start cannot tell a suspended one from a slow one. */
const canSuspend = ({ point, victim, occurs }: Place) =>
  point !== START_UP && victim !== 'command' && occurs !== 'upgrade';

/**
 * No pack of places is begun before the one before it is used up.
 * @param only Leaves out every place whose name has none of these texts.
 */
export function deal(
  roll: ReturnType<typeof dice>,
  kills: number,
  { suspensions = Math.ceil(kills / KILLS_PER_SUSPENSION), only = [''] } = {},
): Card[] {
  function draw(count: number, fits = (_: Place) => true) {
    const drawn: Place[] = [];
    while (drawn.length < count) {
      const fitting = pack(roll).filter((place) => only.some((text) => place.point.includes(text)) && fits(place));
      if (fitting.length === 0) break;
      drawn.push(...fitting);
    }
    return drawn.slice(0, count);
  }

  const killing = draw(kills).map((place) => ({ ...place, action: 'kill' as const }));
  // Some are shorter than an activity's heartbeat timeout, and some longer than a workflow task's.
  const suspending = draw(suspensions, canSuspend).map((place) => ({
    ...place,
    action: 'suspend' as const,
    suspendMs: 500 + roll(11_000),
  }));
  return [...killing, ...suspending].map((card, id) => ({ id, ...card }));
}
