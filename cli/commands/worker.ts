import { readFileSync } from 'node:fs';
import { hostname } from 'node:os';
import { resolve } from 'node:path';
import { readSettings } from '../../lib/client/input-files.ts';
import { TASK_ID } from '../../lib/config/names.ts';
import { codeOf, FleetError } from '../../lib/errors.ts';
import { defaultRootPath } from '../../lib/root/root.ts';
import { externalEndpoint } from '../../lib/root/supervisor-info.ts';
import { ensureTools, requireGit } from '../../lib/tools/ensure.ts';
import { joinSecret, readJoinSecret } from '../../workers/runner/join.ts';
import type { CliContext } from '../context.ts';
import { inform } from '../output.ts';

interface WorkerOptions {
  joinFile?: string;
  slots: number;
  name?: string;
  remote?: string;
}

export async function worker(context: CliContext, options: WorkerOptions): Promise<never> {
  const invitation = readJoinSecret(takeSecret(options.joinFile));
  const name = options.name ?? hostname();
  if (!TASK_ID.test(name))
    throw new FleetError("A runner's name has up to 64 letters, digits, dots and dashes.", 'Give one with --name.');
  const endpoint = externalEndpoint();
  if (!endpoint) {
    throw new FleetError(
      'A runner needs the Temporal server that its supervisor uses, and TEMPORAL_ADDRESS is not set.',
      'export TEMPORAL_ADDRESS=HOST:7233',
    );
  }
  const root = context.rootPath || process.env.FLEET_ROOT || defaultRootPath(invitation.id);

  await Promise.all([requireGit(), ensureTools(['jj'], { progress: inform })]);
  const { serve } = await import('../../workers/runner/runner.ts');
  const remote = options.remote ?? invitation.remote;
  // A folder of its own, because a runner empties it, and the root may be a supervisor's too.
  await serve({ ...invitation, remote, name, endpoint, slots: options.slots, folder: resolve(root, 'runner') });
  process.exit(0);
}

export async function invite(context: CliContext): Promise<void> {
  const { runners } = (await readSettings()).config;
  if (!runners) {
    throw new FleetError(
      'fleet.yaml has no git remote for runners.',
      'Add one that this machine and the runners can push to: runners: { remote: git@HOST:fleet-exchange.git }',
    );
  }
  const secret = joinSecret({ ...context.root.identity, remote: runners.remote });
  inform('Whoever has this secret and can reach your Temporal server controls this fleet. Keep it like a password.');
  context.report({ secret }, () => secret);
}

/** It is never an argument, which every user of the machine could read, and no program that starts later inherits it. */
function takeSecret(file: string | undefined): string {
  const given = process.env.FLEET_JOIN;
  delete process.env.FLEET_JOIN;
  try {
    const secret = file === undefined ? given : readFileSync(file, 'utf8');
    if (secret) return secret;
  } catch (error) {
    throw new FleetError(`The join secret in ${file} cannot be read (${codeOf(error)}).`);
  }
  throw new FleetError(
    'A runner needs its join secret, in FLEET_JOIN or in a file that --join-file names.',
    "Print it in the project's checkout on the supervisor's machine: fleet worker invite",
  );
}
