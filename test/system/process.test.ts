import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { builtFile } from '../../lib/system/package.ts';
import { daemon, signal, start, watchdogTag } from '../../lib/system/process.ts';
import { run } from '../../lib/system/run.ts';
import { finish, folder, processesWith, read, uniqueSeconds, until } from '../sandbox/world.ts';

const env = { PATH: '/usr/bin:/bin' };
const sh = (script: string, pipes = 0) => start(['sh', '-c', script], { env, pipes });

/** The command for a Node program in which `start` is at hand. */
const parent = (code: string) => [
  process.execPath,
  '--input-type=module',
  '-e',
  `import { start } from ${JSON.stringify(builtFile('lib/system/process.js'))}; const env = ${JSON.stringify(env)}; ${code}`,
];

describe('run', () => {
  test('passes arguments and input as they are', async () => {
    const { stdout } = await run('sh', ['-c', 'cat; echo "$1"', 'sh', '$(id) *'], { input: 'é\n' });
    expect(stdout).toBe('é\n$(id) *\n');
  });

  test('takes an exit code for a fault unless it is allowed', async () => {
    await expect(run('sh', ['-c', 'echo why >&2; exit 3'])).rejects.toThrow(/: why$/);
    expect((await run('sh', ['-c', 'exit 3'], { allow: [3] })).code).toBe(3);
  });

  test('fails on a missing program and on a timeout', async () => {
    await expect(run('no-such-program', [])).rejects.toMatchObject({ code: 'ENOENT' });
    await expect(run('sleep', ['300'], { timeout: 20 })).rejects.toThrow(/timed out/);
  });
});

describe('start', () => {
  test('connects the streams and reports the pid and the code of the program itself', async () => {
    const running = sh('cat; echo $$ >&2; exit 7');
    expect(await finish(running, 'in')).toEqual({ stdout: 'in', stderr: `${running.pid}\n`, code: 7 });
  });

  test('reports signals and missing programs as a shell does', async () => {
    expect(await sh('kill -s TERM $$').exit).toBe(143);
    expect(await start(['no-such-program'], { env }).exit).toBe(127);
  });

  test('names a missing working directory', () => {
    expect(() => start(['true'], { env, cwd: '/no/such/folder' })).toThrow('/no/such/folder');
  });

  test('lets a program open /dev/stdout and /dev/stderr', async () => {
    const result = await finish(sh('echo out >/dev/stdout; echo err >/dev/stderr'));
    expect(result).toEqual({ stdout: 'out\n', stderr: 'err\n', code: 0 });
  });

  test('loses no output: not much of it, nor when the reader comes after the exit', async () => {
    expect((await finish(sh('head -c 20000000 /dev/zero'))).stdout.length).toBe(20_000_000);
    const running = sh('head -c 60000 /dev/zero');
    await running.exit;
    expect((await text(running.stdout)).length).toBe(60_000);
  });

  test('does not mind a program that ignores its input', async () => {
    expect((await finish(sh('true'), 'x'.repeat(5_000_000))).code).toBe(0);
  });

  test('gives more pipes, which end when the program closes them', async () => {
    const running = sh('cat <&4 >&5; exec 5>&-; cat', 2);
    running.pipes[0]?.end('through');
    expect(await text(running.pipes[1]!)).toBe('through');
    await finish(running);
  });

  test('gives the program no child to wait for', async () => {
    expect((await finish(start(['perl', '-e', 'print wait'], { env }))).stdout).toBe('-1');
  });

  test.each(['exit', 'kill'])('takes the whole group along on %s', async (how) => {
    const seconds = uniqueSeconds();
    const running = sh(`sleep ${seconds} & echo started; read _`);
    await once(running.stdout, 'data');
    if (how === 'kill') running.kill();
    else running.stdin.end('\n');
    expect(await running.exit).toBe(how === 'kill' ? 137 : 0);
    await until(() => processesWith(seconds).length === 0);
  });

  test('ends the output although a child that left the group still holds it', async () => {
    const running = sh(`setsid sh -c 'echo $$; exec sleep 300' & read _`);
    const pid = Number(String(await once(running.stdout, 'data')));
    try {
      expect((await finish(running, '\n')).code).toBe(0);
    } finally {
      signal(pid, 'SIGKILL');
    }
  });

  test('dies with a parent that is killed, also after it signalled its own group', async () => {
    const seconds = uniqueSeconds();
    const script = `trap "" TERM; kill 0; echo started; sleep ${seconds}`;
    const running = start(parent(`start(['sh', '-c', '${script}'], { env }).stdout.pipe(process.stdout);`), { env });
    await once(running.stdout, 'data');
    expect(processesWith(`${watchdogTag(running.pid)}\0`)).toHaveLength(1);
    running.kill();
    await until(() => processesWith(seconds).length === 0);
  });

  test('does not pass on a descriptor that this process inherited', async () => {
    const cwd = folder();
    const command = parent(`await start(['bash', '-c', 'echo leaked >&200; touch ran'], { env }).exit;`);
    await run('bash', ['-c', '"$@" 200>lock', 'bash', ...command], { cwd });
    expect(existsSync(join(cwd, 'ran'))).toBe(true);
    expect(read(cwd, 'lock')).toBe('');
  });
});

test('a daemon appends to its log', async () => {
  const cwd = folder({ log: 'before\n' });
  const finished = daemon(['sh', '-c', 'echo out; echo err >&2'], { cwd, log: join(cwd, 'log') });
  await until(() => read(cwd, 'log') === 'before\nout\nerr\n');
  await expect(finished).resolves.toBe('exit code 0');
});
