// Debian 12's own bubblewrap, 0.8, which has no overlays, is the only one on hand. It is unpacked rather than installed,
// so that the other tests keep theirs.
import { existsSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { newFolder, useNewcomer } from '../../support/newcomer.ts';
import { POSTGRES, proposedFor } from '../../support/services.ts';

const fleet = await useNewcomer();
const bwrap = join(fleet.folder, 'bin/bwrap');

beforeAll(async () => {
  const cwd = newFolder(fleet);
  await execa('apt-get', ['download', 'bubblewrap=0.8.*'], { cwd });
  await execa('dpkg', ['--extract', readdirSync(cwd)[0], '.'], { cwd });
  rmSync(bwrap);
  symlinkSync(join(cwd, 'usr/bin/bwrap'), bwrap);
  expect((await execa(bwrap, ['--version'])).stdout).toBe('bubblewrap 0.8.0');
});

test('doctor passes, and says that dependencies are copied', async () => {
  const { ok, checks } = await fleet.project().json('doctor');
  expect(checks.find(({ name }) => name === 'bwrap').detail).toMatch(`${bwrap}, which has no overlays`);
  expect(ok).toBe(true);
});

test("an epic runs in the sandbox, and an agent's write to the dependencies reaches no gate", async () => {
  const project = fleet.project({
    files: { '.gitignore': 'node_modules\n' },
    config: { setup: 'mkdir -p node_modules && echo installed >node_modules/dep' },
    gates: { test: 'test "$(cat node_modules/dep)" = installed' },
    tasks: [{ id: 'a', does: 'echo "$PWD $(cat node_modules/dep)" >a.txt && echo changed >node_modules/dep' }],
  });
  await project.do('run', '--plan', project.plan);
  await project.do('merge', project.name);
  expect(project.read('a.txt', 'main')).toBe('/fleet/workspace installed');
  expect(existsSync(join(fleet.env.XDG_CACHE_HOME, 'fleet/tools'))).toBe(false);
});

test('an agent and its gate each get a PostgreSQL of their own', async () => {
  const fill = "psql -c 'CREATE TABLE items AS SELECT 1'";
  const project = fleet.project({
    config: { services: await proposedFor({ POSTGRES }), setup: 'touch ~/installed' },
    gates: { test: fill },
    tasks: [{ id: 'a', does: `${fill} >a.txt` }],
  });
  await project.run();
  expect(project.read('a.txt')).toBe('SELECT 1');
});

test('the embedded server has a network of its own', async () => {
  const { exposed, pid } = (await fleet.project().json('up')).temporal;
  expect(exposed).toBeFalsy();
  expect(readlinkSync(`/proc/${pid}/ns/net`)).not.toBe(readlinkSync('/proc/self/ns/net'));
});
