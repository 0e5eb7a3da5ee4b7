// P10: a program sees its workspace and what is granted, and nothing that it starts outlives it.
import { once } from 'node:events';
import { readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Sandbox } from '../../lib/sandbox/sandbox.ts';
import { sandboxSpec, finish, folder, ISOLATING, open, output, processesWith, sh, uniqueSeconds } from './world.ts';

describe.each(ISOLATING)('%s', (kind) => {
  let sandbox: Sandbox;
  beforeAll(async () => {
    sandbox = await open(kind);
  });

  const succeeds = async (script: string, spec = sandboxSpec()) => (await sh(sandbox, script, spec)).code === 0;

  test('finds its folders at constant paths', () => {
    expect(sandbox.inside(sandboxSpec())).toEqual({
      workspace: '/fleet/workspace',
      home: '/fleet/home',
      state: '/fleet/state',
    });
  });

  test.each(['pid', 'net', 'ipc', 'uts', 'mnt'])('has its own %s namespace', async (name) => {
    expect(await output(sandbox, `readlink /proc/self/ns/${name}`)).not.toBe(readlinkSync(`/proc/self/ns/${name}`));
  });

  test('has no capabilities, and can gain none', async () => {
    const status = await output(sandbox, 'cat /proc/self/status');
    expect(status).toMatch(/CapPrm:\s0+\nCapEff:\s0+\n/);
    expect(status).toMatch(/NoNewPrivs:\s1/);
  });

  test('sees no other folder of the host, and has a /tmp of its own', async () => {
    const spec = sandboxSpec();
    expect(await succeeds(`test -e ${folder()} || test -e ${spec.workspace}`, spec)).toBe(false);
    await output(sandbox, 'touch /tmp/mine', spec);
    expect(await succeeds('test -e /tmp/mine', spec)).toBe(false);
  });

  test.each(['/', '/usr', '/etc', '/proc/sys/kernel/core_pattern'])('may not write %s', async (path) => {
    expect(await succeeds(`test -e ${path} && test ! -w ${path}`)).toBe(true);
  });

  test("finds nothing in the system's private files", async () => {
    const sizes = 'find /etc/shadow /etc/gshadow /etc/sudoers /etc/ssl/private /etc/ssh/*_key -type f -readable';
    expect((await sh(sandbox, sizes)).stdout).toBe('');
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

  test('a granted value is on no command line, and the first process shows no environment', async () => {
    const secret = `secret-${uniqueSeconds()}`;
    const spec = sandboxSpec({ env: { TOKEN: secret }, network: { hosts: ['example.test'] } });
    const running = await sandbox.start(['sh', '-c', 'cat /proc/1/environ 2>/dev/null; echo "$TOKEN"; cat'], spec);
    expect(String(await once(running.stdout, 'data'))).toBe(`${secret}\n`);
    expect(processesWith(secret)).toEqual([]);
    await finish(running);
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

  test('a hidden folder stays hidden under a shown one, but for the paths that the sandbox names', async () => {
    const projects = folder({ 'app/secret': '', 'app/kit/tool': '', other: '' });
    // A container's system folders are its image's, and hold nothing of the host's.
    const system = kind === 'bwrap' ? ['/usr/share'] : [];
    const hiding = await open(kind, process.env, [join(projects, 'app'), ...system, '/no/such/folder']);
    const look = `cd ${projects}; find . ${system.join(' ')} -type f | sort`;
    expect(await output(hiding, look, sandboxSpec({ read: [projects, `${projects}/app/kit`] }))).toBe(
      './app/kit/tool\n./other',
    );
    expect(await output(hiding, `ls ${projects}/app`, sandboxSpec({ read: [`${projects}/app`] }))).toBe('kit\nsecret');
    const link = join(folder({ link: { link: projects } }), 'link');
    expect(await output(hiding, `cd ${link}; find . -type f`, sandboxSpec({ read: [link] }))).toBe('./other');
  });

  test('a sandbox that cannot be built is a fault, not an exit code of the program', async () => {
    await expect(sh(sandbox, 'true', sandboxSpec({ workspace: '/no/such/workspace' }))).rejects.toMatchObject({
      name: 'FleetError',
      message: expect.stringContaining('/no/such/workspace'),
    });
  });

  test.each(['exit', 'kill'])('detached children are gone by the time of the %s', async (how) => {
    const seconds = uniqueSeconds();
    const script = `for i in $(seq 30); do setsid sleep ${seconds} & done; echo started; read _`;
    const running = await sandbox.start(['sh', '-c', script], sandboxSpec());
    await once(running.stdout, 'data');
    const children = processesWith(seconds);
    expect(children.length).toBeGreaterThan(1);
    if (how === 'kill') running.kill();
    else running.stdin.end('\n');
    await running.exit;
    expect(processesWith(`sleep\0${seconds}`)).toEqual([]);
  });
});
