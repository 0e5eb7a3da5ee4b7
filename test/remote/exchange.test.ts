import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { Exchange } from '../../lib/remote/exchange.ts';
import { Ledger } from '../../lib/root/ledger.ts';
import { run } from '../../lib/system/run.ts';
import { privateGit } from '../../lib/vcs/repository.ts';
import { folder } from '../sandbox/world.ts';

async function side(remote, key) {
  const home = folder();
  const gitDir = join(home, 'git');
  await run('git', ['init', '--quiet', '--bare', gitDir]);
  return new Exchange({ folder: home, gitDir, git: privateGit(home) }, remote, { id: 'abc', key }, 'epic');
}

test('only the holder of the key can read a bundle or make one, and only for the assignment that it was made for', async () => {
  const remote = folder();
  await run('git', ['init', '--quiet', '--bare', remote]);
  const [home, runner, stranger] = await Promise.all(['ours', 'ours', 'theirs'].map((key) => side(remote, key)));
  const bundle = await home.pack('assignment', { spec: 'private \uffff' });
  await home.push(bundle, 'assignment/inputs');
  for (const reader of [runner, stranger]) await reader.fetch('assignment/inputs');

  expect(await runner.unpack('assignment', bundle)).toEqual([{ spec: 'private \uffff' }]);
  await expect(stranger.unpack('assignment', bundle)).rejects.toThrow('did not make');
  await expect(runner.unpack('another', bundle)).rejects.toThrow('did not make');
  const { stdout } = await run('git', ['-C', remote, 'log', '--format=%b', bundle]);
  expect(() => gunzipSync(Buffer.from(stdout, 'base64').subarray(28))).toThrow();
});

test("a runner's spend counts once, however often and in whatever order it is reported", () => {
  const file = join(folder(), 'spend.jsonl');
  const step = { folder: 'tasks/a/1', name: '1-edit' };
  const totals = [1, 3, 3, 2].map((calls) => ({ tokens: 100 * calls, usd: calls / 4 }));
  for (let starts = 0; starts < 2; starts++) {
    const ledger = new Ledger(file);
    for (const total of totals) ledger.catchUp(step, total);
    expect(ledger.total).toEqual({ tokens: 300, usd: 0.75 });
  }
});
