import { join } from 'node:path';
import { openSandbox } from '../../lib/sandbox/open.ts';
import { type Files, folder, output, sh } from './world.ts';

/** A program that works only if it can read this file, which says `works`. */
const needs = (file: string) => `#!/bin/sh\ncat "${file}"`;
const beside = (file: string) => needs(`$(dirname "$(readlink -f "$0")")/${file}`);

const PERSONAL = ['.npmrc', '.ssh/id', '.config/gh/hosts.yml', '.local/share/opencode/auth.json', 'notes.txt'];
const personal = Object.fromEntries(PERSONAL.map((name) => [name, 'PRIVATE']));

const LAYOUTS: [name: string, path: string, files: Files][] = [
  ['a plain folder', 'scripts', { 'scripts/tool': beside('data'), 'scripts/data': 'works', 'scripts/.env': 'PRIVATE' }],
  ['bin and lib', 'x/bin', { 'x/bin/tool': beside('../lib/data'), 'x/lib/data': 'works', 'x/todo.md': 'PRIVATE' }],
  [
    'fnm or nvm',
    'shells/1/bin',
    {
      'shells/1': { link: '../node/v22' },
      'node/v22/bin/tool': beside('../include/node/data'),
      'node/v22/include/node/data': 'works',
      'node/v22/etc/npmrc': 'PRIVATE',
    },
  ],
  [
    'rustup',
    '.cargo/bin',
    {
      '.cargo/bin/rustup': needs('$RUSTUP_HOME/data'),
      '.cargo/bin/tool': { link: 'rustup' },
      '.cargo/credentials.toml': 'PRIVATE',
      '.rustup/data': 'works',
    },
  ],
  ['pyenv', '.pyenv/shims', { '.pyenv/shims/tool': needs('$PYENV_ROOT/version'), '.pyenv/version': 'works' }],
  ['volta', '.volta/bin', { '.volta/bin/tool': needs('$VOLTA_HOME/tools/data'), '.volta/tools/data': 'works' }],
  ['asdf', '.asdf/shims', { '.asdf/shims/tool': needs('../.tool-versions'), '.tool-versions': 'works' }],
  [
    'mise',
    '.local/share/mise/shims:.local/bin',
    {
      '.local/share/mise/shims/other': { link: '../../../bin/mise' },
      '.local/bin/mise': '#!/bin/sh\necho "$HOME/.local/share/mise/installs/tool/1/bin"',
      '.local/share/mise/installs/tool/1/bin/tool': '#!/bin/sh\necho works',
      '.config/mise/config.toml': 'PRIVATE',
    },
  ],
  [
    'a uv or pipx tool',
    '.local/bin',
    {
      '.local/bin/tool': { link: '../share/uv/tools/t/bin/tool' },
      '.local/share/uv/tools/t/pyvenv.cfg': '',
      '.local/share/uv/tools/t/bin/tool': '#!/bin/sh\nexec "$(dirname "$(readlink -f "$0")")/python"',
      '.local/share/uv/tools/t/bin/python': { link: '../../../python/3/bin/python' },
      '.local/share/uv/python/3/bin/python': beside('../lib/data'),
      '.local/share/uv/python/3/lib/data': 'works',
    },
  ],
  [
    'pip --user, in a folder that looks like an installation',
    '.local/bin',
    {
      '.local/bin/tool': needs('$PYTHONUSERBASE/lib/python3.11/data'),
      '.local/lib/python3.11/data': 'works',
      '.local/lib/node_modules/x': '',
    },
  ],
  [
    'a global package',
    '.bun/bin',
    {
      '.bun/bin/tool': { link: '../global/node_modules/t/cli' },
      '.bun/global/node_modules/t/cli': beside('../dependency/data'),
      '.bun/global/node_modules/dependency/data': 'works',
    },
  ],
  ['Go', 'sdk/go/bin', { 'sdk/go/bin/tool': beside('../pkg/tool/data'), 'sdk/go/pkg/tool/data': 'works' }],
  [
    'conda',
    'conda/condabin',
    { 'conda/condabin/tool': beside('../conda-meta/x'), 'conda/conda-meta/x': 'works', 'conda/.condarc': 'PRIVATE' },
  ],
  [
    'Homebrew',
    'brew/bin',
    { 'brew/bin/tool': beside('../Cellar/data'), 'brew/Cellar/data': 'works', 'brew/var/postgres/rows': 'PRIVATE' },
  ],
  [
    'sdkman',
    '.sdkman/candidates/t/current/bin',
    {
      '.sdkman/candidates/t/current': { link: '1' },
      '.sdkman/candidates/t/1/bin/tool': beside('../conf/data'),
      '.sdkman/candidates/t/1/conf/data': 'works',
    },
  ],
];

// A container has its image's toolchains instead.
describe.each(['bwrap'])('%s', (kind) => {
  function open(home: string, path: string, hidden: string[] = [], more = {}) {
    const PATH = [...path.split(':').map((entry) => join(home, entry)), '/usr/bin', '/bin'].join(':');
    return openSandbox(kind, { userEnv: { HOME: home, PATH, ...more }, hidden });
  }

  test.each(LAYOUTS)('%s runs, is read-only and shows nothing private', async (_, path, files) => {
    const home = folder({ ...personal, ...files });
    const sandbox = await open(home, path);
    const leaks = `grep -rl PRIVATE ${home}; find ${home} -type f -size +0 -writable`;
    expect((await sh(sandbox, `tool; ${leaks}`)).stdout.trim()).toBe('works');
  });

  test('a PATH or a variable that names the home shows none of it', async () => {
    const home = folder({ ...personal, 'bin/java': '#!/bin/sh', 'include/node/x': '' });
    const sandbox = await open(home, '.:..:.local:.ssh:.config:bin', [], { JAVA_HOME: home });
    expect(await output(sandbox, `cd ${home}; find . -type f`)).toBe('./bin/java');
  });

  test('a PATH that leads into a hidden folder shows none of it', async () => {
    const home = folder({
      'app/node_modules/.bin/tool': '#!/bin/sh',
      'app/script': '#!/bin/sh',
      'bin/script': { link: '../app/script' },
      alias: { link: 'app' },
      'venv/pyvenv.cfg': '',
      'venv/bin/python': '',
      'venv/root/key': '',
    });
    const path = 'app/node_modules/.bin:alias:bin:venv/bin';
    const sandbox = await open(home, path, [join(home, 'alias'), join(home, 'venv/root')]);
    expect(await output(sandbox, `cd ${home}; find . -type f | sort`)).toBe('./venv/bin/python\n./venv/pyvenv.cfg');
    expect(await output(sandbox, 'echo "$PATH"')).not.toMatch(/\/(app|alias)\b/);
  });

  test('a home under a system folder is not shown with it', async () => {
    const sandbox = await openSandbox(kind, { userEnv: { HOME: '/usr/share', PATH: '/usr/bin:/bin' }, hidden: [] });
    expect(await output(sandbox, 'ls /usr/share | grep -cx doc || true')).toBe('0');
  });
});
