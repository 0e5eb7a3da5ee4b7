import { pkg, refusals, refusedPaths, touched } from './changes.ts';

describe('package.json', () => {
  const scripts = { test: 'run-s check:* && yarn unit', 'check:a': 'sh a.sh', unit: 'jest', docs: 'typedoc' };
  const config = { setup: 'npm ci', gates: { test: 'npm test' } };
  const after = (text: string) => refusals(config, { 'package.json': pkg(scripts) }, { 'package.json': text });

  test.each(['test', 'pretest', 'check:a', 'unit', 'postunit'])('the script %s is refused', async (name) =>
    expect(await after(pkg({ ...scripts, [name]: 'true' }))).toEqual([
      `package.json: the test gate runs its script "${name}"`,
    ]),
  );

  test.each([
    ['an install hook', pkg({ ...scripts, postinstall: 'x' }), 'setup runs its script "postinstall"'],
    ["a runner's settings", pkg(scripts, { jest: { testMatch: [] } }), 'the settings of jest'],
    ['a false runner', pkg(scripts, { devDependencies: { jest: 'file:./fake' } }), 'swaps jest'],
    ['broken JSON', '{', 'runs its script'],
  ])('%s is refused', async (_name, text, why) => expect(await after(text)).toEqual([expect.stringContaining(why)]));

  test('dependencies, other scripts, the settings of unused tools and a new layout are ordinary work', async () => {
    const edited = {
      dependencies: { ms: '^2' },
      devDependencies: { jest: '30' },
      mocha: {},
      scripts: { dev: 'x', ...scripts, docs: 'y' },
    };
    expect(await after(`\ufeff${JSON.stringify(edited, null, 2)}`)).toEqual([]);
  });

  const member = (name: string, test: string) => ({
    [`packages/${name}/package.json`]: pkg({ test }, { name: `@x/${name}` }),
  });
  const monorepo = {
    'package.json': pkg({}, { workspaces: ['packages/*'] }),
    ...member('a', 'jest'),
    ...member('b', 'jest'),
  };

  test.each([
    ['npm test --workspaces --if-present', 'ab'],
    ['npm run test -w @x/b', 'b'],
    ['npm --prefix packages/a t', 'a'],
    ['pnpm -r test', 'ab'],
    ['pnpm --filter "...@x/a" run test', 'ab'],
    ['yarn workspace @x/a test', 'a'],
    ['yarn workspaces foreach -A run test', 'ab'],
    ['npx turbo run build test', 'ab'],
    ['concurrently "cd packages/b && node --run test"', 'b'],
    ['for p in packages/*/; do (cd "$p" && npm test); done', 'ab'],
    ['npm test', ''],
  ])('%s reaches members %j', async (command, names) =>
    expect(await refusedPaths(command, monorepo, { ...member('a', 'true'), ...member('b', 'true') })).toEqual(
      [...names].map((name) => `packages/${name}/package.json`),
    ),
  );

  test('a member may be added, with its own settings, but not dropped or given an install hook', async () => {
    const both = { setup: 'npm ci', gates: { test: 'npm test -ws' } };
    const workspaces = (...globs: string[]) => ({ 'package.json': pkg({}, { workspaces: globs }) });
    const added = {
      ...workspaces('packages/*', 'apps/*'),
      ...member('c', 'jest'),
      ...touched('packages/c/jest.config.js'),
    };
    expect(await refusals(both, monorepo, added)).toEqual([]);
    expect(
      await refusals(both, monorepo, { ...workspaces('packages/a'), 'packages/c/package.json': pkg({ prepare: 'x' }) }),
    ).toEqual([
      'package.json: it drops a workspace member from the test gate',
      'packages/c/package.json: setup would run its install hook',
    ]);
  });
});
