import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet();
const json = (value) => `${JSON.stringify(value, null, 2)}\n`;

// It loads the sibling package and every dependency that the app declares, and then all that tasks have written.
const CHECK = `const { readdirSync } = require('fs');
for (const name of Object.keys(require('./package.json').dependencies))
  if (require(name) !== name) throw new Error(name + ' is spoiled');
for (const file of readdirSync(__dirname)) if (file.startsWith('use-')) require('./' + file);
`;

test('in a monorepo, a new dependency reaches every later gate, and a spoiled one reaches none', async () => {
  const project = fleet.project({
    config: {
      setup: 'npm ci --offline --no-audit',
      relock: 'npm install --package-lock-only --offline --no-audit',
      waves: { schedule: 'lockstep' },
    },
    gates: { test: 'node packages/app/check.js' },
    tasks: [
      { id: 'add' },
      { id: 'patch', does: `echo "module.exports = 0" >node_modules/old/index.js && echo >patch.txt` },
      { id: 'empty', does: 'rm -rf node_modules/*; echo >empty.txt' },
      { id: 'later', needs: ['add'], does: `echo "require('fresh')" | tee packages/app/use-fresh.js | node` },
    ],
  });
  const tarball = (name) => {
    const folder = join(project.folder, name);
    const source = `module.exports = '${name}';\n`;
    writeFiles(folder, { 'package/package.json': json({ name, version: '1.0.0' }), 'package/index.js': source });
    execFileSync('tar', ['-czf', join(project.repo, `${name}.tgz`), '-C', folder, 'package']);
    return `file:../../${name}.tgz`;
  };
  const app = (more) => json({ name: 'app', dependencies: { lib: '*', old: tarball('old'), ...more } });
  writeFiles(project.kit, {
    add: `cat >packages/app/package.json <<'END'\n${app({ fresh: tarball('fresh') })}END\n`,
  });
  writeFiles(project.repo, {
    '.gitignore': 'node_modules\n',
    'package.json': json({ name: 'top', workspaces: ['packages/*'] }),
    'packages/app/package.json': app({}),
    'packages/app/check.js': CHECK,
    'packages/lib/package.json': json({ name: 'lib', version: '1.0.0' }),
    'packages/lib/index.js': "module.exports = 'lib';\n",
  });
  const cache = `--cache=${join(project.folder, 'cache')}`;
  execFileSync('npm', ['install', '--offline', '--no-audit', cache], { cwd: project.repo, env: fleet.env });
  project.base = project.commit({});

  const { state, tasks } = await project.run();
  expect(tasks.map(({ id, wave, failures, demotions, reason }) => [id, wave, failures + demotions, reason])).toEqual([
    ['add', 1, 0, ''],
    ['patch', 1, 0, ''],
    ['empty', 1, 0, ''],
    ['later', 2, 0, ''],
  ]);
  expect(state).toBe('awaiting_merge');
  expect(JSON.parse(project.read('package-lock.json')).packages).toHaveProperty(['node_modules/fresh']);
  expect(readFileSync(join(project.repo, 'node_modules/old/index.js'), 'utf8')).toContain("'old'");
});
