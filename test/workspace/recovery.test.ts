// A new process takes over the workspaces that a crash, or Fleet's first release, left.
import { execFileSync } from 'node:child_process';
import { readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ensureTool } from '../../lib/tools/ensure.ts';
import { Workspace } from '../../lib/workspace/tree/workspace.ts';
import { useFleet, writeFiles } from '../support/project.ts';
import { openWorker } from './worker.ts';

const project = useFleet().project({ files: { '.gitignore': 'out\n', gone: '', same: '' } });
const { base, resources, changed, edit } = await openWorker(project);
const { repository } = resources;
const EDITED = ['README.md', 'gone', 'new'];
let count = 0;

async function editedWorkspace(more = '') {
  const workspace = new Workspace(repository, join(project.folder, `w${++count}`));
  await workspace.checkout(base);
  execFileSync('sh', ['-ec', `echo >>README.md; echo >new; rm gone; ${more}`], { cwd: workspace.path });
  return workspace;
}

async function recoveredChanges({ folder }) {
  const workspace = new Workspace(repository, folder);
  await workspace.editedFiles();
  await workspace.recover(base);
  const { commit } = await workspace.commit('interrupted');
  expect(await repository.git.line('rev-parse', `${commit}^`)).toBe(base);
  expect(readdirSync(workspace.path).sort()).toEqual(['.git', '.gitignore', 'README.md', 'fleet.yaml', 'new', 'same']);
  return changed(commit);
}

/** The first release kept a `.jj` among the files, and beside them an index without timestamps. */
async function makeAsFirstRelease({ folder, path }) {
  rmSync(join(folder, 'git-index'));
  await repository.git.with({ GIT_INDEX_FILE: join(folder, 'index') }).run(['read-tree', base]);
  writeFiles(path, { '.jj/repo': '' });
}

test('edits are committed after a crash that left lock files', async () => {
  const workspace = await editedWorkspace();
  writeFiles(workspace.folder, { 'git-index.lock': '', 'git-index.staged.lock': '' });
  expect(await recoveredChanges(workspace)).toEqual(EDITED);
});

test('edits are kept after a crash just after their commit', async () => {
  const workspace = await editedWorkspace();
  await workspace.commit('Edit');
  expect(await recoveredChanges(workspace)).toEqual(EDITED);
});

test('edits are kept after a crash while the files of their commit were being written', async () => {
  const workspace = await editedWorkspace('echo >out');
  await workspace.commit('Edit');
  for (const name of ['git-index', 'tree']) rmSync(join(workspace.folder, name), { recursive: true });
  expect(await recoveredChanges(workspace)).toEqual(EDITED);
});

test('edits in a workspace that jj made are committed', async () => {
  const workspace = await editedWorkspace();
  await makeAsFirstRelease(workspace);
  expect((await new Workspace(repository, workspace.folder).editedFiles()).sort()).toEqual(EDITED);
  expect(await recoveredChanges(workspace)).toEqual(EDITED);
});

test.each([
  ['jj made it', makeAsFirstRelease],
  ['its index is damaged', ({ folder }) => writeFileSync(join(folder, 'git-index'), 'damaged')],
  ['its files are gone', ({ path }) => renameSync(path, `${path}-moved`)],
])('a workspace is used again although %s', async (_, damage) => {
  const left = await editedWorkspace();
  await damage(left);
  const workspace = new Workspace(repository, left.folder);
  await workspace.checkout(base);
  expect(project.git('-C', workspace.path, 'status', '--porcelain', '--ignored')).toBe('');
});

test('jj rebases the commits that git made, several at once', async () => {
  const [onto, ...others] = [
    await edit('echo >a'),
    await edit('echo >b'),
    await edit('echo >c'),
    await edit('echo 1 >a'),
  ];
  const [b, c, conflict] = await Promise.all(
    others.map(({ commit }) => repository.rebase([commit], onto.commit).then(([copy]) => copy)),
  );
  expect(await changed(b.commit)).toEqual(['a', 'b']);
  expect(await changed(c.commit)).toEqual(['a', 'c']);
  expect(conflict).toBeUndefined();
});

