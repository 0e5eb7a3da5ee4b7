import { probe, requireIsolation } from '../../lib/sandbox/probes.ts';
import { ISOLATING, open, processesWith, until } from './world.ts';

test('no probe gets out of the native sandbox', async () => {
  const results = await probe(await open(ISOLATING[0]));
  expect(results.length).toBeGreaterThanOrEqual(8);
  expect(results.filter(({ gotThrough }) => gotThrough)).toEqual([]);
});

test('without a sandbox each one gets through, and what survived is ended', async () => {
  const none = await open('none');
  let mark;
  const start = (command, spec) => ((mark = JSON.parse(command.at(-1)).mark), none.start(command, spec));
  expect((await probe({ ...none, start })).filter(({ gotThrough }) => !gotThrough)).toEqual([]);
  await until(() => processesWith(mark).length === 0);
});

test('a sandbox with one gap is refused, and the gap is named', async () => {
  const sandbox = await open(ISOLATING[0]);
  const start = (command, spec) => sandbox.start(command, { ...spec, writable: true });
  await expect(requireIsolation({ ...sandbox, start })).rejects.toThrow(/could write to a read-only workspace/);
});

test('a port that is closed under only one spelling of its address is not closed', async () => {
  const none = await open('none');
  const start = (command, spec) => {
    const targets = JSON.parse(command.at(-1));
    targets.connect = targets.connect.filter(({ host }) => host !== '127.0.0.1');
    return none.start(command.with(-1, JSON.stringify(targets)), spec);
  };
  expect(await probe({ ...none, start })).toContainEqual({ attempt: 'reach a local port', gotThrough: true });
});

test('a sandbox in which the probes do not run has proved nothing', async () => {
  const sandbox = await open(ISOLATING[0]);
  const start = (_, spec) => sandbox.start(['true'], spec);
  await expect(requireIsolation({ ...sandbox, start })).rejects.toThrow('cannot be checked');
});
