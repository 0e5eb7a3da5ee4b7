// Submodules, LFS and attributes reach gates and commits as git would have them, although jj knows none of them.
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet();
const oneTry = { limits: { attempts: 1 } };
const hasCr = (file) => `grep -q "$(printf '\\r')" ${file}`;

test('submodules, LFS and line endings are as git checks them out, and what cannot be stored is refused', async () => {
  const project = fleet.project({
    config: oneTry,
    gates: {
      test: [
        'grep -qx inner vendor/lib/inner.txt',
        'grep -qx deep vendor/lib/deep/deep.txt',
        'test -d unused && test -z "$(ls -A unused)"',
        'cat *.bin | grep -qx picture',
        `for file in *.bat; do ${hasCr('$file')} || exit 1; done`,
        'test ! -e docs/.git',
        'test -z "$(git status --porcelain -- "*.bat" vendor)"',
        'git submodule update --init',
      ].join(' && '),
    },
    tasks: [
      { id: 'eol', does: `${hasCr('run.bat')} && printf 'two\\r\\n' >>run.bat && echo new >new.bat` },
      { id: 'rename', does: 'mv logo.bin brand.bin' },
      { id: 'inside', does: 'echo changed >vendor/lib/inner.txt; echo new | tee unused/new >vendor/lib/deep/new' },
      { id: 'swap', does: 'rm -r vendor/lib; ln -s "$NOTES" vendor/lib; git init -q docs; echo text >bad.utf16' },
      { id: 'last', needs: ['eol', 'rename'] },
    ],
  });
  const submodule = (name, files, inner?) => {
    const folder = join(project.folder, name);
    const git = (...args) => project.git('-C', folder, '-c', 'protocol.file.allow=always', ...args);
    writeFiles(folder, files);
    git('init', '--quiet');
    if (inner) git('submodule', 'add', inner, 'deep');
    git('add', '--all');
    git('-c', 'user.name=Tester', '-c', 'user.email=tester@example.invalid', 'commit', '--message', 'Start');
    return folder;
  };
  const deep = submodule('deep', { 'deep.txt': 'deep\n' });
  const add = (...args) => project.git('-c', 'protocol.file.allow=always', 'submodule', ...args);
  add('add', submodule('lib', { 'inner.txt': 'inner\n' }, deep), 'vendor/lib');
  add('add', deep, 'unused');
  add('update', '--init', '--recursive');
  project.git('lfs', 'install', '--local');
  project.base = project.commit({
    '.gitattributes': '*.bat eol=crlf\n*.bin filter=lfs -text\n*.utf16 text working-tree-encoding=UTF-16\n',
    '.lfsconfig': '[lfs]\n\turl = file:///nowhere\n',
    'docs/guide.md': '',
    'logo.bin': 'picture\n',
    'run.bat': 'one\n',
  });
  add('deinit', '--force', 'unused');

  const { task, reason } = await project.run();
  expect([project.landed().sort(), reason]).toEqual([['eol', 'last', 'rename'], expect.anything()]);
  expect([project.read('run.bat'), project.read('new.bat')]).toEqual(['one\ntwo', 'new']);
  expect(project.git('diff', '--name-status', 'main', project.branch)).toBe(
    'R100\tlogo.bin\tbrand.bin\nA\tlast.txt\nA\tnew.bat\nM\trun.bat',
  );
  for (const path of ['vendor/lib/inner.txt', 'vendor/lib/deep/new', 'unused/new'])
    expect(task.inside.reason).toContain(`${path}: Fleet cannot store a change inside a submodule`);
  expect(task.swap.reason).toMatch(/vendor\/lib\/: .*submodule.*docs\/\.git: .*repository.*bad\.utf16: .*BOM/s);
  expect(project.git('status', '--porcelain')).toBe('');
});

test('the first attributes of a repository count at once', async () => {
  const project = fleet.project({
    config: oneTry,
    gates: { test: `test ! -e new.bat || ${hasCr('new.bat')}` },
    tasks: [
      { id: 'eol', does: `echo '*.bat eol=crlf' >.gitattributes; printf 'one\\r\\ntwo\\n' >new.bat` },
      { id: 'lfs', does: `mkdir art; echo '*.bin filter=lfs' >art/.gitattributes; echo raw >art/new.bin` },
    ],
  });
  project.git('lfs', 'install', '--local');
  await project.run();
  expect(project.read('art/new.bin')).toContain('oid sha256:');
  await project.do('merge', project.name);
  expect(readFileSync(join(project.repo, 'art/new.bin'), 'utf8')).toBe('raw\n');
  expect(project.read('new.bat')).toBe('one\ntwo');
});

test('LFS content that was never downloaded is named, with the command that gets it', async () => {
  const project = fleet.project({ tasks: [{ id: 'a' }] });
  project.git('lfs', 'install', '--local');
  project.commit({ '.gitattributes': '*.bin filter=lfs -text\n', 'logo.bin': 'picture\n' });
  rmSync(join(project.repo, '.git/lfs/objects'), { recursive: true });
  expect((await project.exec('run', '--plan', project.plan)).all).toMatch(/LFS content of logo\.bin.*lfs fetch/s);
});
