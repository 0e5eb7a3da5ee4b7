// The checks of `fleet doctor` that need a driver or the sandbox. Each says what it found, or throws why not.
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { IS_PROGRAM } from '../../agents/command/driver.ts';
import { driverOf, type ProgramName } from '../../agents/drivers.ts';
import type { AgentProgram } from '../../agents/program/agent-program.ts';
import { requireInstallation } from '../../agents/program/installation.ts';
import { runHandshake } from '../../agents/program/run-program.ts';
import type { AgentConfig } from '../../config/config.ts';
import type { Settings } from '../../domain/policy.ts';
import { FleetError } from '../../errors.ts';
import type { Root } from '../../root/root.ts';
import { configuredGrants } from '../../sandbox/grants.ts';
import type { Sandbox, SandboxSpec } from '../../sandbox/sandbox.ts';
import { tail } from '../../text/format.ts';
import { withScratchRoot } from '../scratch-worker.ts';

const PROGRAM_MS = 60_000;

export interface SandboxedCheckout {
  root: Root;
  settings: Settings;
  sandbox: Sandbox;
}

/** Whether the agent's program starts in the sandbox. A user's own program is only looked for: any flag might start real work. */
export async function checkProgram(checkout: SandboxedCheckout, agent: AgentConfig): Promise<string> {
  const { driver, command: [name = driver] = [] } = agent;
  if (driver === 'command') {
    const { code } = await runInside(checkout, agent, ['/bin/sh', '-c', IS_PROGRAM, 'sh', name], []);
    if (code === 0) return `${name} is there in the sandbox`;
    throw new FleetError(
      `${name} is missing from the sandbox, or is not executable.`,
      'Correct its `command`, or add its folder to `sandbox.read` in fleet.yaml, then: fleet doctor',
    );
  }
  const known = driverOf({ ...agent, driver });
  const { program, command, paths } = await requireInstallation(known, agent.command, process.env);
  const version = await greet(checkout, known, agent);
  if (version !== undefined) return `${program} ${version}`.trim();
  const { code, output } = await runInside(checkout, agent, [...command, '--version'], paths);
  if (code === 0) return `${program} ${/\d+\.\d+\S*/.exec(output)?.[0] ?? ''}`.trim();
  throw new FleetError(
    `${program} does not start in the sandbox (exit code ${code}).\n${tail(output, 600)}`.trim(),
    `Add what it needs to \`sandbox.read\` in fleet.yaml, or install it again: ${known.installCommand}`,
  );
}

/** Reads the login as a turn would. No model is called, so a key that the provider refuses passes. */
export async function checkLogin(driver: ProgramName, agent: AgentConfig): Promise<string> {
  const program = driverOf({ ...agent, driver });
  const { loginHint } = program;
  const { resolveAccess } = await program.loadLogin();
  const access = await resolveAccess(agent, process.env).catch((error: unknown) => {
    throw error instanceof FleetError ? new FleetError(error.message, error.hint ?? loginHint) : error;
  });
  const source = access.source ?? agent.env.filter((name) => process.env[name]).join(', ');
  if (!source) throw new FleetError(`${driver} has no login for ${agent.model ?? 'its model'}.`, loginHint);
  const hosts = [...access.hosts, ...agent.network];
  return `from ${source}${hosts.length > 0 ? `, for ${hosts.join(', ')}` : ''}`;
}

/** With the agent's grants, the checkout as a read-only workspace, and no network. */
function specFor(settings: Settings, agent: AgentConfig, home: string, programPaths: string[]): SandboxSpec {
  const { read, write, env } = configuredGrants(settings, process.env, agent);
  return {
    ...{ workspace: settings.checkout, writable: false, home, layers: {}, caches: {} },
    ...{ read: [...read, ...programPaths], write, env, network: { hosts: [] } },
  };
}

/** The version that the program gives in its protocol's handshake, if the protocol has one. */
function greet(
  { root, settings, sandbox }: SandboxedCheckout,
  program: AgentProgram,
  agent: AgentConfig,
): Promise<string | undefined> {
  return withScratchRoot(root, async ({ path }) => {
    const spec = { ...specFor(settings, agent, path, []), state: join(path, 'state') };
    mkdirSync(spec.state);
    const end = await runHandshake(program, {
      ...{ agent, userEnv: process.env, state: sandbox.inside(spec).state, records: path },
      launch: ({ command, env, read = [] }) =>
        sandbox.start(command, { ...spec, env: { ...spec.env, ...env }, read: [...spec.read, ...read] }),
    });
    if (end && 'reason' in end) throw new FleetError(end.reason, 'hint' in end ? end.hint : undefined);
    return end?.kind === 'finished' ? end.message : undefined;
  });
}

function runInside(
  { root, settings, sandbox }: SandboxedCheckout,
  agent: AgentConfig,
  command: string[],
  programPaths: string[],
): Promise<{ code: number; output: string }> {
  return withScratchRoot(root, async (scratch) => {
    const program = await sandbox.start(command, specFor(settings, agent, scratch.path, programPaths));
    const timer = setTimeout(() => program.kill(), PROGRAM_MS);
    program.stdin.end();
    const [code, ...output] = await Promise.all([program.exit, text(program.stdout), text(program.stderr)]);
    clearTimeout(timer);
    return { code, output: output.join('') };
  });
}
