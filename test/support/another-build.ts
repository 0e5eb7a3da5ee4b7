// A second installation of Fleet, whose workflows cannot replay the histories of this one's.
import { cpSync, mkdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { builtFile, packageFile } from '../../lib/system/package.ts';

/**
 * @param folder A new folder. Its path tells this build from any other.
 * @param stateVersion Makes it a later Fleet, though one without migrations.
 * @returns Its command, to run with Node in place of `dist/cli/main.js`.
 */
export function anotherBuild(folder, stateVersion = undefined) {
  cpSync(builtFile(''), join(folder, 'dist'), { recursive: true });
  cpSync(packageFile('package.json'), join(folder, 'package.json'));
  for (const shared of ['node_modules', 'lib/agents/prompts/templates']) {
    mkdirSync(dirname(join(folder, shared)), { recursive: true });
    symlinkSync(packageFile(shared), join(folder, shared));
  }

  function edit(file, pattern, replacement) {
    const path = join(folder, 'dist', file);
    const text = readFileSync(path, 'utf8');
    if (!pattern.test(text)) throw new Error(`${file} has no ${pattern}`);
    writeFileSync(path, text.replace(pattern, replacement));
  }
  // One more event, early in every history.
  const twice = 'function labelState(state) { labelOnce(state); labelOnce(state); } function labelOnce(state) {';
  edit('workflow-bundle.js', /function labelState\(state\) \{/, twice);
  edit('build-id', /$/, `-${folder.replace(/\W/g, '').slice(-16)}`);
  for (const file of stateVersion ? ['workflow-bundle.js', 'lib/domain/state/checkpoint.js'] : [])
    edit(file, /const STATE_VERSION = \d+/, `const STATE_VERSION = ${stateVersion}`);
  return join(folder, 'dist/cli/main.js');
}

/** From now on, the commands of a test's fleet are those of that build, or without one of this. */
export function switchBuild(fleet, main = builtFile('cli/main.js')) {
  const defaults = { cwd: fleet.folder, env: fleet.env, extendEnv: false, reject: false, all: true, stdin: 'ignore' };
  fleet.exec = (args, options = {}) => execa(process.execPath, [main, ...args], { ...defaults, ...options });
}
