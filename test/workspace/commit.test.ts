// What of an agent's files reaches its commit, and what it is told about the rest.
import { execFileSync } from 'node:child_process';
import { appendFileSync, readdirSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { Workspace } from '../../lib/workspace/tree/workspace.ts';
import { useFleet, writeFiles } from '../support/project.ts';
import { openWorker } from './worker.ts';

const fleet = useFleet();
const write = (...paths) => paths.map((path) => `mkdir -p $(dirname ${path}); echo text >${path}`).join('; ');
const pathsOf = ({ leftOut }) => leftOut.map(({ path }) => path).sort();

describe.each([
  ['without', {}],
  ['with', { '.gitattributes': '*.bat eol=crlf\n' }],
])('%s attributes', (_, attributes) => {
  const projectWith = (files) => fleet.project({ files: { ...attributes, ...files } });

  test('no file grows past the size limit, and one that was larger already may stay so', async () => {
    const project = projectWith({ small: 'small\n', large: '', '.gitignore': 'out\n' });
    truncateSync(join(project.repo, 'large'), 52 << 20);
    project.commit({});
    const { edit, changed } = await openWorker(project);
    const first = await edit('truncate -s 51M large; echo >added');
    expect([first.leftOut, await changed(first.commit)]).toEqual([[], ['added', 'large']]);

    const grown = await edit('truncate -s 60M small large added out; echo >kept', { edits: first.commit });
    expect(pathsOf(grown)).toEqual(['added', 'large', 'small']);
    expect(grown.leftOut.map(({ why }) => why)).toEqual(Array(3).fill(expect.stringContaining('50 MiB')));
    expect(await changed(grown.commit)).toEqual(expect.arrayContaining(['kept']));
    expect(await changed(grown.commit)).not.toContain('small');
    expect((await edit('echo >next')).leftOut).toEqual([]);
  });

  test("the user's exclude rules count, with git's precedence", async () => {
    const project = projectWith({ '.gitignore': '!wanted.tmp\n' });
    writeFiles(project.folder, { ignore: '*.cache\n*.bak' });
    appendFileSync(join(project.repo, '.git/info/exclude'), '*.tmp\n!kept.bak');
    project.git('config', 'core.excludesFile', join(project.folder, 'ignore'));
    const { edit, changed } = await openWorker(project);
    const { commit, leftOut } = await edit(
      `${write('a.cache', 'a.tmp', 'a.bak', 'kept.bak', 'wanted.tmp')}; git add -A`,
    );
    expect([await changed(commit), leftOut]).toEqual([['kept.bak', 'wanted.tmp'], []]);
  });

  test('an edit that keeps the size and the mtime is committed, also just after another commit', async () => {
    const { base, resources, read } = await openWorker(projectWith({ answer: 'a\n' }));
    const workspace = new Workspace(resources.repository, join(resources.repository.folder, 'own'));
    await workspace.checkout(base);
    for (const text of ['b', 'c', 'd']) {
      const script = `cp -p answer ../old; echo ${text} >answer; touch -r ../old answer`;
      execFileSync('sh', ['-ec', script], { cwd: workspace.path });
      expect(await read((await workspace.commit('Edit')).commit, 'answer')).toBe(text);
    }
  });

  test('what runs after a commit sees nothing that the commit lacks', async () => {
    const project = projectWith({ '.gitignore': 'out\n', 'old/file': '' });
    const { resources, edit } = await openWorker(project);
    for (const script of ['echo >out', 'mkdir empty', 'rm old/file', 'mkfifo pipe', 'mkdir .jj', 'echo >.GIT']) {
      const { commit } = await edit(script);
      const { path } = resources.pool.workspaces[0].workspace;
      const committed = await resources.repository.git.list('ls-tree', '-z', '--name-only', commit);
      expect([script, readdirSync(path).sort()]).toEqual([script, ['.git', ...committed].sort()]);
    }
  });

  test("content is stored although the user's repository has the same outside of its history", async () => {
    const project = projectWith({});
    writeFiles(project.folder, { draft: 'the same\n' });
    project.git('hash-object', '-w', '../draft');
    const { edit, read } = await openWorker(project);
    expect(await read((await edit('echo the same >copy')).commit, 'copy')).toBe('the same');
  });

  const ignoring = {
    '.gitignore': 'build\ndist/\nnode_modules\n*.log\n*.gen.js\n/src/client\n',
    'src/main.js': '',
    'web/package.json': '{}',
    'web/app.js': '',
  };

  test('an ignored file that was added by force is committed, and stays so in the next turn', async () => {
    const { edit, changed } = await openWorker(projectWith(ignoring));
    const first = await edit(`${write('build/a.js', 'build/b.js', 'c.log')}; git add -f build/a.js; git add -fN c.log`);
    const second = await edit('echo more >>build/a.js', { edits: first.commit });
    for (const { commit, leftOut } of [first, second])
      expect([await changed(commit), leftOut]).toEqual([['build/a.js', 'c.log'], []]);
    expect((await edit('echo damaged >.git/index; echo >a')).leftOut).toEqual([]);
  });

  test('ignored source is reported, and build output is not', async () => {
    const { edit } = await openWorker(projectWith(ignoring));
    const output = write(
      'build/a.js',
      'web/dist/app.js',
      'web/node_modules/x/a.js',
      'src/a.gen.js',
      'src/client/a.js',
      'src/a.log',
    );
    for (const scope of [[], ['**'], ['web', 'src/**']]) expect((await edit(output, { scope })).leftOut).toEqual([]);
    expect(pathsOf(await edit(output, { scope: ['build/a.js', 'src/{client/**,*.log}'] }))).toEqual([
      'build/a.js',
      'src/a.log',
      'src/client/a.js',
    ]);
    expect((await edit(`${output}; ${write('src/build/plan.js')}`)).leftOut).toEqual([
      { path: 'src/build/plan.js', why: expect.stringMatching(/"build".*git add -f/) },
    ]);
  });
});

test('a file that attributes would convert stays out of every commit that did not edit it', async () => {
  const project = fleet.project({ files: { 'old.txt': 'one\r\n' } });
  writeFiles(project.repo, { '.gitattributes': '*.txt text\n' });
  const blob = project.git('hash-object', '-w', '.gitattributes');
  project.git('update-index', '--add', '--cacheinfo', `100644,${blob},.gitattributes`);
  project.git('update-ref', 'HEAD', project.git('commit-tree', '-p', 'HEAD', '-m', 'Rules', project.git('write-tree')));
  const { edit, changed } = await openWorker(project);
  // git writes it again at each checkout that is of the same second as the one before.
  for (const name of ['a', 'b', 'c', 'd', 'e', 'f'])
    expect(await changed((await edit(`echo >${name}`)).commit)).toEqual([name]);
});
