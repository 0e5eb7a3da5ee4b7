// Ending a sandbox's processes relies on one thing of Seatbelt: a signal from inside reaches only what is inside. Here a
// limit that children inherit marks those, and the shell's `kill` refuses the others. Each case has a PID namespace of
// its own, so it sees no process but those that it starts.
import { builtFile } from '../../../lib/system/package.ts';
import { run } from '../../../lib/system/run.ts';
import { ensureTool } from '../../../lib/tools/ensure.ts';
import { folder } from '../world.ts';

const SCOPE_SIGNALS = `ulimit -x 4242
kill() { grep -qs '^Max file locks  *4242 ' "/proc/$3/limits" && builtin kill "$@"; }
export -f kill; exec "$@"`;

const PRELUDE = `
  import { spawn } from 'node:child_process';
  import { once } from 'node:events';
  import { existsSync, mkdtempSync } from 'node:fs';
  import { text } from 'node:stream/consumers';
  import { launch } from ${JSON.stringify(builtFile('lib/sandbox/seatbelt/launch.js'))};
  import { poll } from ${JSON.stringify(builtFile('lib/system/poll.js'))};
  import { listProcesses } from ${JSON.stringify(builtFile('lib/system/process-table.js'))};
  const temporary = mkdtempSync('./tmp-');
  const options = { confine: ['bash', '--norc', '-c', ${JSON.stringify(SCOPE_SIGNALS)}, 'confine'], cwd: '.', env: { PATH: '/usr/bin:/bin' } };
  const begin = (script, more) =>
    launch(['sh', '-c', script], { ...options, temporary: process.cwd() + '/' + temporary, ...more });
  const sleeping = async () => (await listProcesses()).flatMap(({ command }) => /^sleep (\\d+)/.exec(command)?.[1] ?? []);
  const DAEMONS = \`env -i setsid sh -c 'sleep 301 & while :; do sleep 302 & sleep 0.02; done' >&- 2>&- & echo; read _\`;`;

async function inNamespace(body) {
  const isolated = ['--dev-bind', '/', '/', '--unshare-pid', '--proc', '/proc', '--die-with-parent'];
  const code = `${PRELUDE}\nconsole.log(JSON.stringify(await (async () => { ${body} })())); process.exit();`;
  const options = { input: code, cwd: folder(), timeout: 120_000 };
  const { stdout } = await run(
    await ensureTool('bwrap'),
    [...isolated, process.execPath, '--input-type=module'],
    options,
  );
  return JSON.parse(stdout);
}

test('passes input, variables and the exit code, and none of its own descriptors', async () => {
  const result = await inNamespace(`
    const env = { PATH: '/usr/bin:/bin', ODD: "a'b\\n$(c)" };
    const running = await begin('cat; echo "$ODD"; find /proc/$$/fd -type l ! -lname /dev/null -printf "%f "; exit 3', { env });
    running.stdin.end('input ');
    return [await text(running.stdout), await running.exit];`);
  expect(result).toEqual(["input a'b\n$(c)\n0 1 2 ", 3]);
});

test.each(['running.stdin.end()', 'running.kill()'])(
  'after %s, a daemon without an environment is gone, and a newer program outside is not',
  async (ending) => {
    const result = await inNamespace(`
      const running = await begin(DAEMONS);
      spawn('sleep', ['300']);
      await poll(async () => (await sleeping()).includes('302'));
      ${ending};
      await running.exit;
      return [await sleeping(), existsSync(temporary)];`);
    expect(result).toEqual([['300'], false]);
  },
);

test('they are gone after kill -9 of Fleet, as are the shells that end them', async () => {
  const result = await inNamespace(`
    const fleet = spawn(process.execPath, ['--input-type=module']);
    fleet.stdin.end(${JSON.stringify(`${PRELUDE}\nawait begin(DAEMONS);`)});
    await poll(async () => (await sleeping()).includes('302'));
    fleet.kill('SIGKILL');
    const left = async () => (await listProcesses()).filter(({ pid }) => pid > process.pid).map(({ command }) => command);
    await poll(async () => (await left()).length === 0, 30_000);
    return left();`);
  expect(result).toEqual([]);
});

test.each([
  [['/usr/bin/env'], 'can signal those outside'],
  [['sh', '-c', 'echo a bad profile >&2; exit 65'], 'a bad profile'],
])('with %j for a sandbox, nothing runs and nothing is killed', async (confine, cause) => {
  const result = await inNamespace(`
    const failure = begin('touch ran', { confine: ${JSON.stringify(confine)} }).catch(({ message }) => message);
    await once(spawn('sleep', ['300']), 'spawn');
    return [await failure, existsSync('ran'), await sleeping()];`);
  expect(result).toEqual([expect.stringContaining(cause), false, ['300']]);
});
