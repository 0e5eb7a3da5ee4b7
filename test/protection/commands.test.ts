import { pkg, refusals, refusedPaths, touched, type Files } from './changes.ts';

describe('files that a command names', () => {
  const CANDIDATES = [
    'a.sh',
    'b.sh',
    'ci/a.sh',
    'a.js',
    'a.py',
    'a.txt',
    'a.json',
    'a.test.js',
    'test/run.js',
    'pytest.py',
  ];

  test.each<[string, string[]]>([
    ['./a.sh && bash -euo pipefail b.sh a.txt', ['a.sh', 'b.sh']],
    ['if CI=1 timeout -k 1 5m env -u X sh "a.sh"; then . ./b.sh; fi', ['a.sh', 'b.sh']],
    ['(cd ci && sh a.sh)\nsh b.sh # sh a.sh', ['b.sh', 'ci/a.sh']],
    ['cd ci; cd -; sh a.sh', ['a.sh']],
    ['test "$(sh a.sh)" = `node a.js` 2>&1 >a.txt', ['a.sh', 'a.js']],
    [`sh -ec 'uv run --with x python3 -W error a.py a.txt'`, ['a.py']],
    ['for s in a b; do sh $s.sh; done; R="node a.js"; $R', ['a.sh', 'b.sh', 'a.js']],
    ['sh <a.sh; cat b.sh | bash', ['a.sh', 'b.sh']],
    ['sh <<END\nsh a.sh\nEND\ncat <<END\nsh b.sh\nEND', ['a.sh']],
    ['node -r ./a test/run.js; node a.test.js', ['a.js', 'test/run.js']],
    ['python -m pytest a.py', ['pytest.py']],
    ['npx eslint -c a.json a.js', ['a.json']],
    ['! test -e a.txt && grep -c x a.json; cat a.sh; diff a.js ./a.py; echo sh b.sh', []],
    ['sh -n a.sh; shellcheck b.sh; node --check a.js; node --test test/run.js; python -m py_compile a.py', []],
    ['for f in ci/*.sh; do sh "$f"; done; sh /a.sh; sh ../b.sh; command -v ./a.sh', []],
    ['sh a.sh\r\ncase $1 in x) sh b.sh;; esac\r\n', ['a.sh', 'b.sh']],
    ['session.run("./a.sh"); else sh b.sh', ['a.sh', 'b.sh']],
    [`echo "unclosed $( ' \` ${'('.repeat(5000)}`, []],
  ])('%j', async (command, expected) =>
    expect(await refusedPaths(command, {}, touched(...CANDIDATES))).toEqual(expected),
  );

  test('scripts are followed into the scripts that they run, through symlinks and cycles', async () => {
    const files = {
      check: { link: 'ci/check.sh' },
      'ci/check.sh': '#!/bin/sh\n. "$(dirname "$0")/lib.sh"\ncd "${0%/*}/.."\n./check\nrun_it src/a.js',
      'ci/lib.sh': 'run_it() {\n  node tools/go.js "$@"\n}',
      'tools/go.js': 'spawn("mocha")',
    };
    const behind = ['check', 'ci/check.sh', 'ci/lib.sh', 'tools/go.js', '.mocharc.yml'];
    expect(await refusedPaths('./check', files, touched(...behind, 'src/a.js', 'ci/other.sh'))).toEqual(behind);
  });

  test('setup and relock count, and a refusal names the command', async () => {
    const config = { setup: 'sh a.sh', relock: 'just lock', gates: { test: 'true', lint: 'sh b.sh' } };
    expect(
      await refusals(
        config,
        { 'a.sh': '', justfile: 'lock:\n  @sh c.sh' },
        { 'a.sh': null, ...touched('b.sh', 'c.sh', 'justfile') },
      ),
    ).toEqual([
      'a.sh: setup runs it',
      'b.sh: the lint gate runs it',
      'c.sh: relock runs it',
      'justfile: it configures just in relock',
    ]);
  });
});

