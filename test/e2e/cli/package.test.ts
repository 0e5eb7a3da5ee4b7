// The tarball, unpacked outside the checkout. Its declared dependencies, and no others, are linked in beside it.
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { extract } from 'tar';
import { configJsonSchema } from '../../../lib/config/config.ts';
import { planJsonSchema } from '../../../lib/config/plan.ts';
import { packageFile } from '../../../lib/system/package.ts';
import { useFleet } from '../../support/project.ts';
import { serve } from '../web/browser.ts';

const fleet = useFleet();
const modules = join(fleet.folder, 'node_modules');
const installed = join(modules, 'durable-fleet');
const readJson = (path) => JSON.parse(readFileSync(join(installed, path), 'utf8'));

function exec(args, options) {
  const env = { ...fleet.env, TMPDIR: fleet.folder };
  const defaults = { cwd: fleet.folder, env, extendEnv: false, reject: false, all: true, stdin: 'ignore' };
  return execa(process.execPath, [join(installed, readJson('package.json').bin.fleet), ...args], {
    ...defaults,
    ...options,
  });
}

beforeAll(async () => {
  // npm 10 runs `prepare` despite --ignore-scripts, and would rebuild under the other tests. So scripts get no shell.
  const flags = ['--json', '--ignore-scripts', '--script-shell=true', `--pack-destination=${fleet.folder}`];
  const { stdout } = await execa('npm', ['pack', ...flags], { cwd: packageFile('.') });
  const [{ filename }] = Object.values(JSON.parse(stdout));
  mkdirSync(installed, { recursive: true });
  await extract({ file: join(fleet.folder, filename), cwd: installed, strip: 1 });
  for (const name of Object.keys(readJson('package.json').dependencies)) {
    mkdirSync(dirname(join(modules, name)), { recursive: true });
    symlinkSync(packageFile(`node_modules/${name}`), join(modules, name));
  }
});

test('it holds no sources or tests, and every package that it imports is declared', () => {
  const files = readdirSync(installed, { recursive: true });
  expect(files.filter((file) => /\.tsx?$|^test\b/.test(file))).toEqual([]);
  const imports = files
    .filter((file) => /^dist\/(activities|cli|lib|workers|workflows)\/.*\.js$/.test(file))
    .flatMap((file) => [
      ...readFileSync(join(installed, file), 'utf8').matchAll(
        /(?:^(?:import|export) .* from |\bimport\()'((?:@[\w-]+\/)?\w[\w.-]*)['/]/gm,
      ),
    ])
    .map(([, name]) => name);
  expect(imports).toContain('commander');
  expect(imports.filter((name) => !existsSync(join(modules, name)))).toEqual([]);
});

// Each was tried with --ignore-scripts, so a new one needs that too.
test('its only dependencies with an install script are those that work without it', () => {
  const { packages } = JSON.parse(readFileSync(packageFile('package-lock.json'), 'utf8'));
  const scripted = Object.keys(packages).filter((path) => packages[path].hasInstallScript && !packages[path].dev);
  expect(scripted.map((path) => path.split('node_modules/').at(-1)).sort()).toEqual([
    '@photostructure/sqlite',
    '@swc/core',
    'protobufjs',
  ]);
});

test('it ships the JSON Schemas and the web page', async () => {
  expect(readJson('dist/schemas/config.json')).toEqual(configJsonSchema());
  expect(readJson('dist/schemas/plan.json')).toEqual(planJsonSchema());
  const ui = await serve({ exec });
  const files = ['', 'main.js', 'main.css', 'layout-worker.js'];
  const responses = await Promise.all(files.map((file) => fetch(`${ui.origin}/${file}`))).finally(ui.stop);
  expect(responses.map(({ status }) => status)).toEqual(files.map(() => 200));
});

test('it holds every prompt and every file of the demo', () => {
  for (const folder of ['lib/agents/prompts/templates', 'cli/demo/files']) {
    const list = (path) => readdirSync(path, { recursive: true }).sort();
    expect(list(join(installed, folder))).toEqual(list(packageFile(folder)));
  }
});

test('it runs a plan and merges it', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }] });
  expect(await exec(['run', '--plan', project.plan], { cwd: project.repo })).toMatchObject({
    all: expect.stringContaining('awaiting_merge'),
  });
  expect((await exec(['merge', project.name], { cwd: project.repo })).exitCode).toBe(0);
  expect(project.read('a.txt', 'main')).toBe('a');
});
