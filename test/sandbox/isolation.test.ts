// P10: a program sees its workspace and what is granted, and nothing that it starts outlives it.
import { once } from 'node:events';
import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { Sandbox } from '../../lib/sandbox/sandbox.ts';
import { sandboxSpec, finish, folder, ISOLATING, open, output, processesWith, sh, uniqueSeconds } from './world.ts';

describe.each(ISOLATING)('%s', (kind) => {
  let sandbox: Sandbox;
  beforeAll(async () => {
    sandbox = await open(kind);
  });

  const succeeds = async (script: string, spec = sandboxSpec()) => (await sh(sandbox, script, spec)).code === 0;

  test('reads and writes no other folder, and its temporary files are its own', async () => {
    const other = folder({ file: '' });
    expect(await succeeds(`cat ${other}/file || ls ${other} || touch ${other}/new`)).toBe(false);
    const made = await output(sandbox, 'mktemp');
    expect([await succeeds(`test -e ${made}`), existsSync(made)]).toEqual([false, false]);
  });

  test('cannot put a symlink in the place of its workspace or its home', async () => {
    const spec = sandboxSpec();
    expect(await succeeds('rmdir "$PWD" || rmdir "$HOME" || mv "$PWD" ~/moved', spec)).toBe(false);
  });

  test('a granted value is on no command line', async () => {
    const secret = `secret-${uniqueSeconds()}`;
    const running = await sandbox.start(['sh', '-c', 'echo "$TOKEN"; cat'], sandboxSpec({ env: { TOKEN: secret } }));
    expect(String(await once(running.stdout, 'data'))).toBe(`${secret}\n`);
    expect(processesWith(secret)).toEqual([]);
    await finish(running);
  });

  test('a hidden folder stays hidden under a shown one, but for the paths that the sandbox names', async () => {
    const projects = folder({ 'app/secret': 'secret ', 'app/kit/tool': 'tool ', other: 'other' });
    const hiding = await open(kind, process.env, [join(projects, 'app')]);
    const spec = sandboxSpec({ read: [`${projects}/app/kit`], write: [projects] });
    const look = `cd ${projects}; mv app moved; cat app/secret moved/secret app/kit/tool other`;
    expect((await sh(hiding, look, spec)).stdout).toBe('tool other');
  });

  test('cannot write a read-only workspace or a `read` path, even one inside a `write` path', async () => {
    const shared = folder({ 'kit/file': '' });
    const spec = sandboxSpec({ writable: false, read: [join(shared, 'kit')], write: [shared] });
    expect(await succeeds(`touch new || touch ${shared}/kit/new`, spec)).toBe(false);
    expect(await succeeds(`touch ${shared}/new`, spec)).toBe(true);
  });

  test('cannot read, write or replace .jj', async () => {
    const spec = sandboxSpec({ workspace: folder({ '.jj/repo': 'private' }) });
    expect(await succeeds('cat .jj/repo || touch .jj/new || mv .jj moved || rm -r .jj', spec)).toBe(false);
    expect(readdirSync(spec.workspace, { recursive: true })).toEqual(['.jj', '.jj/repo']);
  });

  test('a value cannot add options', async () => {
    await expect(sh(sandbox, 'true', sandboxSpec({ env: { A: 'x\0--setenv\0B\0y' } }))).rejects.toThrow('NUL');
  });

  test('a granted path works through its symlinks', async () => {
    const root = folder({ 'real/file': 'here', other: '', 'via/hop': { link: '../real' } });
    const start = folder({ link: { link: join(root, 'via/hop') } });
    const spec = sandboxSpec({ read: [join(start, 'link/file')] });
    expect(await output(sandbox, `cat ${start}/link/file; test ! -e ${root}/other`, spec)).toBe('here');
  });

  test('refuses a grant that an agent could have pointed elsewhere, and one of the whole machine', async () => {
    const shared = folder({ kit: { link: folder() } });
    await expect(sh(sandbox, 'true', sandboxSpec({ read: [`${shared}/kit`], write: [shared] }))).rejects.toThrow(
      'symlink',
    );
    await expect(sh(sandbox, 'true', sandboxSpec({ read: ['/'] }))).rejects.toThrow('whole machine');
  });

  test('a sandbox that cannot be built is a fault, not an exit code of the program', async () => {
    await expect(sh(sandbox, 'true', sandboxSpec({ workspace: '/no/such/workspace' }))).rejects.toMatchObject({
      name: 'FleetError',
      message: expect.stringContaining('/no/such/workspace'),
    });
  });

  test('the end of one sandbox leaves the processes of another', async () => {
    const first = await sandbox.start(['cat'], sandboxSpec());
    const second = await sandbox.start(['sh', '-c', 'cat | cat'], sandboxSpec());
    await finish(first);
    expect(await finish(second, 'alive')).toMatchObject({ stdout: 'alive', code: 0 });
  });

  test.each(['exit', 'kill'])(
    'detached children without an environment are gone by the time of the %s',
    async (how) => {
      const seconds = uniqueSeconds();
      const script = `
      for (let i = 0; i < 30; i++)
        require('child_process').spawn('/bin/sleep', [process.env.DURATION], { detached: true, env: {} });
      console.log('started');
      process.stdin.once('data', () => process.exit());`;
      const running = await sandbox.start(['node', '-e', script], sandboxSpec({ env: { DURATION: seconds } }));
      await once(running.stdout, 'data');
      const children = processesWith(seconds);
      expect(children.length).toBeGreaterThan(1);
      if (how === 'kill') running.kill();
      else running.stdin.end('\n');
      await running.exit;
      expect(processesWith(`sleep\0${seconds}`)).toEqual([]);
    },
  );
});
