import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setupInputs } from '../../lib/workspace/setup/setup-inputs.ts';
import { useFleet } from '../support/project.ts';
import { openWorker } from './worker.ts';

const fleet = useFleet();
const INSTALL = 'npm install --offline --no-package-lock --no-audit --install-links';

async function withSetup(setup, { config = {}, files = {}, test = 'true' }) {
  const counter = join(fleet.folder, `e${fleet.projects + 1}/notes/setups`);
  const project = fleet.project({
    config: { setup: `echo >>${counter}; ${setup}`, ...config },
    gates: { test },
    files: { '.gitignore': 'node_modules\ndist\n', ...files },
  });
  const worker = await openWorker(project);
  return {
    ...worker,
    runs: () => readFileSync(counter, 'utf8').length,
    testAfter: async (script) => worker.test((await worker.edit(script)).commit),
  };
}

test.each([
  ['without', {}, {}],
  ['with', { '.gitattributes': '* text=auto\n' }, { sandbox: { cache: ['dist'] } }],
])('%s attributes, what setup builds follows its source, and nothing else', async (_, files, config) => {
  const { base, test, testAfter, runs } = await withSetup('git status -s -uno; mkdir dist; cp -r src/* dist', {
    config,
    files: { ...files, 'src/answer': 'yes\n', 'docs/guide': '', 'check.sh': 'grep -q yes dist/answer\n' },
    test: 'sh check.sh',
  });
  expect(await test(base)).toBeUndefined();
  expect(await testAfter('echo more | tee README.md docs/guide docs/new notes.txt')).toBeUndefined();
  expect(runs()).toBe(1);

  expect(await testAfter('echo no >src/answer')).toMatch(/^test failed/);
  expect(await testAfter('mv src/answer src/other')).toMatch(/^test failed/);
  expect(await testAfter('mkdir src/new; echo >src/new/file; echo "cat dist/new/file" >>check.sh')).toBeUndefined();
  expect(await test(base)).toBeUndefined();
  expect(runs()).toBe(4);
});

test('watching what setup reads does not make the next checkout write every file again', async () => {
  const { base, test, resources } = await withSetup('mkdir node_modules; stat -c %z README.md >node_modules/ctime', {
    test: 'stat -c %z README.md | cmp - node_modules/ctime',
  });
  // As one job, the gate gets the workspace in which setup ran.
  const { pool } = resources;
  const use = pool.use.bind(pool);
  pool.use = (context, run) => use({ ...context, step: { ...context.step, folder: 'job' } }, run);
  expect([await test(base), pool.workspaces.length]).toEqual([undefined, 1]);
});

test('a manifest in a subfolder counts, as does a package that is copied in, and other source does not', async () => {
  const web = (...names) =>
    JSON.stringify({ name: 'web', dependencies: Object.fromEntries(names.map((n) => [n, `file:../libs/${n}`])) });
  const lib = (name) => ({
    [`libs/${name}/package.json`]: JSON.stringify({ name, version: '1.0.0' }),
    [`libs/${name}/index.js`]: '',
  });
  const { testAfter, runs } = await withSetup(`cd web && ${INSTALL}`, {
    files: { ...lib('one'), ...lib('two'), 'web/package.json': web('one'), 'web/main.js': "require('one');\n" },
    test: 'node web/main.js',
  });
  expect(await testAfter('echo | tee -a web/main.js web/new.js new.js')).toBeUndefined();
  expect(runs()).toBe(1);
  expect(await testAfter(`echo '${web()}' >web/package.json`)).toContain("Cannot find module 'one'");
  expect(await testAfter(`echo '${web('two')}' >web/package.json; echo "require('two')" >web/main.js`)).toBeUndefined();
  expect(await testAfter('echo "throw 7" >libs/one/index.js')).toContain('throw 7');
});

test('a setup that reads the source only to fill a cache does not run again', async () => {
  const { testAfter, runs } = await withSetup('mkdir ~/.cache; cat src/* >~/.cache/warm', { files: { 'src/a': '' } });
  await testAfter('echo more >src/a');
  expect(runs()).toBe(1);
});

test('a file counts that setup copied without a read that the filesystem recorded', async () => {
  const { testAfter, runs } = await withSetup('mkdir dist; cp src/a dist; touch -a -d @1 src/a', {
    files: { 'src/a': 'one\n', 'src/b': 'two\n' },
    test: 'cmp src/a dist/a',
  });
  expect([await testAfter('echo more >src/b'), runs()]).toEqual([undefined, 1]);
  expect([await testAfter('echo more >src/a'), runs()]).toEqual([undefined, 2]);
});

test('commits that ask at once share one run', async () => {
  const { base, edit, test, runs } = await withSetup('mkdir node_modules', {});
  const first = await edit('echo {} >package.json');
  const second = await edit('echo >other', { on: first.commit });
  await Promise.all([base, first.commit, second.commit, first.commit].map(test));
  expect(runs()).toBe(2);
});

test('where reads are not recorded, a setup that makes more than dependency folders depends on every file', () => {
  const inputs = (...outputs) => setupInputs(undefined, { outputs, home: fleet.folder });
  expect([inputs('web/node_modules'), inputs('node_modules', 'dist')]).toEqual(['none', 'all']);
});

test("a project's first dependency is downloaded from the default registry", async () => {
  const lock = { name: 'shelf', lockfileVersion: 3, packages: { '': { name: 'shelf' } } };
  const { edit, relock, test } = await withSetup('npm ci --no-audit --fetch-retries=0', {
    config: { relock: 'npm install --package-lock-only --no-audit --fetch-retries=0' },
    files: { 'package.json': '{"name":"shelf"}', 'package-lock.json': JSON.stringify(lock) },
    test: `node -e "require('ms')"`,
  });
  const { commit } = await edit(`echo '{"name":"shelf","dependencies":{"ms":"2.1.3"}}' >package.json`);
  const { red, fixed } = await relock(commit);
  expect(red).toBeUndefined();
  expect(await test(fixed.commit)).toBeUndefined();
});

test('cold gates see what a fresh clone would, where kept output hides a fault', async () => {
  // Asking only whether a file exists is no read.
  const { base, edit, test, cold, resources } = await withSetup('mkdir dist; test ! -e flag || echo >dist/made', {
    config: { sandbox: { cache: ['out'] } },
    files: { flag: '', 'make.sh': 'mkdir -p out; echo >out/built\n', '.gitignore': 'dist\nout\n' },
    test: 'sh make.sh; cat dist/made out/built',
  });
  expect([await test(base), await cold(base)]).toEqual([undefined, undefined]);
  const workspaces = resources.pool.workspaces.length;
  const { commit } = await edit('rm flag');
  expect(await test(commit)).toBeUndefined();
  expect(await cold(commit)).toContain('dist/made: No such file');
  expect(await cold((await edit('echo >make.sh')).commit)).toContain('out/built: No such file');
  expect(resources.pool.workspaces).toHaveLength(workspaces);
});
