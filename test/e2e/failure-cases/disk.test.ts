// The root is on a small file system of its own, in a mount namespace that every command enters.
import { once } from 'node:events';
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { builtFile } from '../../../lib/system/package.ts';
import { removeTree } from '../../../lib/system/remove-tree.ts';
import { Fleet } from '../../support/project.ts';

class SmallDisk extends Fleet {
  async mount(size) {
    mkdirSync(this.root);
    const script = `mount -t tmpfs -o size=${size} tmpfs "$0" && echo && cat`;
    this.holder = execa('unshare', ['--map-root-user', '--mount', 'sh', '-c', script, this.root]);
    await Promise.race([once(this.holder.stdout, 'data'), this.holder]);
    this.seenFromOutside = `/proc/${this.holder.pid}/root${this.root}`;
  }

  exec(args, { cwd = this.folder } = {}) {
    const enter = [`--target=${this.holder.pid}`, '--user', '--mount', '--preserve-credentials'];
    const command = ['env', `--chdir=${cwd}`, process.execPath, builtFile('cli/main.js'), ...args];
    const options = { env: this.env, extendEnv: false, reject: false, all: true, stdin: 'ignore' };
    return execa('nsenter', [...enter, ...command], options);
  }
}

const fleet = new SmallDisk();
beforeAll(() => fleet.mount('250m'));
afterAll(async () => {
  rmSync(join(fleet.seenFromOutside, 'filler'), { force: true });
  await fleet.exec(['down']);
  fleet.holder.stdin.end();
  await fleet.holder;
  await removeTree(fleet.folder);
});

test('a full disk pauses the epic and blames no task', async () => {
  const project = fleet.project({
    tasks: [
      { id: 'fails', does: 'await full; head -c 9M /dev/zero >fails' },
      { id: 'careless', does: 'await full; { head -c 9M /dev/zero && echo whole; } >careless; true' },
    ],
  });
  await project.start();
  await Promise.all([project.called('fails'), project.called('careless')]);
  const filler = join(fleet.seenFromOutside, 'filler');
  // Suspended meanwhile, the supervisor wakes to a disk without a byte.
  const [{ pid }] = (await fleet.status()).supervisors;
  process.kill(pid, 'SIGSTOP');
  expect(() => writeFileSync(filler, Buffer.alloc(251 * 2 ** 20))).toThrow('ENOSPC');
  process.kill(pid, 'SIGCONT');
  project.signal('full');

  expect(await project.wait()).toMatchObject({ state: 'paused', reason: expect.stringContaining('is full') });
  rmSync(filler);
  await project.do('resume', project.name);
  const { state, tasks } = await project.wait();
  expect([state, ...tasks.map(({ failures }) => failures)]).toEqual(['awaiting_merge', 0, 0]);
  expect(project.read('careless').slice(-5)).toBe('whole');
  await project.do('cancel', project.name);
});

test('50 tasks that each leave 20 MB fit into a quarter of that', async () => {
  const project = fleet.project({
    files: { '.gitignore': 'junk\n' },
    scripts: { edit: 'head -c 20M /dev/zero >junk && echo >"$FLEET_TASK.txt"' },
    config: { waves: { schedule: 'lockstep', size: 25 } },
    tasks: Array.from({ length: 50 }, (_, n) => ({ id: `t${n}` })),
  });
  const { state, tasks } = await project.run();
  expect([state, tasks.filter(({ failures }) => failures > 0)]).toEqual(['awaiting_merge', []]);
}, 600_000);
