import { existsSync } from 'node:fs';
import { isAbsolute } from 'node:path';
import { driverOf } from '../agents/drivers.ts';
import { requireInstallation } from '../agents/program/installation.ts';
import type { AgentConfig, Config } from '../config/config.ts';
import { policyOf } from '../config/policy-of.ts';
import type { Settings } from '../domain/policy.ts';
import { FleetError } from '../errors.ts';
import { launch } from '../sandbox/bwrap/launch.ts';
import { openSandbox } from '../sandbox/open.ts';
import { ensureTool } from '../tools/ensure.ts';
import type { ProgressListener } from '../tools/source.ts';
import type { Checkout } from '../vcs/checkout.ts';

/** The supervisor would find these problems too, but only after the work has started and the person has left. */
export async function checkPrerequisites(
  { config }: Settings,
  agents: string[],
  progress: ProgressListener,
): Promise<void> {
  // A `command` agent's program may be in the sandbox's image.
  const isOnHost = ({ driver }: AgentConfig): boolean => driver !== 'command' || !config.sandbox.image;
  const needed = new Set(agents);
  for (const name of needed) needed.add(config.agents[name]?.fallback ?? name);
  for (const [name, agent] of Object.entries(config.agents))
    if (needed.has(name) && isOnHost(agent)) await requireProgram(agent);
  await requireSandbox(config, progress);
}

export async function requireSandbox(
  { sandbox: { kind, image, engine } }: Config,
  progress: ProgressListener,
): Promise<void> {
  if (kind === 'none' || ((kind === 'auto' || kind === 'bwrap') && (await bwrapStarts(progress)))) return;
  // Opening the real sandbox is slower than the check above, but its error says what to do.
  await openSandbox(kind, { image, engine, userEnv: process.env, hidden: [] });
}

/** Every epic's branch is `fleet/NAME`. */
export async function requireBranchFolder(checkout: Checkout): Promise<void> {
  if (!(await checkout.branch('fleet'))) return;
  throw new FleetError(
    'git cannot make the branch of an epic, fleet/NAME, beside your branch "fleet".',
    'Rename that: git branch -m fleet NEW-NAME',
  );
}

/** An agent that has neither a role nor a task need not be installed, nor one that only runners run. */
export function agentsOfEpic({ config }: Settings, tasks: { agent?: string }[] = []): string[] {
  const { worker, escalate, architect = worker, reviewers } = policyOf(config);
  if (config.runners) return [...(tasks.length === 0 ? [architect] : []), ...reviewers];
  return [worker, ...escalate, architect, ...reviewers, ...tasks.flatMap(({ agent }) => agent ?? [])];
}

async function requireProgram({ driver, command }: AgentConfig): Promise<void> {
  if (driver !== 'command')
    return void (await requireInstallation(driverOf({ driver, command }), command, process.env));
  // Any other name may be of a file in the workspace, or of one that `setup` installs.
  const [program = ''] = command ?? [];
  if (isAbsolute(program) && !program.startsWith('/fleet/') && !existsSync(program)) {
    throw new FleetError(
      `The agent's program ${program} does not exist.`,
      'Correct its `command` in fleet.yaml, then: fleet doctor',
    );
  }
}

async function bwrapStarts(progress: ProgressListener): Promise<boolean> {
  if (process.platform !== 'linux') return false;
  const bwrap = await ensureTool('bwrap', { progress });
  return launch(bwrap, ['--ro-bind', '/', '/', '--proc', '/proc', '--dev', '/dev'], ['/bin/sh', '-c', ':']).then(
    async ({ exit }) => (await exit) === 0,
    () => false,
  );
}
