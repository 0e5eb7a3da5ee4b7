import { finished } from 'node:stream/promises';
import ms from 'ms';
import type { Step } from '../domain/job.ts';
import type { Root } from '../root/root.ts';
import { type GrantContext, grantsOf, refusedHostsNote } from '../sandbox/grants.ts';
import type { Network, Sandbox, SandboxSpec } from '../sandbox/sandbox.ts';
import { AwakeTimer } from '../system/awake-timer.ts';
import { requireDiskSpace } from '../system/disk.ts';
import { LogFile } from '../system/log-file.ts';
import type { Environment } from '../system/process.ts';
import { serviceFailure, withServices } from './services.ts';

/** What it takes to run a command as part of a step. */
export interface CommandContext extends GrantContext {
  worker: { root: Root };
  step: Step;
  sandbox: Sandbox;
  /** Fires only when the job is stopped. A lost heartbeat or a retried activity does not fire it. */
  signal: AbortSignal;
}

export interface ShellCommand {
  /** Its key in fleet.yaml. */
  name: string;
  script: string;
  mounts: Pick<SandboxSpec, 'workspace' | 'home' | 'layers' | 'caches'>;
  env?: Environment;
  network?: Network;
  secrets?: string[];
}

export interface ShellResult {
  /** Undefined if it exited with 0. */
  failure?: string;
  /** Whether it chose its exit code itself, and was not missing, killed, out of time or without a service. */
  answered: boolean;
  /** The hosts that it connected to. */
  reached: string[];
  /** How long it took, if it exited with 0. */
  ms?: number;
}

/** Linux refuses a longer variable. */
const VARIABLE_CHARS = 30_000;

/** What a gate is told about the change that it judges. */
export function gateEnvironment(changed: string[]): Environment {
  const listed = changed.join('\n');
  return { FLEET_CHANGED_FILES: listed.length > VARIABLE_CHARS ? '.' : listed };
}

/** Runs one of the config's commands in the sandbox, under the gate timeout, into the step's log. An install gets no services. */
export async function runShell(
  context: CommandContext,
  { name, script, mounts, env, network, secrets = [] }: ShellCommand,
): Promise<ShellResult> {
  const { signal, config, worker } = context;
  const { hosts, secrets: granted, ...grants } = grantsOf(context);
  signal.throwIfAborted();
  // In a script of several lines, one that fails must not be hidden by a later one that passes.
  const shell = ['/bin/sh', script.includes('\n') ? '-ec' : '-c', `exec 2>&1; ${script}`];
  const served = network?.installs ? { command: shell, env: {} } : await withServices(config, shell, 'gate');
  const program = await context.sandbox.start(served.command, {
    ...mounts,
    ...grants,
    writable: true,
    env: { CI: 'true', ...grants.env, ...served.env, ...env },
    network: { ...network, hosts: [...hosts, ...(network?.hosts ?? [])] },
  });

  const log = new LogFile(worker.root.stepFile(context.step, 'log'));
  log.hide([...granted, ...secrets]);
  const started = Date.now();
  let timedOut = false;
  const kill = (): void => program.kill();
  const timer = new AwakeTimer(config.limits.gate_timeout, () => {
    timedOut = true;
    kill();
  });
  signal.addEventListener('abort', kill);
  if (signal.aborted) kill();
  try {
    program.stdin.end();
    const streams = [program.stdout, program.stderr].map((stream) =>
      stream.setEncoding('utf8').on('data', (text: string) => log.write(text)),
    );
    const [code] = await Promise.all([program.exit, ...streams.map((stream) => finished(stream))]);
    signal.throwIfAborted();
    const { reached, refused } = program.traffic();
    if (code === 0) return { answered: true, reached, ms: Date.now() - started };

    requireDiskSpace(worker.root.path);
    const ending = log.ending();
    const how = timedOut
      ? `ran for longer than limits.gate_timeout (${ms(config.limits.gate_timeout)})`
      : describeExit(code, ending);
    const failure = [`${name} ${how}`, ending, refusedHostsNote(refused)].filter(Boolean).join('\n');
    return { failure, answered: code < 126, reached };
  } finally {
    timer.stop();
    signal.removeEventListener('abort', kill);
    log.close();
  }
}

function describeExit(code: number, output: string): string {
  const service = serviceFailure(code, output);
  if (service) return `failed: the ${service}`;
  if (code === 127) return 'failed: a command was not found';
  return code > 128 && code < 160 ? `was killed by signal ${code - 128}` : `failed with exit code ${code}`;
}
