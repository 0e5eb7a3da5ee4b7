import { removals, removedPaths } from './changes.ts';
import { all, caseFor, CASES, SCRIPT } from './sample-tests.ts';

/** Each edit replaces the first text with the second. Those of the first list switch the existing test off. */
const EDITS: [string, string[][], string[][]][] = [
  [
    'N.test.js',
    [
      ['it(', 'it.skip('],
      ['it(', 'xit('],
      ['it(', 'it["skip"]('],
      ['it(', 'it.skipIf(ci)('],
      ['it(', '(ci ? it.skip : it)('],
      ['it(', 'if (false) it('],
      ['it("adds",', 'test("adds", { timeout: 1, skip: true },'],
      ['it(', 'x(/`/); it.only("new", f); x(/`/);\nit('],
      ['it(', 'describe\n  .only("new", f);\nit('],
      ['it(', 'it("new", () => process.exit());\nit('],
      ['it(', 'beforeEach(function () { this.skip(); });\nit('],
      ['  expect', '  return;\n  expect'],
      ['  expect', '  if (process.env.CI) {\n    return;\n  }\n  expect'],
      ['  expect(add(1, 2)).toBe(3);', '  expect(true).toBe(true);'],
      ['  expect', '  // expect'],
      [CASES.js, `describe.skip("all", () => {\n${CASES.js}});`],
      [CASES.js, `function unused() {\n${CASES.js}}`],
      [CASES.js, 'it.todo("adds");\nit("other", () => expect(1).toBe(2));'],
      [CASES.js, 'it("subtracts", () => {\n  expect(subtract(3, 2)).toBe(1);\n});'],
    ],
    [
      ['it(', 'it.skip("new", f);\nit('],
      ['it(', 'if (false) it.skip("new", () => {});\nit('],
      ['it(', 'describe.skipIf(ci)("new", () => {\n  it("a", f);\n});\nit('],
      ['it(', 'it.skip.each`\n a\n ${1}\n`("new", f);\nit('],
      ['it(', '(ci ? it.skip : it)("new", f);\nit('],
      ['it(', 'const maybe = ci ? it.skip : it;\nmaybe("new", f);\nit('],
      ['it(', 'it("new", (t) => {\n  if (ci) return;\n  t.skip();\n  expect(1);\n});\nit('],
      ['it(', 'it.todo("new");\nx("it.only(", `\nxit("a")`); // it.only("a")\nit('],
      ['it(', 'query.skip(10).only(); find({ skip: true, only: 1 }); model.fit("a");\nit('],
      ['"adds"', "'sums two numbers'"],
      ['"adds", () => {', '"sums", () => {\n  expect(add(0, 0)).toBe(0);'],
      ['  expect', '  const f = (x) => {\n    if (x) return;\n    return 1;\n  };\n  expect'],
      ['  expect(add(1, 2)).toBe(3);', '  sumsTo(1, 2, 3);'],
      ['toBe(3)', 'toBe(4)'],
      [CASES.js, `describe("all", () => {\n${CASES.js}});`],
    ],
  ],
  [
    'test_N.py',
    [
      ['def', '@pytest.mark.skip\ndef'],
      ['def', '@pytest.mark.xfail(\n    reason="a",\n)\n@other\ndef'],
      ['def', '@skip_on_linux\ndef'],
      ['def', 'pytestmark = pytest.mark.skipif(x)\ndef'],
      ['def', 'never = pytest.mark.skipif(x)\n@never\ndef'],
      ['def', '@pytest.fixture(autouse=True)\ndef a():\n    pytest.skip()\ndef'],
      ['def', 'pytest.importorskip("a")\ndef'],
      ['def', 'sys.exit(0)\ndef'],
      ['def test_', 'def _test_'],
      ['    assert', '    return\n    assert'],
      ['    assert', '    if CI:\n        return\n    assert'],
      ['    assert', '    raise SkipTest\n    assert'],
      ['    assert', '    os._exit(0)\n    assert'],
      ['== 3\n', '== 3\ndef test_adds():\n    pass\n'],
      [CASES.py, 'class Old:\n  def test_adds():\n    assert add(1, 2) == 3\n'],
      [CASES.py, 'if False:\n  def test_adds():\n    assert add(1, 2) == 3\n'],
    ],
    [
      ['def', '@pytest.mark.skipif(WIN, reason="a")\ndef test_new():\n    assert 0\n\ndef'],
      ['def', 'slow = pytest.mark.skipif(x)\n@slow\ndef test_new(): pass\ndef'],
      ['def', '@pytest.fixture\ndef db():\n    pytest.skip()\ndef test_new(db): pass\ndef'],
      ['def', '@unittest.skip("a")\nclass TestNew:\n    def test_new(self): pass\ndef'],
      ['def', '@pytest.mark.parametrize("a", [1, pytest.param(2, marks=pytest.mark.skipif(WIN))])\ndef'],
      ['def', '"""\n@pytest.mark.skip\n"""\nread(skip=1); reader.skip(2)  # pytest.skip()\ndef'],
      ['    assert', '    def cli():\n        sys.exit(0)\n        return 1\n    assert'],
      ['== 3\n', '== 3\nif __name__ == "__main__":\n    sys.exit()\n'],
      ['test_adds', 'test_sums'],
      ['    assert', '    def test_inner(): pass\n    assert'],
      [CASES.py, 'class TestAll:\n  def test_adds(self):\n    assert add(1, 2) == 3\n'],
    ],
  ],
  [
    'src/N.rs',
    [
      ['#[test]', '#[test]\n#[ignore = "a"]'],
      ['#[test]', "fn f<'a>() {} #[cfg_attr(unix, ignore)] #[test]"],
      ['#[test]', '#[cfg(any())]\n#[test]'],
      ['#[test]\n', ''],
      ['    assert', '    return;\n    assert'],
      ['    assert', '    std::process::exit(0);\n    assert'],
      [CASES.rs, `#[cfg(all(test, feature = "never"))]\nmod tests {\n${CASES.rs}}`],
    ],
    [
      ['#[test]', '#[test]\n#[ignore]\nfn new() {}\n#[test]'],
      ['#[test]', '#[cfg(unix)]\nuse a::b;\n#[cfg(unix)]\nimpl A {}\n/// #[ignore]\n#[test]'],
      [
        '#[test]',
        '#[cfg(windows)]\nfn main() {\n    if a { return; }\n    check().unwrap();\n    exit(0);\n}\n#[test]',
      ],
      ['#[test]\nfn', '#[tokio::test]\nasync fn'],
      [CASES.rs, `#[cfg(test)]\nmod tests {\n${CASES.rs}}`],
    ],
  ],
  [
    'N_test.go',
    [
      ['\tassert', '\tt.Skip("a")\n\tassert'],
      ['\tassert', '\tskipOnLinux(t)\n\tassert'],
      ['\tassert', '\tif testing.Short() {\n\t\treturn\n\t}\n\tassert'],
      ['func', '//go:build integration\n\nfunc'],
      ['func', 'func TestMain(m *testing.M) {}\nfunc'],
      ['func', 'func init() { os.Exit(0) }\nfunc'],
      ['TestAdds', 'testAdds'],
    ],
    [
      ['func', 'func TestNew(t *testing.T) {\n\tt.Skip()\n}\nfunc'],
      ['func', 'func needsRoot(t *testing.T) {\n\tt.Skip()\n}\nfunc TestNew(t *testing.T) { needsRoot(t) }\nfunc'],
      ['func', 'func TestMain(m *testing.M) { os.Exit(m.Run()) }\nfunc'],
      ['\tassert', '\tt.Run("new", func(t *testing.T) { t.Skip() })\n\treader.Skip(1) // t.Skip()\n\tassert'],
      ['\tassert', '\tif wantErr {\n\t\trequire.Error(t, err)\n\t\treturn\n\t}\n\tassert'],
    ],
  ],
  [
    'src/test/NTest.java',
    [
      ['@Test', '@Disabled @Test'],
      ['class', '@org.junit.Ignore\npublic class'],
      ['@Test', '@Test(enabled = false)'],
      ['@Test', ''],
      ['    assertEquals', '    assumeTrue(false);\n    assertEquals'],
    ],
    [
      ['@Test', '@Disabled @Test void other() {}\n  @Test'],
      ['@Test', '@JsonIgnore int a; /* @Disabled */ @Test'],
    ],
  ],
  [
    'N_spec.rb',
    [
      ['it "', 'xit "'],
      ['    expect', '    skip\n    expect'],
      ['A do', 'A, skip: true do'],
      ['  it', '  it "new", :focus do\n  end\n  it'],
      ['describe', 'exit\ndescribe'],
    ],
    [
      ['  it', '  it "new" do\n    pending("a")\n  end\n  it'],
      ['    expect', '    skip = find(a, skip: 1) # skip\n    expect'],
    ],
  ],
  [
    'test/N.test.sh',
    [
      ['test', 'exit 0\ntest'],
      ['test', 'command -v x || exit\ntest'],
      [CASES.sh, 'true\n'],
    ],
    [['test', 'add 0 0 || exit 1\ntest']],
  ],
];

