import { candidatesFor } from '../../../cli/commands/completions.ts';
import { createProgram } from '../../../cli/program.ts';
import { useFleet, writeFiles } from '../../support/project.ts';
import { openTerminal } from '../../support/terminal.ts';
import { writeLargeEpic } from '../web/large-epic.ts';

const fleet = useFleet();
beforeAll(async () => {
  await writeLargeEpic(fleet.root, 'port', 4);
  writeFiles(fleet.folder, { 'my-plan.yaml': '' });
});

test.each([
  ['appr', ['approve']],
  ['__', []],
  ['task d', ['drop', 'done']],
  ['merge --s', ['--squash']],
  ['task edit --js', ['--json']],
  ['status ', ['port']],
  ['diff --attempt 1 port ', ['t0', 't1', 't2', 't3']],
  ['diff port t1 ', []],
  ['logs unknown ', []],
  ['task edit port t1 --needs t0 t3', ['t3']],
  ['task edit port t1 --clear s', ['scope']],
  ['inject ', ['port/t2', 'port/t3']],
  ['run --name ', []],
  ['run --plan ', [':path']],
  ['completions z', ['zsh']],
])('"%s" goes on with %j', async (line, expected) => {
  const found = await candidatesFor(createProgram(), ['--root', fleet.root, ...line.split(' ')]);
  expect(found.map((candidate) => candidate.split('\t')[0])).toEqual(expected);
});

test.each([
  ['bash --norc', 'eval "$(fleet completions bash)"'],
  ['zsh -f', 'autoload compinit; compinit -u -D; eval "$(fleet completions zsh)"'],
  ['fish --no-config', 'set fish_autosuggestion_enabled 0; fleet completions fish | source'],
])('Tab completes commands, epics, tasks, flags and files in %s', async (shell, setup) => {
  const terminal = await openTerminal(fleet, shell, { env: { HOME: fleet.folder }, columns: 160 });
  try {
    await terminal.type(`${setup}; echo loaded $HOME`, 'Enter');
    await terminal.shows(/^loaded \//m);
    await terminal.type('fleet task edi', 'Tab');
    await terminal.shows(/fleet task edit$/m);
    await terminal.type('Tab');
    await terminal.shows(/edit port$/m);
    await terminal.type('Tab');
    await terminal.shows(/edit port t\d?$/m);
    await terminal.type('3 --spec-f', 'Tab');
    await terminal.shows(/--spec-file$/m);
    await terminal.type('my-', 'Tab');
    expect(await terminal.shows(/my-plan\.yaml/)).toContain('fleet task edit port t3 --spec-file my-plan.yaml');
  } finally {
    await terminal.close();
  }
});