describe('Makefile', () => {
  const MAKEFILE = `include rules.mk
RUNNER ?= $(PYTHON) ci/run.py
PYTHON = python3
DOCS = mkdocs
.PHONY: all docs
all: test
test: lint-all | out
\t@$(RUNNER) \\
\t  --fast $$HOME
ifdef SLOW
\t$(MAKE) -C sub slow
endif
docs:
\t$(DOCS) build
`;
  const files = {
    Makefile: MAKEFILE,
    'rules.mk': 'lint-%: ci/lint.sh\n\tsh $< $*\n',
    'sub/Makefile': 'slow:\n\tfalse\n',
  };

  test('any edit to it needs permission', async () =>
    expect(await refusals('make -j 4', files, { Makefile: `# Notes\n${MAKEFILE}` })).toEqual([
      'Makefile: make reads it in the test gate',
    ]));

  test.each(['make', 'make test'])(
    'so does what `%s` includes, runs or would prefer, and a file named after a target',
    async (command) => {
      const behind = ['rules.mk', 'sub/Makefile', 'ci/run.py', 'ci/lint.sh', 'GNUmakefile', 'test'];
      expect(await refusedPaths(command, files, touched(...behind, 'docs', 'src/a.c'))).toEqual(behind);
    },
  );

  test.each([
    ['a canned recipe', 'define go\nsh a.sh\nendef\ntest:\n\t$(call go,x)'],
    ['a shell function', 'V := $(shell sh a.sh)\ntest:\n\techo $(V)'],
    ['a condition', 'ifeq ($(shell sh a.sh),1)\nendif\ntest:'],
    ['a substitution', 'S = a.sh\ntest: $(S:.sh=.ok)\n%.ok: %.sh\n\tsh $<'],
    ['a computed name', 'K = A\nRUN_A = sh\nRUN_A += a.sh\ntest: ; $(RUN_$(K))'],
    ['a shell loop', 'test:\r\n\tfor s in a; do \\\r\n\t  sh $$s.sh; done\r\n'],
    ['variables that never end', 'A = $(A) $(B) $(B) $(B)\nB = $(A) $(A)\ntest:\n\tsh a.sh\n\t: $(if $(A),,)'],
  ])('a script is found behind %s', async (_name, Makefile) =>
    expect(await refusedPaths('make test', { Makefile }, touched('a.sh', 'b.sh'))).toEqual(['a.sh']),
  );

  test('what only other targets run is ordinary work', async () => {
    const Makefile = 'ifeq (,$(shell which ruff))\nendif\ntest:\n\tpytest\nrun:\n\tpython app.py\n';
    expect(await refusals('make test', { Makefile }, touched('app.py', 'ruff.toml'))).toEqual([]);
  });
});

test.each<[string, Files, Files, Files]>([
  [
    'npx jest',
    {},
    touched('node_modules/.bin/jest', 'test/node_modules/chai/index.js'),
    touched('test/fixtures/node_modules/a.js'),
  ],
  [
    'npx jest',
    {},
    { 'package.json': pkg({}, { bin: { jest: 'a.js' } }) },
    { 'b/package.json': pkg({}, { bin: { b: 'b.js' } }) },
  ],
  [
    '.venv/bin/python -m pytest',
    {},
    touched('pytest/__init__.py', 'pluggy.py', 'sitecustomize.py'),
    touched('app/pytest.py'),
  ],
  ['export PATH="$PWD/bin:$PATH"; bats test', {}, touched('bin/bats'), touched('bin/other', 'bats')],
  ['PATH=tools:$PATH sh check.sh', { 'check.sh': 'diff a b' }, touched('tools/diff'), touched('tools/a')],
  ['make', { Makefile: 'export PATH := $(CURDIR)/bin:$(PATH)\na:\n\tbats' }, touched('bin/bats'), touched('bin/a')],
  ['go test ./...', { 'a/a.go': '', 'c/go.mod': '' }, touched('a/go.mod'), touched('b/go.mod', 'c/go.mod')],
])('files that shadow the program of %j need permission', async (command, files, shadows, ordinary) =>
  expect(await refusedPaths(command, files, { ...shadows, ...ordinary })).toEqual(Object.keys(shadows)),
);
