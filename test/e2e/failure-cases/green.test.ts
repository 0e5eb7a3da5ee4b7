// Ways to a green gate that the commit has not earned.
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { useFleet, writeFiles } from '../../support/project.ts';

const fleet = useFleet();

test('a gate that is missing, killed or hangs is red, and so is an agent that changes nothing', async () => {
  const project = fleet.project({
    config: { limits: { attempts: 1, gate_timeout: '3s' }, waves: { concurrency: 4 } },
    gates: { test: 'case $(echo *.txt) in missing*) no-such-tool ;; killed*) kill -9 $$ ;; hangs*) sleep 999 ;; esac' },
    tasks: [{ id: 'missing' }, { id: 'killed' }, { id: 'hangs' }, { id: 'idle', does: 'echo All done.' }],
  });
  const { task } = await project.run();
  expect(task.missing.reason).toMatch(/not found.*no-such-tool/s);
  expect(task.killed.reason).toContain('killed by signal 9');
  expect(task.hangs.reason).toContain('gate_timeout');
  expect(task.idle.reason).toContain('changed no file');
  expect(project.landed()).toEqual([]);
});

test.each([
  ['jj', {}],
  ['git', { '.gitattributes': '* text=auto\n' }],
])('where %s writes the files, gates see the commit and nothing else', async (_, files) => {
  const disguise = (file, text) => `cp -p ${file} /tmp/old; echo ${text} >${file}; touch -r /tmp/old ${file}`;
  const project = fleet.project({
    config: { limits: { attempts: 1 }, waves: { concurrency: 1 } },
    files: { ...files, '.gitignore': 'ignored\n', answer: 'no\n', 'x/same': 'x\n', 'y/same': 'y\n' },
    // The gate leaves a disguised edit of its own, for whoever gets its workspace next.
    gates: { test: `test ! -e ignored && grep -q project README.md && { ${disguise('README.md', 'A tampered')}; }` },
    tasks: [
      { id: 'folders', does: 'touch -r x/same y/same; mv x z; mv y x; mv z y' },
      { id: 'mtime', does: `${disguise('answer', 'ok')}; echo >mtime.txt; mkdir ignored; git init -q ignored` },
      { id: 'odd', does: `echo >odd.txt; echo >"$(printf 'caf\\351')"; truncate -s 51M huge` },
    ],
  });
  const { task } = await project.run();
  expect(['answer', 'x/same', 'y/same', 'README.md'].map((path) => project.read(path))).toEqual([
    'ok',
    'y',
    'x',
    'A project.',
  ]);
  expect(task.odd.reason).toMatch(/caf\ufffd: its name is not UTF-8.*huge: a new file may have 50 MiB/s);
});

test('the host follows no link and runs no hook or setting that an agent left', async () => {
  const project = fleet.project({ files: { 'conf/keep': '', '.gitignore': '.env\n' } });
  const [outside, ran] = [join(project.folder, 'outside'), join(project.folder, 'ran')];
  writeFiles(project.folder, { 'outside/.env': 'theirs\n', 'repo/conf/.env': 'MODE=test\n' });
  project.reconfigure({ sandbox: { ...project.config.sandbox, copy: ['conf/.env'] } });
  const does = `rm -r conf; ln -s ${outside} conf
    for key in core.fsmonitor filter.own.clean filter.own.smudge diff.own.textconv; do git config $key 'touch ${ran}'; done
    mkdir .git/hooks; printf '#!/bin/sh\\ntouch ${ran}' >.git/hooks/reference-transaction; chmod +x .git/hooks/*
    echo '* filter=own diff=own' >.gitattributes`;
  writeFiles(project.kit, { edit: does });
  writeFiles(project.folder, { 'plan.yaml': `name: ${project.name}\ntasks: [{ id: a, mode: auto, spec: Go. }]` });

  expect((await project.run()).state).toBe('awaiting_merge');
  expect(await project.do('diff', project.name)).toContain('new file mode 120000');
  expect([existsSync(ran), readFileSync(join(outside, '.env'), 'utf8')]).toEqual([false, 'theirs\n']);
});

test('an edited gate waits for permission, and tests that are switched off land with a flag', async () => {
  const project = fleet.project({
    config: { limits: { repairs: 0 }, waves: { concurrency: 4 } },
    files: { 'check.sh': 'true\n', 'test/a.test.js': "test('a', () => {});\n", 'test/b.test.js': "test('b', f);\n" },
    gates: { test: 'sh check.sh' },
    tasks: [
      { id: 'gate', does: 'echo "exit 0" >check.sh' },
      { id: 'skip', does: "sed -i 's/^test/test.skip/' test/a.test.js" },
      { id: 'delete', does: 'rm test/b.test.js' },
      { id: 'extend', needs: ['skip'], does: `echo "test('c', f);" >>test/a.test.js` },
    ],
  });
  const { task, flags } = await project.run();
  expect(task.gate.reason).toContain('check.sh: the test gate runs it');
  expect(flags.map(({ kind, task }) => `${task} ${kind}`)).toEqual(['skip tests_removed', 'delete tests_removed']);

  await project.do('task', 'edit', project.name, 'gate', '--may-touch', 'check.sh');
  await project.wait();
  expect([project.landed().sort(), project.calls('gate')]).toEqual([['delete', 'extend', 'gate', 'skip'], 1]);
});

test('P10: an agent cannot read a stash, or a file that was once staged', async () => {
  const project = fleet.project({
    tasks: [{ id: 'a', does: 'git cat-file --batch-all-objects --batch >$NOTES/objects; touch a' }],
  });
  writeFiles(project.repo, { 'private.txt': 'A stashed thought.' });
  project.git('stash', '--include-untracked');
  await project.run();
  const objects = readFileSync(join(project.notes, 'objects'), 'utf8');
  expect([objects.includes('A project.'), objects.includes('A stashed thought.')]).toEqual([true, false]);
});
