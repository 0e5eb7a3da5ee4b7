// Starting and stopping a root's supervisor from a command.
import { createReadStream, statSync } from 'node:fs';
import type { Socket } from 'node:net';
import { text } from 'node:stream/consumers';
import { pathToFileURL } from 'node:url';
import { FleetError, messageOf } from '../../lib/errors.ts';
import { takeSupervisorLock } from '../../lib/journal/supervisor-lock.ts';
import type { Root } from '../../lib/root/root.ts';
import {
  externalEndpoint,
  liveSupervisor,
  readMode,
  readSupervisorInfo,
  type SupervisorFlags,
  type SupervisorInfo,
  type TemporalEndpoint,
  writeMode,
} from '../../lib/root/supervisor-info.ts';
import { BUILD_ID } from '../../lib/system/build-id.ts';
import { requireDiskSpace } from '../../lib/system/disk.ts';
import { readJson } from '../../lib/system/json-file.ts';
import { builtFile } from '../../lib/system/package.ts';
import { poll } from '../../lib/system/poll.ts';
import { daemon, signal } from '../../lib/system/process.ts';
import { tail } from '../../lib/text/format.ts';
import { ensureTools, requireGit, type Tool } from '../../lib/tools/ensure.ts';
import type { ProgressListener } from '../../lib/tools/source.ts';
import { connectToSupervisor } from './control-socket.ts';
import { fence } from './fence.ts';

export interface Attached {
  supervisor: SupervisorInfo & { temporal: TemporalEndpoint };
  /** While this is open, the supervisor does not exit for being idle. */
  socket: Socket;
}

export interface SupervisorOptions {
  flags?: Partial<SupervisorFlags>;
  progress?: ProgressListener;
  /** The command had a supervisor and lost it. One of another build is then the newer, and is left alone. */
  again?: boolean;
}

/** Why a supervisor could not start, for the command that launched it. */
export interface StartFailure {
  at: number;
  message: string;
  hint?: string;
}

export const failureFile = (root: Root): string => root.file('start-failure.json');
const logFile = (root: Root): string => root.file('supervisor.log');

const START_MS = 120_000;
const ANSWER_MS = 12_000;
const STOP_MS = 5000;
const MAX_LAUNCHES = 5;
const V8_FLAGS = [
  // By default V8 collects a small heap all the time, and lets a large one grow to four times what is in use.
  ...['--min-semi-space-size=16', '--initial-old-space-size=80', '--heap-growing-percent=30'],
  // Its background threads compete with the gates, and inlining is most of what its compiler costs.
  ...['--single-threaded-gc', '--no-turbo-inlining'],
  // Node 20 optimizes code that runs too seldom to repay it. Later versions refuse this flag.
  ...(process.versions.node.startsWith('20.') ? ['--interrupt-budget=1000000'] : []),
];

/** Returns once a supervisor is ready. Any number of commands may launch one at once: only the one that gets the lease runs. */
export async function ensureSupervisor(root: Root, options: SupervisorOptions = {}): Promise<Attached> {
  void root.identity;
  if (readMode(root) === 'down') await writeMode(root, undefined);
  const attached = await attachOrLaunch(root, options);
  if (attached.supervisor.build === BUILD_ID) return attached;
  attached.socket.destroy();
  if (options.again) throw new FleetError('Another version of Fleet has taken over.', 'Run the command again.');
  return replaceSupervisor(root, options);
}

/** Another build's supervisor would misread this one's commands. It is stopped only if all its work can be taken over. */
async function replaceSupervisor(root: Root, options: SupervisorOptions): Promise<Attached> {
  const lock = await poll(() => takeSupervisorLock(root.file('upgrade.lock')), START_MS);
  if (!lock) throw cannotStart(root, 'Another command has been replacing it for two minutes.');
  const mode = readMode(root);
  try {
    const old = await attachOrLaunch(root, options);
    if (old.supervisor.build === BUILD_ID) return old;
    old.socket.destroy();
    const { cap, idleExitMs, temporal } = old.supervisor;
    await (await import('./takeover/plan.ts')).checkUpgrade(root, temporal);
    options.progress?.('The supervisor is from another version of Fleet. Replacing it, and taking over its work.');
    // Commands that follow an epic would otherwise start the old one again.
    await writeMode(root, 'down');
    await stopSupervisor(root);
    const attached = await attachOrLaunch(root, { ...options, flags: { cap, idleExitMs, ...options.flags } });
    if (attached.supervisor.build === BUILD_ID) return attached;
    throw new FleetError('Another version of Fleet keeps starting its own supervisor.', 'End its commands: fleet down');
  } finally {
    await writeMode(root, mode);
    lock.release();
  }
}

