// Without a sandbox there is no PID namespace, and still nothing that a program starts outlives it.
import { builtFile } from '../../lib/system/package.ts';
import { run } from '../../lib/system/run.ts';
import { sandboxSpec, processesWith, read, uniqueSeconds, until } from '../sandbox/world.ts';
import { shell } from '../support/model-server.ts';
import { INSTALLS } from '../support/real-agents.ts';
import { conversation, noSandbox, PATH } from './conversation.ts';

const sleeping = (seconds) =>
  processesWith(`sleep\0${seconds}`).filter((pid) => read('/proc', pid, 'comm') === 'sleep\n');

test.each(INSTALLS)("%s's shell commands end with a turn that is killed, and another's go on", async (driver) => {
  const [seconds, others] = [uniqueSeconds(), uniqueSeconds()];
  const other = await noSandbox.start(['sleep', others], sandboxSpec());
  const command = `setsid sleep ${seconds} & env -i sleep ${seconds} & tail -f /dev/null & wait`;
  const { start } = await conversation(driver, () => shell(command));
  const turn = start('Work.', { sandbox: noSandbox });
  await until(() => sleeping(seconds).length >= 2);
  await turn.kill();
  await turn.end;
  expect([sleeping(seconds), sleeping(others).length]).toEqual([[], 1]);
  other.kill();
  await other.exit;
});

test('a detached child ends when the process that started its parent is killed', async () => {
  const seconds = uniqueSeconds();
  const code = `
    import { once } from 'node:events';
    import { openSandbox } from ${JSON.stringify(builtFile('lib/sandbox/open.js'))};
    const sandbox = await openSandbox('none', ${JSON.stringify({ userEnv: { PATH }, hidden: [] })});
    const script = 'setsid sh -c "echo; exec sleep ${seconds}" & wait';
    await once((await sandbox.start(['sh', '-c', script], ${JSON.stringify(sandboxSpec())})).stdout, 'data');
    process.kill(process.pid, 'SIGKILL');`;
  await expect(run(process.execPath, ['--input-type=module'], { input: code })).rejects.toThrow('SIGKILL');
  await until(() => processesWith(seconds).length === 0);
});
