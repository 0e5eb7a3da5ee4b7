// What every kind of sandbox does, with or without isolation.
import { once } from 'node:events';
import { existsSync, readdirSync, readlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { Sandbox } from '../../lib/sandbox/sandbox.ts';
import { builtFile } from '../../lib/system/package.ts';
import { run } from '../../lib/system/run.ts';
import {
  sandboxSpec,
  finish,
  folder,
  KINDS,
  layer,
  open,
  optionsFor,
  output,
  processesWith,
  read,
  sh,
  uniqueSeconds,
  until,
} from './world.ts';

describe.each(KINDS)('%s', (kind) => {
  let sandbox: Sandbox;
  beforeAll(async () => {
    sandbox = await open(kind, { ...process.env, MY_TOKEN: 'mine', TZ: 'Asia/Tokyo' });
  });

  test('passes arguments, input, output and the exit code as they are', async () => {
    const command = ['sh', '-c', 'cat; printf %s "$1" >/dev/stderr; exit 3', 'sh', '--help $(id)\n'];
    const result = await finish(await sandbox.start(command, sandboxSpec()), 'é');
    expect(result).toEqual({ stdout: 'é', stderr: '--help $(id)\n', code: 3 });
  });

  test('a missing program is exit code 127', async () => {
    expect((await finish(await sandbox.start(['no-such-program'], sandboxSpec()))).code).toBe(127);
  });

  test('has its folders where `inside` says, whatever they are called on the host', async () => {
    const odd = join(folder({ 'a b,c:d\\é\n/w/.keep': '' }), 'a b,c:d\\é\n');
    const home = { source: folder(), scratch: join(odd, 'scratch') };
    const spec = sandboxSpec({ workspace: join(odd, 'w'), home, state: join(odd, 'state') });
    const inside = sandbox.inside(spec);
    const env = { W: inside.workspace, H: inside.home, S: inside.state };
    await output(sandbox, '[ "$PWD" = "$W" ]; [ "$HOME" = "$H" ]; echo w >w; echo h >~/h; echo s >"$S/s"', {
      ...spec,
      env,
    });
    expect([read(odd, 'w/w'), read(odd, 'state/s')]).toEqual(['w\n', 's\n']);
  });

  test('inherits no variable but the locale and what toolchains need', async () => {
    const env = await output(sandbox, 'env', sandboxSpec({ env: { GRANTED: 'a b\n$c' } }));
    expect(env).toContain('GRANTED=a b\n$c');
    expect(env).toContain('TZ=Asia/Tokyo');
    expect(env).not.toMatch(/MY_TOKEN|JEST|NODE_ENV|proxy/i);
  });

  test("runs the user's node and git", async () => {
    const onHost = await run('sh', ['-c', 'node --version; git --version']);
    expect(await output(sandbox, 'node --version; git --version')).toBe(onHost.stdout.trim());
  });

  test('reads and writes the paths that are granted', async () => {
    const [kit, witness] = [folder({ file: 'read me' }), folder()];
    await output(
      sandbox,
      `cp ${kit}/file ${witness}/copy`,
      sandboxSpec({ read: [join(kit, 'file')], write: [witness] }),
    );
    expect(read(witness, 'copy')).toBe('read me');
  });

  test.each(['read', 'write'])('names a %s path that does not exist', async (key) => {
    await expect(sandbox.start(['true'], sandboxSpec({ [key]: ['/no/such/path'] }))).rejects.toMatchObject({
      name: 'FleetError',
      message: expect.stringContaining('/no/such/path'),
      hint: expect.stringContaining(`sandbox.${key}`),
    });
  });

  describe.each([true, false])('with writable: %s', (writable) => {
    test('a layer keeps writes in its scratch, and none reaches the source', async () => {
      const modules = layer({ patched: 'old', 'gone/file': '', link: { link: 'patched' } });
      const spec = sandboxSpec({ writable, layers: { 'app/node_modules': modules } });
      await output(sandbox, 'cd app/node_modules; printf new >>link; rm -r gone; touch added', spec);
      const look = 'cd app/node_modules; echo * $(cat patched)';
      expect(await output(sandbox, look, spec)).toBe('added link patched oldnew');
      const afresh = sandboxSpec({ writable, layers: { 'app/node_modules': { ...modules, scratch: folder() } } });
      expect(await output(sandbox, look, afresh)).toBe('gone link patched old');
      expect((await run('find', [spec.workspace, '!', '-type', 'd'])).stdout).toBe('');
    });

    test('a cache keeps writes for the next sandbox, also inside a layer', async () => {
      const caches = { 'target/': join(folder(), 'new'), 'node_modules/.cache': folder() };
      const spec = () => sandboxSpec({ writable, caches, layers: { node_modules: layer() } });
      await output(sandbox, 'echo a >target/a; echo b >node_modules/.cache/b', spec());
      expect(read(caches['target/'], 'a')).toBe('a\n');
      expect(await output(sandbox, 'cat target/a node_modules/.cache/b', spec())).toBe('a\nb');
    });
  });

  test('what was installed in one workspace runs in another, though it names its own path', async () => {
    const first = sandboxSpec();
    await output(
      sandbox,
      `mkdir deps; echo "cat $PWD/name $HOME/tool" >deps/run; chmod 555 deps/run; ln -s "$PWD/name" deps/link
      echo tool >~/tool; ln -s ~/tool ~/link`,
      first,
    );
    const made = (source) => ({ source, scratch: folder(), madeIn: sandbox.inside(first) });
    const layers = { deps: made(join(first.workspace, 'deps')) };
    const second = sandboxSpec({ workspace: folder({ name: 'second\n' }), home: made(first.home), layers });
    const script = 'echo changed >~/tool; deps/run; cat deps/link ~/link';
    expect(await output(sandbox, script, second)).toBe('second\nchanged\nsecond\nchanged');
  });

  test('a layered home keeps its source', async () => {
    const home = layer({ rc: 'old' });
    await output(sandbox, 'printf new >>~/rc', sandboxSpec({ home }));
    expect(await output(sandbox, 'cat ~/rc', sandboxSpec({ home }))).toBe('oldnew');
    expect(read(home.source, 'rc')).toBe('old');
  });

  test("a layer's relative links lead into the workspace, and what it covers is kept", async () => {
    const workspace = folder({ 'packages/a': 'member', 'node_modules/covered': 'kept' });
    const layers = { node_modules: layer({ a: { link: '../packages/a' } }) };
    expect(await output(sandbox, 'cat node_modules/*', sandboxSpec({ workspace, layers }))).toBe('member');
    expect(read(workspace, 'node_modules/covered')).toBe('kept');
  });

  test('follows no symlink at or above a mount point, and leaves the workspace as it is', async () => {
    const outside = folder();
    const workspace = folder({ target: { link: outside }, app: { link: outside }, file: 'text' });
    const layers = {
      'app/node_modules': layer({ x: '' }),
      'file/deps': layer(),
      deps: layer({ in: { link: outside } }),
    };
    const caches = { target: folder({ y: '' }), 'deps/in/cache': folder({ z: '' }) };
    const seen = await output(sandbox, `ls ${outside}`, sandboxSpec({ workspace, layers, caches, write: [outside] }));
    expect([seen, readdirSync(outside)]).toEqual(['', []]);
    expect([readlinkSync(join(workspace, 'target')), read(workspace, 'file')]).toEqual([outside, 'text']);
  });

  test('follows no symlink that the program leaves behind', async () => {
    const outside = folder({ 'node_modules/precious': '' });
    const spec = sandboxSpec({ layers: { 'app/node_modules': layer(), deps: layer() } });
    await output(sandbox, `mv app moved; ln -s ${outside} app; ln -s ${outside} deps/in`, spec);
    await output(sandbox, 'true', { ...spec, caches: { 'deps/in/cache': folder() } });
    expect(readdirSync(outside, { recursive: true })).toEqual(['node_modules', 'node_modules/precious']);
  });

  test.each(['../out', '/out', '.', 'a/../..', '.jj/repo'])('refuses the mount point %s', async (at) => {
    await expect(sh(sandbox, 'true', sandboxSpec({ caches: { [at]: folder() } }))).rejects.toThrow(
      'inside the workspace',
    );
  });

  test('refuses a layer or a cache that is itself a symlink', async () => {
    const link = join(folder({ link: { link: folder() } }), 'link');
    await expect(sh(sandbox, 'true', sandboxSpec({ caches: { target: link } }))).rejects.toThrow('is a symlink');
    const layers = { deps: { source: link, scratch: folder() } };
    await expect(sh(sandbox, 'true', sandboxSpec({ layers }))).rejects.toThrow('is a symlink');
  });

  test('can be killed', async () => {
    const seconds = uniqueSeconds();
    const running = await sandbox.start(['sh', '-c', `sleep ${seconds} & echo started; wait`], sandboxSpec());
    await once(running.stdout, 'data');
    running.kill();
    expect(await running.exit).toBe(137);
    await until(() => processesWith(seconds).length === 0);
  });

  test('leaves nothing when the parent is killed, even in the first milliseconds', async () => {
    const seconds = uniqueSeconds();
    const spec = sandboxSpec();
    // Forty starts, a little apart, so that the kill finds some at every stage.
    const code = `
      import { setImmediate } from 'node:timers/promises';
      import { openSandbox } from ${JSON.stringify(builtFile('lib/sandbox/open.js'))};
      const sandbox = await openSandbox('${kind}', ${JSON.stringify(await optionsFor(kind))});
      const begin = () => sandbox.start(['sh', '-c', 'touch ran; echo; sleep ${seconds}'], ${JSON.stringify(spec)});
      await new Promise(async (resolve) => (await begin()).stdout.once('data', resolve));
      for (let i = 0; i < 40; i++) await setImmediate(void begin());
      process.kill(process.pid, 'SIGKILL');`;
    await expect(run(process.execPath, ['--input-type=module'], { input: code })).rejects.toThrow('SIGKILL');
    expect(existsSync(join(spec.workspace, 'ran'))).toBe(true);
    await until(() => processesWith(seconds).length === 0);
  });
});
