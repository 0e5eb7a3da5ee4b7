// docs/cli.md is made from the program itself. To write it anew: UPDATE_DOCS=1 npm run jest -- reference
import { readFileSync, writeFileSync } from 'node:fs';
import { createProgram } from '../../cli/program.ts';
import { packageFile } from '../../lib/system/package.ts';

const INTRO = `# Command line

Every command takes \`--root DIR\`, and every one that reports takes \`--json\`. Results go to stdout; progress and errors go
to stderr. The exit code is 0 for success, 1 for a refusal or a failure, and 2 for a usage error.`;

const visibleIn = (command) =>
  command
    .createHelp()
    .visibleCommands(command)
    .filter((each) => each.name() !== 'help');

function sectionsOf(command, path) {
  const name = `${path} ${command.name()}`;
  const below = visibleIn(command).flatMap((each) => sectionsOf(each, name));
  if (below.length > 0 && command.options.length === 0) return below;
  const help = command.createHelp();
  const usage = [name, command.usage().replace(/\[options\] ?/, '')].join(' ').trim();
  const options = command.options
    .filter(({ hidden }) => !hidden)
    .map((option) => `- \`${option.flags}\`: ${help.optionDescription(option)}`);
  const description = command.description().replace(/^./, (first) => first.toUpperCase());
  return [`### \`${usage}\``, `${description}.`, options.join('\n'), ...below].filter(Boolean);
}

test('docs/cli.md describes every command and flag', () => {
  const commands = visibleIn(createProgram());
  const groups = [...new Set(commands.map((command) => command.helpGroup()))].flatMap((group) => [
    `## ${group.replace(/:$/, '')}`,
    ...commands.filter((command) => command.helpGroup() === group).flatMap((command) => sectionsOf(command, 'fleet')),
  ]);
  const page = `${[INTRO, ...groups].join('\n\n')}\n`;
  if (process.env.UPDATE_DOCS) writeFileSync(packageFile('docs/cli.md'), page);
  expect(readFileSync(packageFile('docs/cli.md'), 'utf8')).toBe(page);
});
