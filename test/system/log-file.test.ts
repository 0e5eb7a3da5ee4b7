import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { LogFile } from '../../lib/system/log-file.ts';

const folder = mkdtempSync(join(tmpdir(), 'fleet-log-'));
afterAll(() => rmSync(folder, { recursive: true }));

function endingOf(...chunks) {
  const log = new LogFile(join(folder, 'log'));
  for (const chunk of chunks) log.write(chunk);
  log.close();
  return log.ending();
}

const passes = 'ok 1 it passes\n'.repeat(500);

test('a failed test that has scrolled out of the ending is put before it, however the output was cut up', () => {
  const ending = endingOf(passes, 'not o', 'k 501 it adds\n', '  expected: 4\n', passes, '# fail 1\n');
  expect(ending).toMatch(/^not ok 501 it adds\n {2}expected: 4\n.*….*# fail 1$/s);
  expect(ending.length).toBeLessThan(4000);
});

test('a failure that is in the ending is not repeated', () => {
  expect(endingOf('not ok 1 it adds\n', '# fail 1\n')).toBe('not ok 1 it adds\n# fail 1');
});