test('a stack ends before its first conflict', async () => {
  const commits = [];
  for (const script of ['echo >a', 'echo >b', 'echo >c', 'echo 1 >b', 'echo >d'])
    commits.push((await edit(script)).commit);
  const [onto, ...others] = commits;
  const stack = await repository.rebase(others, onto);
  expect(await Promise.all(stack.map(({ commit }) => changed(commit)))).toEqual([
    ['a', 'b'],
    ['a', 'b', 'c'],
  ]);
  expect(await repository.revision(stack[1].commit)).toEqual(stack[1]);
});

test('changes from different bases are stacked as one line, each with its own author and message', async () => {
  const { git } = repository;
  const [onto, first] = [await edit('echo >a'), await edit('echo >b')];
  const onFirst = await edit('echo 1 >b; rm same', { on: first.commit });
  const [copy] = await repository.rebase([onFirst.commit], (await edit('echo >c', { on: first.commit })).commit);
  const onCopy = await edit('echo >d', { on: copy.commit });
  const message = 'Zoë’s change\n\ndata 3\ncommit refs/heads/main\n\n\nFleet-Task: e\n';
  const person = git.with({
    GIT_AUTHOR_NAME: 'Zoë',
    GIT_AUTHOR_EMAIL: 'z@example.invalid',
    GIT_AUTHOR_DATE: '@1000000000 +0530',
  });
  const theirs = await person.commitTree((await edit('echo >e')).tree, [base], message);

  const originals = [first.commit, onFirst.commit, onCopy.commit, theirs];
  const stack = (await repository.rebase(originals, onto.commit)).map(({ commit }) => commit);
  const show = (commit) => git.text('show', '--format=%an %ae %ai%n%B', commit);
  expect(await Promise.all(stack.map(show))).toEqual(await Promise.all(originals.map(show)));
  expect(await git.line('rev-parse', ...stack.map((commit) => `${commit}^@`))).toBe(
    [onto.commit, ...stack.slice(0, -1)].join('\n'),
  );
});

test('a rebase works after a crash while jj made its workspace', async () => {
  writeFiles(repository.folder, { 'jj.new/.jj/repo/store/type': '' });
  const [copy] = await repository.rebase([(await edit('echo >b')).commit], (await edit('echo >a')).commit);
  expect(await changed(copy.commit)).toEqual(['a', 'b']);
});

test('jj forgets old heads, and can still rebase them and onto them', async () => {
  const [onto, old, other] = [await edit('echo >a'), await edit('echo >b'), await edit('echo 1 >a')];
  const [copy] = await repository.rebase([old.commit], onto.commit);
  await repository.rebase(Array(100).fill(other.commit), onto.commit);
  await repository.rebase(Array(101).fill(other.commit), onto.commit);
  const visible = execFileSync(
    await ensureTool('jj'),
    ['log', '--ignore-working-copy', '-r', 'all()', '-T', 'commit_id'],
    {
      cwd: join(repository.folder, 'jj'),
      env: { HOME: repository.folder, JJ_CONFIG: join(repository.folder, 'jj.toml') },
    },
  ).toString();
  expect([old, copy, onto].map(({ commit }) => visible.includes(commit))).toEqual([false, false, true]);

  const [again] = await repository.rebase([old.commit], base);
  const [above] = await repository.rebase([(await edit('echo >c')).commit], copy.commit);
  expect([await changed(again.commit), await changed(above.commit)]).toEqual([['b'], ['a', 'b', 'c']]);
});

test('a commit with a name that is not UTF-8 is refused, and one with a replacement character is not', async () => {
  const { commit } = await edit("echo >'caf\ufffd'");
  expect((await edit('echo >a', { on: commit })).leftOut).toEqual([]);
  execFileSync('sh', ['-ec', `echo >"$(printf 'caf\\351')"`], { cwd: project.repo });
  const invalid = project.commit({});
  await repository.fetch(resources.checkout, invalid);
  await expect(edit('true', { on: invalid })).rejects.toThrow('is not UTF-8');
});
