import { execFileSync } from 'node:child_process';
import { existsSync, mkdtempSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { builtFile } from '../../lib/system/package.ts';
import { findProcess, listTree } from '../../lib/system/process-table.ts';
import { removeTree } from '../../lib/system/remove-tree.ts';
import { run } from '../../lib/system/run.ts';
import { helperOf } from '../support/processes.ts';
import { eventually } from '../support/project.ts';

const cwd = mkdtempSync(join(tmpdir(), 'fleet-run-'));
afterAll(() => removeTree(cwd));

/** A process that has `run` and `delegateRuns`, as a supervisor has. */
const caller = (script) => {
  const imports = `import { run, delegateRuns } from '${pathToFileURL(builtFile('lib/system/run.js'))}';`;
  return execa(process.execPath, ['--input-type=module', '-e', `${imports} ${script}; process.exit()`], { cwd });
};
const noted = (name) => eventually(name, () => existsSync(join(cwd, name)) && readFileSync(join(cwd, name), 'utf8'));

test('a git that hangs is ended with what it started, and leaves no lock for its retry', async () => {
  const git = (...args) => run('git', ['-c', 'user.name=T', '-c', 'user.email=t@x', ...args], { cwd, idleMs: 2000 });
  await git('init', '--quiet');
  execFileSync('sh', ['-c', 'touch file; git add file'], { cwd });
  // git holds the index's lock while its editor runs. This one does not hear SIGTERM.
  const editor = 'core.editor=trap "" TERM; echo $$ >editor; exec sleep 300 #';
  const env = { PATH: process.env.PATH, EMAIL: 't@x', GIT_AUTHOR_NAME: 'T', GIT_COMMITTER_NAME: 'T' };
  await expect(run('git', ['-c', editor, 'commit', '--all'], { cwd, env, idleMs: 2000 })).rejects.toThrow(
    /did nothing/,
  );

  const pid = Number(await noted('editor'));
  await eventually('the editor to end', async () => !(await findProcess(pid)));
  await git('commit', '--all', '--message', 'Again');
});

test('a suspended program is ended', async () => {
  await expect(run('sh', ['-c', 'kill -STOP $$'], { idleMs: 500 })).rejects.toMatchObject({ code: 'ETIMEDOUT' });
});

test('a long call survives while a descendant works, though it prints nothing', async () => {
  const work = `timeout 4 sh -c 'while :; do cat /etc/passwd >/dev/null; sleep 0.05; done'; echo done`;
  expect((await run('sh', ['-c', work], { idleMs: 1000 })).stdout).toBe('done\n');
});

test('a call with a timeout may wait, and time asleep does not count', async () => {
  const waits = 'echo yes >waiting; until [ -e woken ]; do sleep 0.05; done; echo done';
  const running = caller(`console.log((await run('sh', ['-c', '${waits}'], { timeout: 3000 })).stdout.trim())`);
  await noted('waiting');
  running.kill('SIGSTOP');
  await sleep(3500);
  running.kill('SIGCONT');
  await sleep(300);
  execFileSync('touch', ['woken'], { cwd });
  expect((await running).stdout).toBe('done');
});

test('a suspended helper is replaced, its programs are ended, and the next call works', async () => {
  const running = caller(`
    void delegateRuns(5000);
    await run('sleep', ['6']);
    await run('sh', ['-c', 'echo yes >started; exec sleep 300']).catch(({ message }) => console.log(message));
    console.log((await run('echo', ['again'])).stdout.trim())`);
  await noted('started');
  const helper = helperOf(running.pid);
  const tree = await listTree(helper);
  process.kill(helper, 'SIGSTOP');

  expect((await running).stdout).toMatch(/stopped answering, and was replaced\nagain$/);
  expect(await Promise.all(tree.map(({ pid }) => findProcess(pid)))).toEqual([undefined, undefined]);
});
