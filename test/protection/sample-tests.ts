import type { Files } from './changes.ts';

export const SCRIPT = Array.from({ length: 9 }, (_, n) => `check(${n}, "é");\n`).join('');
export const CASES = {
  js: 'it("adds", () => {\n  expect(add(1, 2)).toBe(3);\n});\n',
  py: 'def test_adds():\n    assert add(1, 2) == 3\n',
  rs: '#[test]\nfn adds() {\n    assert_eq!(add(1, 2), 3);\n}\n',
  go: 'func TestAdds(t *testing.T) {\n\tassert.Equal(t, add(1, 2), 3)\n}\n',
  java: 'class ATest {\n  @Test\n  void adds() {\n    assertEquals(add(1, 2), 3);\n  }\n}\n',
  rb: 'describe A do\n  it "adds" do\n    expect(add(1, 2)).to eq 3\n  end\nend\n',
  sh: 'test "$(add 1 2)" = 3\n',
};
export const caseFor = (path: string): string => CASES[path.split('.').at(-1)] ?? CASES.js;
export const all = (paths: string[], file: (path: string) => Files[string]): Files =>
  Object.fromEntries(paths.map((path) => [path, file(path)]));