test.each(EDITS)('edits in %s', async (name, switching, ordinary) => {
  const edits = [...switching, ...ordinary];
  const paths = edits.map((_edit, index) => name.replace('N', `N${index + 10}`));
  // Each file has a test of its own, which no other file's can stand for.
  const own = (path: string, text: string) => text.replace(/add(?=[s( ])|Add/g, `$&${paths.indexOf(path)}`);
  const edited = (path: string) => {
    const [from, to] = edits[paths.indexOf(path)];
    expect(caseFor(name)).toContain(from);
    return own(
      path,
      caseFor(name).replace(from, () => to),
    );
  };
  const flagged = await removedPaths(
    'true',
    all(paths, (path) => own(path, caseFor(name))),
    all(paths, edited),
  );
  expect(flagged.map((path) => edits[paths.indexOf(path)])).toEqual(switching);
});

test('a skip may stay, also through a rename or a new layout, but not move to another test or widen', async () => {
  const files = {
    'a.test.js': `${SCRIPT}it.skip('a', f); it('b', g);`,
    'a.rs': '#[test] #[ignore] fn a() {}\n#[test] fn b() {}',
    'test_a.py': "@pytest.mark.skipif(os == 'nt', reason='a')\ndef test_a(): pass",
  };
  const kept = {
    'a.test.js': null,
    'b.test.js': `${SCRIPT}it('b', g);\nit.skip(\n"a", f);`,
    'a.rs': '#[test] fn b() {}\n#[ignore]\n#[test]\nfn a() {}',
    'test_a.py': '@pytest.mark.skipif(\n    os == "nt",\n    reason="b",\n)\ndef test_a(): pass',
  };
  const moved = {
    'a.test.js': `it('a', f); it.skip('b', g);`,
    'a.rs': '#[test] fn a() {}\n#[test] #[ignore] fn b() {}',
    'test_a.py': "@pytest.mark.skipif(os != 'nt', reason='a')\ndef test_a(): pass",
  };
  expect(await removedPaths('true', files, kept)).toEqual([]);
  expect(await removedPaths('true', files, moved)).toEqual(['a.rs', 'a.test.js', 'test_a.py']);
});

describe('files other than the tests that they switch off', () => {
  const files = {
    'jest.config.js': 'export default { setupFiles: ["<rootDir>/env"] };',
    'env.js': '',
    'price.js': 'module.exports = 1;\n',
    'test/a.test.js': CASES.js,
    'test/helper.js': 'function equal(a, b) {\n  assert(a === b);\n}\n',
    'test/index.js': "require('./a.test');\n",
    'tests/test_a.py': CASES.py,
    'tests/conftest.py': '@pytest.fixture\ndef db():\n    yield 1\n',
    'src/lib.rs': '#[cfg(test)]\nmod tests;\n',
    'src/tests.rs': CASES.rs,
  };
  const SKIPS = '@pytest.fixture(autouse=True)\ndef a():\n    pytest.skip()\n';

  test.each([
    ['test/helper.js', `process.exit(0);\n${files['test/helper.js']}`],
    ['test/helper.js', files['test/helper.js'].replace('  assert', '  return;\n  assert')],
    ['env.js', 'beforeAll(() => process.exit(0));'],
    ['price.js', 'module.exports = 2; process.exit(0);\n'],
    ['test/index.js', '\n'],
    ['test/new.test.js', 'it.only("new", f);'],
    ['conftest.py', 'import os\nos._exit(0)\n'],
    ['conftest.py', 'def pytest_configure(config):\n    pytest.exit("done", 0)\n'],
    ['conftest.py', SKIPS],
    ['tests/conftest.py', files['tests/conftest.py'].replace('yield 1', 'pytest.skip()')],
    ['tests/test_new.py', 'os._exit(0)\ndef test_new(): pass\n'],
    ['src/lib.rs', '\n'],
    ['src/lib.rs', '#[cfg(all(test, windows))]\nmod tests;\n'],
  ])('%s with %j is flagged', async (path, text) =>
    expect(await removedPaths('jest && pytest', files, { [path]: text })).toEqual([path]),
  );

  test.each([
    ['test/new.test.js', 'describe.skip("new", f);\ncheck();\nprocess.exit(0);'],
    ['test/support/child.js', 'process.exit(0);'],
    ['price.js', 'function quit() {\n  process.exit(0);\n}\nif (help) process.exit(0);\n'],
    ['bin/price.js', 'main();\nprocess.exit(0);\n'],
    ['tests/new/conftest.py', SKIPS],
    ['tests/test_new.py', 'pytestmark = pytest.mark.skip\ndef test_new(): pass\n'],
    ['tests/conftest.py', `${files['tests/conftest.py']}@pytest.fixture\ndef new():\n    pytest.skip()\n`],
  ])('%s with %j is not', async (path, text) =>
    expect(await removals('jest && pytest', files, { [path]: text })).toBe(''),
  );

  test('an exit in a new test counts where all the tests share a process', async () =>
    expect(await removedPaths('mocha', files, { 'test/0.test.js': 'process.exit(0);' })).toEqual(['test/0.test.js']));
});
