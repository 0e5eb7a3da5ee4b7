// What real git writes, as the page gets it.
import { execFileSync } from 'node:child_process';
import { chmodSync, mkdtempSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { filesOf } from '../../cli/web/patch.ts';
import { Git, privateEnvironment } from '../../lib/vcs/git.ts';
import { writeFiles } from '../support/project.ts';

async function patchOf(before, change) {
  const folder = mkdtempSync(join(tmpdir(), 'patch-'));
  const env = privateEnvironment(folder);
  const commit = () =>
    execFileSync('sh', ['-c', 'git init -q; git add -A; git commit -q --allow-empty -m.'], {
      cwd: folder,
      env,
      stdio: 'pipe',
    });
  writeFiles(folder, before);
  commit();
  if (typeof change === 'function') change((path) => join(folder, path));
  else writeFiles(folder, change);
  commit();
  return new Git(folder, env).patch('HEAD^', 'HEAD').finally(() => rmSync(folder, { recursive: true }));
}

test('no patch has no files', () => expect(filesOf('')).toEqual([]));

test.each([
  ['text', 'x\n'],
  ['binary', '\0'],
  ['empty', ''],
])('the odd name of a %s file comes whole, with nothing hidden', async (_, content) => {
  const names = ['a b/c b/d', 'ends with a space ', 'line\nbreak', 'quote"\\', 'tab\there', 'zß日本', 'z\u202egpj.sh'];
  const files = filesOf(await patchOf({}, Object.fromEntries(names.map((name) => [name, content]))));
  expect(files.map(({ path }) => path)).toEqual([
    ...[
      'a b/c b/d',
      'ends with a space<U+0020>',
      'line<U+000A>break',
      'quote"\\',
      'tab<U+0009>here',
      'zß日本',
      'z<U+202E>gpj.sh',
    ],
  ]);
});

test('what has no lines is said in words', async () => {
  const before = { gone: 'gone\n', link: 'a file\n', 'old name': 'kept\n', picture: '\0a', script: 'true\n' };
  const patch = await patchOf(before, (at) => {
    for (const name of ['gone', 'link']) rmSync(at(name));
    symlinkSync('elsewhere', at('link'));
    renameSync(at('old name'), at('new name'));
    writeFiles(at(''), { picture: '\0b' });
    chmodSync(at('script'), 0o755);
  });
  expect(filesOf(patch)).toMatchObject([
    { path: 'gone', remarks: ['deleted'], removed: 1 },
    { path: 'link', remarks: ['deleted'] },
    { path: 'link', remarks: ['new', 'symbolic link'] },
    { path: 'new name', renamedFrom: 'old name', hunks: [] },
    { path: 'picture', remarks: ['binary'] },
    { path: 'script', remarks: ['now executable'] },
  ]);
});

test('lines that look like headers stay lines, and a change of line endings shows', async () => {
  const patch = await patchOf({ a: '-- a/x\nsame\n' }, { a: '++ b/y\ndiff --git a/z b/z\nsame\r\n\x1b[2K' });
  expect(filesOf(patch).map(({ hunks }) => hunks[0].lines)).toEqual([
    ['--- a/x', '-same', '+++ b/y', '+diff --git a/z b/z', '+same␍', '+<U+001B>[2K', '\\ No newline at end of file'],
  ]);
});

test('a large file is listed with its counts, and comes whole when it is asked for', async () => {
  const patch = await patchOf({}, { large: 'a line\n'.repeat(20_000), small: 'x\n' });
  expect(filesOf(patch)).toMatchObject([{ added: 20_000, hunks: null }, { hunks: [{ lines: ['+x'] }] }]);
  expect(filesOf(patch, 0).map(({ hunks }) => hunks[0].lines.length)).toEqual([20_000]);
});
