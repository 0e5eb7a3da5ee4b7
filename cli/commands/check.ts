import type { Command } from 'commander';
import { type CheckRequest, commandCheck } from '../../lib/client/check-commands.ts';
import { currentEpic } from '../../lib/client/epic-commands.ts';
import { readProse } from '../../lib/client/input-files.ts';
import { FleetError } from '../../lib/errors.ts';
import type { CliContext } from '../context.ts';
import { reportEpic } from './epic.ts';

interface CheckOptions {
  about?: string;
  run?: string;
  hidden?: boolean;
  file?: string[];
}

/** Runs add, edit and drop. The command's name gives the type of its request. */
export async function change(
  context: CliContext,
  epic: string,
  id: string,
  { file, ...fields }: CheckOptions,
  command: Command,
): Promise<void> {
  const type = `check_${command.name()}` as CheckRequest['type'];
  if (type === 'check_edit' && !file && Object.keys(fields).length === 0)
    throw new FleetError('No field to change was given.', 'See the fields: fleet check edit --help');
  const files = file && { files: Object.fromEntries(await Promise.all(file.map(readFileOption))) };
  await commandCheck(context, epic, { type, id, ...fields, ...files });
  reportEpic(context, await currentEpic(context, epic));
}

/** `PATH=SOURCE`, or one name for both. */
async function readFileOption(option: string): Promise<[path: string, text: string]> {
  const [path = '', source = path] = option.split(/=(.*)/s);
  return [path, await readProse(source, 'file')];
}
