import { mergeVariables } from '../../lib/sandbox/variables.ts';

test('the later value of a variable counts, but no option for Java is lost', () => {
  const [first, second] = ['-Da', '-Db'].map((value) => ({ OTHER: value, JAVA_TOOL_OPTIONS: value }));
  expect(mergeVariables(first, undefined, false, second)).toEqual({ OTHER: '-Db', JAVA_TOOL_OPTIONS: '-Da -Db' });
});
