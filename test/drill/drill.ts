import { removeTree } from '../../lib/system/remove-tree.ts';
import { check, gather, turns } from './checker.ts';
import { readLog } from './lines.ts';
import { Round, type Rules } from './round.ts';

/** Rounds in a row in which no card's boundary may come up, before the deck is given up. */
const BARREN_ROUNDS = 3;

/** Plays rounds until the deck is empty, or one has a violation. That round's folder is kept. */
export async function drill(rules: Rules, dispose = removeTree) {
  const { deck, tell } = rules;
  const result = { rounds: 0, recoveries: [], violations: [] as string[], jobs: [] as string[], commands: 0 };
  for (let barren = 0; deck.length > 0 && result.violations.length === 0;) {
    const round = new Round(rules);
    try {
      await round.play();
      const evidence = gather(round.folder);
      result.violations.push(...check(evidence));
      result.jobs.push(...turns(evidence).map(({ job }) => job));
      result.commands += evidence.person.length;
    } catch (error) {
      result.violations.push(`The round did not end: ${error.stack}`);
    } finally {
      await round.stop();
    }
    const recoveries = readLog(round.folder, 'recoveries');
    result.rounds++;
    result.recoveries.push(...recoveries);
    barren = recoveries.length > 0 ? 0 : barren + 1;
    if (barren === BARREN_ROUNDS) result.violations.push(`Never reached: ${deck.map(({ point }) => point)}`);

    if (result.violations.length > 0) tell([...result.violations, `The evidence is in ${round.folder}`].join('\n'));
    else await dispose(round.folder);
    tell(`round ${result.rounds}: ${result.violations.length} violations, ${deck.length} cards left`);
  }
  return result;
}
