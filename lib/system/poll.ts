import { setTimeout as sleep } from 'node:timers/promises';

/** Asks until there is an answer, at first quickly. Undefined once `limitMs` has passed without one. */
export async function poll<T>(
  ask: () => T | Promise<T>,
  limitMs = Infinity,
): Promise<NonNullable<Exclude<T, false>> | undefined> {
  for (let waited = 0; ;) {
    const answer = await ask();
    if (answer) return answer as NonNullable<Exclude<T, false>>;
    if (waited >= limitMs) return undefined;
    const pause = Math.min(10 + waited / 10, 250);
    await sleep(pause);
    waited += pause;
  }
}