async function attachOrLaunch(root: Root, options: SupervisorOptions): Promise<Attached> {
  const since = Date.now();
  let launches = 0;
  let launched: Promise<unknown> | undefined;
  let [logStart, ending] = [0, ''];

  const attached = await poll(async () => {
    const supervisor = await liveSupervisor(root);
    if (supervisor) return attach(root, supervisor);
    if (launched) return undefined;
    const failure = readJson<StartFailure>(failureFile(root));
    if (failure && failure.at >= since) throw new FleetError(failure.message, failure.hint);
    if (++launches > MAX_LAUNCHES)
      throw cannotStart(root, `It ended with ${ending}.\n${await readLog(root, logStart)}`);
    await ensurePrograms(root, options.progress);
    const command: [string, ...string[]] = [
      process.execPath,
      ...V8_FLAGS,
      `--import=${pathToFileURL(builtFile('workers/temporal/workflow-thread.js')).href}`,
      builtFile('workers/supervisor/main.js'),
      root.path,
      JSON.stringify(options.flags ?? {}),
    ];
    logStart = statSync(logFile(root), { throwIfNoEntry: false })?.size ?? 0;
    launched = daemon(command, { cwd: root.path, log: logFile(root) })
      .then(
        (how) => (ending = how),
        (error: unknown) => (ending = messageOf(error)),
      )
      .finally(() => (launched = undefined));
    return undefined;
  }, START_MS);
  if (!attached)
    throw cannotStart(root, `It was not ready after two minutes.\n${launches ? await readLog(root, logStart) : ''}`);
  return attached;
}

/** The supervisor would install them too, but with nobody to see its progress. */
async function ensurePrograms(root: Root, progress?: ProgressListener): Promise<void> {
  const isEmbedded = !externalEndpoint();
  const tools: Tool[] = isEmbedded ? ['temporal', 'jj'] : ['jj'];
  await Promise.all([requireGit(), ensureTools(tools, { progress })]);
  if (isEmbedded) await (await import('../temporal/embedded-server.ts')).chooseTemporal(root, progress);
}

/** Returns once the supervisor and all that it started are gone. Interrupted work goes on after the next start. */
export async function stopSupervisor(root: Root): Promise<boolean> {
  const supervisor = await liveSupervisor(root);
  const isGone = async (): Promise<boolean> => (await liveSupervisor(root))?.birth !== supervisor?.birth;
  if (supervisor) {
    signal(supervisor.pid, 'SIGTERM');
    if (!(await poll(isGone, STOP_MS))) signal(supervisor.pid, 'SIGKILL');
    await poll(isGone);
  }
  const last = supervisor ?? readSupervisorInfo(root);
  if (last) await fence(last.pid);
  return supervisor !== undefined;
}

/** Undefined while it is starting or leaving. Throws if it hangs. */
export async function attach(root: Root, supervisor: SupervisorInfo): Promise<Attached | undefined> {
  const { ready, temporal, pid } = supervisor;
  if (!ready || !temporal) return undefined;
  const asked = Date.now();
  const socket = await connectToSupervisor(root, ANSWER_MS);
  if (socket) return { supervisor: { ...supervisor, temporal }, socket };
  if (Date.now() - asked < ANSWER_MS) return undefined;
  throw new FleetError(
    `The supervisor, process ${pid}, is alive but does not answer. It keeps its work for as long as it lives.`,
    `If it is suspended, wake it: kill -CONT ${pid}. Or stop it, which loses nothing: fleet down`,
  );
}

function cannotStart(root: Root, cause: string): FleetError {
  requireDiskSpace(root.path);
  return new FleetError(`The supervisor did not start. ${cause}`.trim(), `See more: tail ${logFile(root)}`);
}

/** The end of what a supervisor wrote, without stack frames. One that crashes has no other way to say why. */
async function readLog(root: Root, start: number): Promise<string> {
  const written = await text(createReadStream(logFile(root), { start })).catch(() => '');
  return tail(written.replace(/^\s+at .*\n|^\s*\n/gm, ''), 1500);
}
