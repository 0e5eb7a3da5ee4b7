import { setTimeout as sleep } from 'node:timers/promises';

/** Calls `check` until its result is truthy, at first quickly. Undefined once it has paused for `limitMs` in all. */
export async function poll<T>(
  check: () => T | Promise<T>,
  limitMs = Infinity,
): Promise<NonNullable<Exclude<T, false>> | undefined> {
  for (let waited = 0; ;) {
    const result = await check();
    if (result) return result as NonNullable<Exclude<T, false>>;
    if (waited >= limitMs) return undefined;
    const pause = Math.min(10 + waited / 40, 250);
    await sleep(pause);
    waited += pause;
  }
}
