// Agents that hang, crash or leave children, and a machine that stops under them.
import { spawn } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { eventually, useFleet } from '../../support/project.ts';

const fleet = useFleet();

function processesRunning(command) {
  const commandOf = (pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return '';
    }
  };
  return readdirSync('/proc').filter((pid) => commandOf(pid) === `${command.join('\0')}\0`);
}

test('no edit is lost to a timeout, a pause, a reboot or a cancel, and nothing runs or is paid for without end', async () => {
  const sleeper = ['sleep', `9999.${process.pid}`];
  const users = spawn(sleeper[0], sleeper.slice(1));
  const chatter = 'while :; do echo working; sleep 0.2; done';
  const project = fleet.project({
    config: { limits: { agent_idle: '4s' }, waves: { concurrency: 5 } },
    tasks: [
      { id: 'silent', does: '[ $CALL = 1 ] || exit 1; echo before-the-timeout >silent.txt; echo Done.; sleep 999' },
      { id: 'slow', does: 'for n in $(seq 25); do echo "rate limit 429"; sleep 0.2; done; echo >slow.txt' },
      { id: 'parent', does: `setsid ${sleeper.join(' ')} >/dev/null 2>&1 & sleep 0.2; kill -0 $! && echo >parent.txt` },
      { id: 'held', does: `[ $CALL = 1 ] && echo before-the-reboot >held.txt; touch $NOTES/held$CALL; ${chatter}` },
      { id: 'crashes', does: `[ $CALL = 2 ] && ${chatter}; echo $CALL | tr 1-9 a-i; exit 1` },
    ],
  });
  const diff = (task) => project.do('diff', project.name, task);
  const stateOf = async (id) => (await project.epic()).task[id].state;
  try {
    await project.start();
    await Promise.all([project.called('silent', 2), project.called('crashes', 2), project.noted('held1')]);
    await eventually('two tasks to land', () => project.landed().length === 2);
    expect(processesRunning(sleeper)).toEqual([String(users.pid)]);
  } finally {
    users.kill();
  }
  expect(project.prompt('silent', 2)).toContain('limits.agent_idle');
  expect([project.calls('slow'), await diff('silent')]).toEqual([1, expect.stringContaining('+before-the-timeout')]);

  await project.do('pause', project.name);
  expect(await diff('held')).toContain('+before-the-reboot');
  await fleet.crash();
  expect(await diff('held')).toContain('+before-the-reboot');

  await project.do('resume', project.name);
  await project.noted('held2');
  await eventually('crashes to go to a person', async () => (await stateOf('crashes')) === 'spec_needed');
  expect([project.calls('crashes'), (await project.epic()).task.crashes.failures]).toEqual([3, 2]);

  await project.do('cancel', project.name);
  expect(await diff('held')).toContain('+before-the-reboot');
  expect(project.files()).toEqual(['README.md', 'fleet.yaml', 'parent.txt', 'slow.txt']);
});
