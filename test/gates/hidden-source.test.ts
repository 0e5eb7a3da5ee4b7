import { spawnSync } from 'node:child_process';
import { withoutSource } from '../../lib/gates/hidden-source.ts';
import { tail } from '../../lib/text/format.ts';

const outputOf = (run) => spawnSync('sh', ['-c', `exec 2>&1; ${run}`], { encoding: 'utf8' }).stdout;

test.each([
  ["Node's code frame", `node -e 'const later = ["heron"]; missing(1); other(later)'`],
  ['one of a command with escapes', `node -e "const later = [\\"heron\\"]; missing(\\"a\\"); other(later)"`],
  ['one of a here-document', `node <<'END'\nmissing('heron');\nEND`],
  ["Python's syntax error", `python3 -c "assert parse('heron') == = 1"`],
  ["a shell's trace", `set -x\ntest "heron and more" = other`],
  [
    'the error of a child process',
    `node -e 'try { child_process.execSync("exit 1; echo heron | sort --reverse") } catch (e) { console.log(e.message) }'`,
  ],
])('%s is taken out', (_, run) => {
  const output = outputOf(run);
  expect(output).toContain('heron');
  expect(withoutSource(output, [run])).not.toContain('heron');
});

test('so is what is left of a long line', () => {
  const source = `${'first(1); '.repeat(500)}later("heron");`;
  expect(withoutSource(tail(source, 3000), [source])).toBe('[a line of the hidden check]');
});

test('what the check says of its failure stays', () => {
  const run = `node -e 'const got = 3; console.log(\`parse("1h 30m") gave \${got}, not 5400\`); throw new Error("Hours and minutes must be added up")'`;
  const shown = withoutSource(outputOf(run), [run]);
  expect(shown).toContain('parse("1h 30m") gave 3, not 5400');
  expect(shown).toContain('Error: Hours and minutes must be added up');
});
