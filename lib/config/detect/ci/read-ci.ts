import { FleetError } from '../../../errors.ts';
import { type CommandReading, readCommand } from '../checks/read-command.ts';
import type { ProjectFiles } from '../project-files.ts';
import type { CiJob } from './ci-job.ts';
import { githubJobs, WORKFLOW_FILES } from './github.ts';
import { GITLAB_FILE, gitlabJobs } from './gitlab.ts';
import { type CiCommand, stepCommands } from './step-commands.ts';
import { expandTox } from './tox.ts';

export interface ReadCiCommand extends CiCommand {
  reading: CommandReading;
  /** The file of CI that has it. */
  source: string;
  /** Whether the job goes on to fail if files have changed. */
  isBeforeDiff: boolean;
}

const SERVICES = [
  { files: WORKFLOW_FILES, jobsIn: githubJobs },
  { files: GITLAB_FILE, jobsIn: gitlabJobs },
];
const FAILS_ON_CHANGES = /\bgit (?:--no-pager )?(?:diff\S* .*--(?:exit-code|quiet)|status .*(?:--porcelain|-s))/;

export const textOfCommand = ({ input, written }: CiCommand): string =>
  [input, written.join(' ')].filter(Boolean).join(' | ');

/** The commands of the CI jobs that check something, each once and with none that publishes. */
export async function readCi(files: ProjectFiles): Promise<{ commands: ReadCiCommand[]; unreadable: string[] }> {
  const unreadable: string[] = [];
  const jobs = SERVICES.flatMap(({ files: glob, jobsIn }) =>
    files.find(glob).flatMap((path) => {
      try {
        return jobsIn(files, path);
      } catch (error) {
        if (!(error instanceof FleetError)) throw error;
        unreadable.push(error.message);
        return [];
      }
    }),
  );
  const commands = new Map<string, ReadCiCommand>();
  for (const job of jobs) {
    const read = await readJob(files, job, commands);
    if (!read.some(({ reading }) => reading.gate ?? reading.started.some(({ effect }) => 'check' in effect))) continue;
    for (const command of read)
      if (!commands.has(keyOf(command)) || command.isBeforeDiff) commands.set(keyOf(command), command);
  }
  return { commands: [...commands.values()].filter(({ reading }) => !reading.releases), unreadable };
}

/** Jobs for several versions of a language differ only in their variables, or in a setting such as `-Dsource=17`. */
const keyOf = (command: CiCommand): string =>
  `${command.folder}\n${textOfCommand(command).replace(/(?<=(?:source|target|release|version)=)[\d.]+/g, '')}`;

async function readJob(
  files: ProjectFiles,
  { source, steps }: CiJob,
  known: Map<string, ReadCiCommand>,
): Promise<ReadCiCommand[]> {
  const commands = steps
    .flatMap(stepCommands)
    .flatMap((command) => (files.has(command.folder) ? expandTox(files, command) : command));
  const diff = commands.findLastIndex((command) => FAILS_ON_CHANGES.test(textOfCommand(command)));
  const read: ReadCiCommand[] = [];
  for (const [at, command] of commands.entries()) {
    const reading =
      known.get(keyOf(command))?.reading ??
      (await readCommand(files.asTree(), textOfCommand(command), command.words, command.folder));
    read.push({ ...command, reading, source, isBeforeDiff: at < diff });
  }
  return read;
}
