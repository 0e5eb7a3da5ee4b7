// What waits for a person's yes: a permission before a change lands, and flags before it is merged.
import { appendFileSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { answer, useFleet } from '../../support/project.ts';
import { openTerminal } from '../../support/terminal.ts';

const fleet = useFleet();
const editsCi = (name) => `mkdir -p .github/workflows; echo 'on: push' >.github/workflows/${name}.yml`;

test('a change that needs permission does not look as if it ran, and can be read, denied and allowed', async () => {
  const project = fleet.project({
    config: { protect: ['vault/**'] },
    tasks: [
      { id: 'a', does: 'mkdir -p vault; echo "turn $CALL" >vault/a' },
      {
        id: 'b',
        does: 'mkdir -p vault; if grep -q heron $PROMPT; then rm vault/b; echo b >b.txt; else echo b >vault/b; fi',
      },
    ],
  });
  const { name } = project;
  const { task } = await project.run();
  expect([task.a.needsPermission, task.b.needsPermission]).toEqual([['vault/a'], ['vault/b']]);
  expect((await project.json('status', name)).leases).toEqual([]);
  const shown = await project.do('status', name);
  expect(shown).toMatch(
    new RegExp(`a needs permission:.*vault/a.*fleet diff ${name} a.*fleet allow ${name} a.*fleet deny`, 's'),
  );
  expect(shown).not.toContain('in_progress');
  expect(await project.do('diff', name, 'a')).toContain('+turn 2');
  expect((await project.json('logs', name, 'a')).map(({ step }) => step.split('/').at(-1))).toEqual(
    expect.arrayContaining(['1-edit', '2-edit', 'repair', 'permission']),
  );

  await project.do('allow', name, 'a');
  await project.do('deny', name, 'b', '--note', 'Leave the heron alone.');
  expect((await project.wait()).state).toBe('awaiting_merge');
  expect(project.files()).toEqual(['README.md', 'b.txt', 'fleet.yaml', 'vault/a']);
  expect(await project.do('events', name)).toMatch(/a was given permission.*b was denied permission: Leave the heron/s);
});

test('P11: nothing is merged or pushed until the flags of that very head are accepted', async () => {
  const project = fleet.project({ tasks: [{ id: 'a', does: editsCi('one') }], scripts: { late: editsCi('two') } });
  const { name } = project;
  expect((await project.run()).flags).toMatchObject([{ kind: 'ci', task: 'a', paths: ['.github/workflows/one.yml'] }]);
  for (const command of ['merge', 'pr'])
    expect(await project.refusal(command, name)).toMatch(/a changed CI.*one\.yml.*--accept-flags/s);

  const terminal = await openTerminal(fleet, `for n in 1 2 3; do fleet merge ${name}; echo "try $n: $?"; done`, {
    cwd: project.repo,
  });
  try {
    await terminal.shows(/Accept 1 flag\? \[y\/N\]$/);
    await terminal.type('Enter');
    await terminal.shows(/try 1: 1.*Accept 1 flag\? \[y\/N\]$/s);
    await project.do('task', 'add', name, 'late', '--spec', 'More.', '--mode', 'auto');
    await project.wait();
    await terminal.type('y', 'Enter');
    await terminal.shows(/has changed since.*try 2: 1.*Accept 2 flags\? \[y\/N\]$/s);
    expect(project.git('rev-parse', 'main')).toBe(project.base);
    await terminal.type('y', 'Enter');
    await terminal.shows(/try 3: 0/);
  } finally {
    await terminal.close();
  }
  expect(project.git('log', '-1', '--format=%b', 'main')).toMatch(/Accepted flags:\n- a .*one\.yml\n- late .*two\.yml/);
});

test('an epic with nothing to do closes without a commit, and says why', async () => {
  const project = fleet.project({ tasks: [{ id: 'a', does: 'echo "FLEET-NO-CHANGE: the heron is there."' }] });
  await project.run();
  expect(await project.refusal('pr', project.name)).toContain(`Close it: fleet merge ${project.name}`);
  expect(await project.do('merge', project.name)).toMatch(/changed nothing.*Nothing to do:\n- a: the heron is there/s);
  expect([(await project.epic()).state, project.git('rev-parse', 'main')]).toEqual(['merged', project.base]);
});

test('the framing shows the budget, and the pause at it names the command that goes on', async () => {
  const project = fleet.project({
    scripts: {
      frame: answer({ summary: 'One file.', scope: 'The top.', risks: [], approach: 'Write it.' }),
      decompose: answer({ tasks: [{ id: 'a', spec: 'Make a.', mode: 'auto' }] }),
    },
  });
  const { name } = project;
  expect(await project.do('run', 'Add a file', '--name', name)).toContain('spending up to 100,000,000 tokens, and 20,');
  await project.do('down');
  const folder = readdirSync(join(fleet.root, 'projects')).find((each) => each.startsWith(`${name}-`));
  const entry = { step: 'frame/9/1-frame', usage: { tokens: 140_000_000, usd: null } };
  appendFileSync(join(fleet.root, 'projects', folder, 'spend.jsonl'), `\n${JSON.stringify(entry)}`);
  await project.do('up');
  await project.do('approve', name);
  const { state, reason } = await project.wait();
  expect(state).toBe('paused');
  await project.do(.../fleet (resume .*)/.exec(reason)[1].split(' '));
  expect(await project.wait()).toMatchObject({ state: 'awaiting_merge', budget: 280_000_000 });
  expect(await project.do('status', name)).toContain('Budget: 280,000,000 tokens');
});
