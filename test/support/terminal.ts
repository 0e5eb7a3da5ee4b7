// A real terminal: one tmux server of the test's own, with `fleet` on its PATH.
import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { shellWord } from '../../lib/text/shell-quote.ts';
import { builtFile } from '../../lib/system/package.ts';
import { eventually } from './project.ts';

export async function openTerminal(fleet, command, { cwd = fleet.folder, env = {}, columns = 80 } = {}) {
  const folder = mkdtempSync(join(fleet.folder, 'tty-'));
  mkdirSync(join(folder, 'bin'));
  const launcher = `#!/bin/sh\nexec ${[process.execPath, builtFile('cli/main.js')].map(shellWord).join(' ')} "$@"\n`;
  writeFileSync(join(folder, 'bin/fleet'), launcher, { mode: 0o755 });
  const own = { ...fleet.env, PATH: `${folder}/bin:${fleet.env.PATH}`, SHELL: '/bin/sh', LC_ALL: 'C.UTF-8', ...env };
  const tmux = async (...args) =>
    (
      await execa('tmux', ['-S', join(folder, 'socket'), '-f', '/dev/null', ...args], {
        cwd,
        env: own,
        extendEnv: false,
      })
    ).stdout;
  await tmux('new-session', '-d', '-x', String(columns), '-y', '40', `trap : INT; ${command}; echo "exit $?"; read _`);

  const screen = async (...flags) => (await tmux('capture-pane', '-p', ...flags)).trimEnd();
  return {
    screen,
    colours: async () => (await screen('-e')).includes('\x1b['),
    type: (...keys) => tmux('send-keys', ...keys),
    async shows(pattern) {
      let last;
      const matches = async () => (await sleep(100), pattern.test((last = await screen())) && last);
      return eventually(pattern, matches).catch((error) => Promise.reject(new Error(`${error.message} on:\n${last}`)));
    },
    close: () => tmux('kill-server'),
  };
}
