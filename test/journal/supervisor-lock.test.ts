import { once } from 'node:events';
import { join } from 'node:path';
import { execa } from 'execa';
import { takeSupervisorLock } from '../../lib/journal/supervisor-lock.ts';
import { builtFile } from '../../lib/system/package.ts';
import { folder } from '../sandbox/world.ts';

/** Another process tries the lock, says whether it got it, and lives until its input ends. */
async function rival(path: string) {
  const script = `
    const { takeSupervisorLock } = await import(${JSON.stringify(builtFile('lib/journal/supervisor-lock.js'))});
    globalThis.lock = takeSupervisorLock(process.argv[1]);
    gc();
    console.log(Boolean(globalThis.lock));
    process.stdin.resume();`;
  const child = execa(process.execPath, ['--expose-gc', '--input-type=module', '--eval', script, path], {
    reject: false,
  });
  const [said] = await once(child.stdout, 'data');
  const kill = async () => void (child.kill('SIGKILL'), await child);
  return { won: String(said).trim() === 'true', kill };
}

test('of several processes one gets the lock, and it is free once that one is killed', async () => {
  const path = join(folder(), 'lock');
  const rivals = await Promise.all([path, path, path, path].map(rival));
  const whileHeld = takeSupervisorLock(path);
  await Promise.all(rivals.map(({ kill }) => kill()));
  expect([rivals.filter(({ won }) => won).length, whileHeld]).toEqual([1, undefined]);
  expect(takeSupervisorLock(path)).toBeDefined();
});

test('a released lock is free at once, and a failed try in the same process does not release it', async () => {
  const path = join(folder(), 'lock');
  const lock = takeSupervisorLock(path);
  expect(takeSupervisorLock(path)).toBeUndefined();
  const early = await rival(path);
  lock.release();
  const late = await rival(path);
  await Promise.all([early.kill(), late.kill()]);
  expect([early.won, late.won]).toEqual([false, true]);
});
