import { KeepAwake } from '../../lib/system/keep-awake.ts';
import { processesWith, uniqueSeconds, until } from '../sandbox/world.ts';

test('its program runs while it is wanted, once, and again when it is wanted again', async () => {
  const seconds = uniqueSeconds();
  const awake = new KeepAwake(['/bin/sleep', seconds]);
  const count = () => processesWith(`/bin/sleep\0${seconds}`).length;
  for (const isWanted of [true, false, true, false]) {
    // The program's watchdog has the same words on its command line.
    await until(() => (awake.set(isWanted), count() === (isWanted ? 2 : 0)));
  }
  expect(count()).toBe(0);
});
