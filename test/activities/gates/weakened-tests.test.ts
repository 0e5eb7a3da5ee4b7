import { refusals, refusedPaths, type Files } from './changes.ts';

const BODY = Array.from({ length: 9 }, (_, n) => `check(${n}, "é");\n`).join('');
const all = (paths: string[], file: Files[string]): Files => Object.fromEntries(paths.map((path) => [path, file]));

test('deleting a test is refused, and deleting anything else is not', async () => {
  const tests = [
    'src/a.test.ts',
    'test/b.js',
    'pkg/test_c.py',
    'tests/d.rs',
    'e_test.go',
    'src/test/java/FTest.java',
    'spec/g_spec.rb',
    'test/[id] 日本\n.js',
  ];
  const others = [
    'src/latest.ts',
    'test/helpers/a.js',
    'test/fixtures/a.test.js',
    'tests/__init__.py',
    'src/main/ABTest.java',
    'test/a.json',
    'src/a.rs',
  ];
  const paths = [...tests, ...others];
  expect(await refusals('true', all(paths, BODY), all(paths, null))).toEqual(
    tests.map((path) => `${path}: it deletes a test file`),
  );
});

test.each<[string, Files, string]>([
  ['a rename', { 'test/b.test.js': BODY }, ''],
  ['a move with edits', { 'src/a.spec.ts': `${BODY}check(9);\n` }, ''],
  ['a move that rewrites it', { 'test/unit/a.test.ts': 'other();\n' }, ''],
  ['a rename that a runner would miss', { 'test/a.js': BODY }, 'it deletes a test file'],
  ['a new ending', { 'test/a.test.js.bak': BODY }, 'it deletes a test file'],
  ['a move into fixtures', { 'test/fixtures/a.test.js': BODY }, 'it deletes a test file'],
  ['another test in its place', { 'test/b.test.js': 'other();\n' }, 'it deletes a test file'],
  ['a symlink in its place', { 'test/a.test.js': { link: '/dev/null' } }, 'it deletes a test file'],
  ['commenting it out', { 'test/a.test.js': `/* ${BODY} */` }, 'it empties a test file'],
])('%s', async (_name, edits, why) =>
  expect(await refusals('true', { 'test/a.test.js': BODY }, { 'test/a.test.js': null, ...edits })).toEqual(
    why ? [`test/a.test.js: ${why}`] : [],
  ),
);

const LANGUAGES: [string, string[], string[]][] = [
  [
    'N.test.ts',
    [
      'it.skip("a", f)',
      'describe\n  .only("a", f)',
      'test.concurrent.skip.each([])("a", f)',
      'xit(`a`, f)',
      'fdescribe("a", f)',
      'it["skip"]("a")',
      'test("a", { timeout: 1, skip: true }, f)',
      'it("a", function () { this.skip(); })',
      'test.skipIf(ci)("a")',
      'x(/`/); it.only("a"); x(/`/)',
    ],
    [
      'query.skip(10).only()',
      'find({ skip: true, only: 1 })',
      'model.fit("a"); fit(data)',
      '// it.skip("a")',
      'x("it.only(", `\nxit("a")`)',
      'test("skip", { skip: false }, () => find({ skip: 1 }))',
      'it.todo("a")',
      'this.skip(2)',
    ],
  ],
  [
    'test_N.py',
    [
      '@pytest.mark.skip\ndef test_a(): pass',
      'pytestmark = pytest.mark.skipif(x)',
      '@unittest.skipUnless(x, "a")',
      'pytest.xfail("a")',
      'self.skipTest("a")',
      'raise SkipTest',
    ],
    [
      'read(skip=1); reader.skip(2)',
      '"""\n@pytest.mark.skip\n"""',
      '# pytest.skip()',
      '@pytest.mark.parametrize("skip", [1])',
    ],
  ],
  [
    'src/N.rs',
    ['#[test]\n#[ignore = "a"]\nfn a() {}', "fn f<'a>() {} #[cfg_attr(unix, ignore)]"],
    ['it.skip(1)', '/// #[ignore]', 'r#"" #[ignore] "#', '#[serde(skip)]'],
  ],
  [
    'N_test.go',
    ['t.Skip("a")', 's.T().SkipNow()', '//go:build ignore', 'FIt("a", f)'],
    ['reader.Skip(1)', '// t.Skip()', 'x := `t.Skip()`'],
  ],
  [
    'src/test/NTest.java',
    ['@Disabled void a() {}', '@org.junit.Ignore', '@Test(enabled = false)', 'assumeTrue(false);'],
    ['stream.skip(1);', '@JsonIgnore int a;', '/* @Disabled */'],
  ],
  [
    'N_spec.rb',
    ['xit "a" do', '  skip "a"', '  skip', 'it "a", :focus do', 'describe A, skip: true do', 'pending("a")'],
    ['skip = 1', 'list.skip(1)', 'find(a, skip: 1)', '# skip', 'it "skip" do'],
  ],
];

test.each(LANGUAGES)('markers in %s', async (name, markers, ordinary) => {
  const lines = [...markers, ...ordinary];
  const paths = lines.map((_line, index) => name.replace('N', `n${index}`));
  const edits = Object.fromEntries(paths.map((path, index) => [path, `${BODY}${lines[index]}\n`]));
  const refused = await refusedPaths('true', all(paths, BODY), edits);
  expect(refused.map((path) => lines[paths.indexOf(path)])).toEqual(markers);
});

test('a marker may stay, also through a rename or a new layout, but not move to another test', async () => {
  const files = { 'a.test.js': `${BODY}it.skip('a', f); it('b', f);`, 'a.rs': '#[ignore] fn a() {}\nfn b() {}' };
  const kept = {
    'a.test.js': null,
    'b.test.js': `${BODY}it.skip(\n"a", f);`,
    'a.rs': 'fn b() {}\n#[ignore]\nfn a() {}',
  };
  expect(await refusals('true', files, kept)).toEqual([]);
  expect(
    await refusals('true', files, {
      'a.test.js': `it('a', f); it.skip('b', f);`,
      'a.rs': 'fn a() {}\n#[ignore] fn b() {}',
    }),
  ).toEqual([
    'a.test.js: it adds it.skip, which switches tests off',
    'a.rs: it adds #[ignore], which switches tests off',
  ]);
});

test('a marker counts in a new test, and not in source code', async () =>
  expect(await refusedPaths('true', {}, all(['src/a.js', 'src/a.test.js'], 'context.only("a")'))).toEqual([
    'src/a.test.js',
  ]));
