import { CommanderError } from 'commander';
import { codeOf } from '../lib/errors.ts';
import { printError } from './output.ts';
import { createProgram } from './program.ts';

/** Runs a command line, and sets the exit code. */
export async function start(args: string[]): Promise<void> {
  // A reader such as `head` may leave before the output ends.
  process.stdout.on('error', (error) => process.exit(codeOf(error) === 'EPIPE' ? 0 : 1));
  try {
    await createProgram().parseAsync(args.length > 0 ? args : ['--help'], { from: 'user' });
  } catch (error) {
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : 2;
    else {
      printError(error);
      process.exitCode = 1;
    }
  }
}
