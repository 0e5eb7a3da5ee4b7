// What the sandboxes of Linux give beyond isolation: mounts, a network and a list of processes of their own.
import { once } from 'node:events';
import { readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Sandbox } from '../../lib/sandbox/sandbox.ts';
import { sandboxSpec, finish, folder, open, output, processesWith, sh, uniqueSeconds } from './world.ts';

describe.each(['bwrap', 'container'])('%s', (kind) => {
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

  test('the first process shows no environment', async () => {
    const secret = `secret-${uniqueSeconds()}`;
    const spec = sandboxSpec({ env: { TOKEN: secret }, network: { hosts: ['example.test'] } });
    const running = await sandbox.start(['sh', '-c', 'cat /proc/1/environ 2>/dev/null; echo "$TOKEN"; cat'], spec);
    expect(String(await once(running.stdout, 'data'))).toBe(`${secret}\n`);
    expect(processesWith(secret)).toEqual([]);
    await finish(running);
  });

  test('a hidden folder looks empty, also under a system folder and through a symlink', async () => {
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

  test('has no route to anywhere', async () => {
    expect(await output(sandbox, 'tail -n +2 /proc/net/route')).toBe('');
  });

  test('two sandboxes listen on one port at once', async () => {
    const code = `require('net').createServer().listen(3000, () => console.log('up')); process.stdin.on('end', process.exit).resume()`;
    const both = await Promise.all(
      [sandboxSpec(), sandboxSpec()].map((spec) => sandbox.start(['node', '-e', code], spec)),
    );
    const greetings = await Promise.all(both.map(({ stdout }) => once(stdout, 'data')));
    expect(greetings.map(String)).toEqual(['up\n', 'up\n']);
    await Promise.all(both.map((running) => finish(running)));
  });
});

// A container mounts no socket.
test("once a bwrap sandbox runs, its socket is in none of the host's folders", async () => {
  const running = await (
    await open('bwrap')
  ).start(['sh', '-c', 'read _; cat /proc/self/mountinfo'], sandboxSpec({ network: { hosts: ['a.test'] } }));
  expect((await finish(running, '\n')).stdout).toMatch(/\/\/deleted \/fleet\/network\/\d+ /);
});
