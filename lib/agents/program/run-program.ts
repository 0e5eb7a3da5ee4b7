// Runs one turn of any agent program: logs it in, starts it in the sandbox, and feeds its events to its protocol.
import { basename } from 'node:path';
import { FleetError } from '../../errors.ts';
import type { Sandboxed } from '../../sandbox/sandbox.ts';
import { builtFile } from '../../system/package.ts';
import type { Running } from '../../system/process.ts';
import { printable } from '../../text/format.ts';
import { shellWord } from '../../text/shell-quote.ts';
import type { ProgramLaunch, Turn, TurnEnd } from '../driver.ts';
import type { Access } from '../logins/access.ts';
import { hasExpired, renewedAccess } from '../logins/renewal.ts';
import type { AgentProgram, ProgramEnd, ProgramStart, ProgramTurn } from './agent-program.ts';
import { type Installation, requireInstallation } from './installation.ts';
import { jsonLines } from './json-lines.ts';
import { turnEndFor, isRefusedLogin } from './model-failure.ts';
import { Tail } from './tail.ts';
import { ToolGuard } from './tool-guard.ts';

const REASON_LENGTH = 2000;
const EXIT_MS = 5000;
/** The folder that the code in a driver's own `inside` folder may import from. */
const SHARED_INSIDE = builtFile('lib/agents/program/inside');
const NO_ACCESS: Access = { modelArgs: [], env: {}, hosts: [], secrets: [] };

export function runProgram(program: AgentProgram, turn: Turn): Promise<TurnEnd> {
  return run(program, turn).catch((error: unknown) => {
    if (!(error instanceof FleetError)) throw error;
    return { kind: 'broken', reason: error.message, hint: error.hint ?? program.loginHint };
  });
}

async function run(program: AgentProgram, turn: Turn): Promise<TurnEnd> {
  const protocol = await program.loadProtocol();
  const { resolveAccess } = await program.loadLogin();
  const guard = new ToolGuard(turn.records, turn.interrupted && turn.agent.guard !== false, protocol.UNGUARDED_TOOLS);
  const installation = await requireInstallation(program, turn.agent.command, turn.userEnv);
  const readAccess = (): Promise<Access> => resolveAccess(turn.agent, turn.userEnv, turn.checkout);
  const { ping } = protocol;
  const access = await (ping ? renewedAccess(readAccess, ping, installation.command, turn) : readAccess());
  const name = basename(installation.program);
  const startedAt = Date.now();
  let running: Sandboxed | undefined;

  const runSession = async (
    prompt: string,
    session?: string,
  ): Promise<Exclude<ProgramEnd, { kind: 'session_lost' }>> => {
    const start = protocol.start({ ...turn, session, prompt: prompt + guard.promptNote() }, access);
    running = await turn.launch(launchOf(installation, start, access));
    const ending = await pumpEvents(name, running, start, turn, guard);
    if (ending.kind !== 'session_lost') return ending;
    if (!session) return { kind: 'fault', reason: `${name} lost its session.` };
    turn.report({ type: 'log', text: `The session ${session} is gone, so this turn starts a new one.\n` });
    running.kill();
    await running.exit;
    return runSession(await turn.wholePrompt());
  };
  const ending = await runSession(turn.prompt, turn.session);
  if (ending.kind !== 'model_failed') return ending;

  turn.report({ type: 'log', text: `The model call failed: ${ending.message}\n` });
  if (isRefusedLogin(ending)) {
    const reason = `The key from ${access.source} ran out during the turn: ${ending.message}`;
    if (hasExpired(access, await readAccess(), startedAt)) return { kind: 'fault', reason };
  }
  const end = turnEndFor(ending, { source: access.source, hint: program.loginHint });
  // If the sandbox blocked every connection to the provider, this is no outage, and waiting would not help.
  const { reached = [], refused = [] } = running?.traffic() ?? {};
  const isBlocked = ending.status === undefined && refused.length > 0 && reached.length === 0;
  return end.kind === 'fault' && isBlocked ? { kind: 'fault', reason: end.reason } : end;
}

/** Starts the program as a turn would, and ends once it has answered. Returns nothing if its protocol has no handshake. */
export async function runHandshake(
  program: AgentProgram,
  turn: ProgramTurn & Pick<Turn, 'userEnv' | 'records'>,
): Promise<ProgramEnd | undefined> {
  const start = (await program.loadProtocol()).handshake?.(turn);
  if (!start) return undefined;
  const installation = await requireInstallation(program, turn.agent.command, turn.userEnv);
  const running = await turn.launch(launchOf(installation, start, NO_ACCESS));
  try {
    const guard = new ToolGuard(turn.records, false);
    return await pumpEvents(basename(installation.program), running, start, { report: () => undefined }, guard);
  } finally {
    running.kill();
    await running.exit;
  }
}

/** The files travel in variables and are written from inside, so the host never opens a path that an agent controls. */
function launchOf({ command, paths }: Installation, start: ProgramStart, access: Access): ProgramLaunch {
  const files = Object.entries({ ...access.files, ...start.files }).map(([path, text], index) => {
    const variable = `FLEET_FILE_${index}`;
    const write = `mkdir -p "\${f%/*}"; printf %s "$${variable}" >"$f"; unset ${variable}`;
    return { variable, text, script: `f="$HOME/${path}"; ${write}` };
  });
  const program = `program() { ${command.map(shellWord).join(' ')} "$@"; }`;
  const script = ['set -e', program, ...files.map((file) => file.script), start.prelude ?? '', 'exec "$@"'].join('\n');
  return {
    command: ['/bin/sh', '-c', script, 'sh', ...command, ...start.args],
    env: { ...access.env, ...start.env, ...Object.fromEntries(files.map(({ variable, text }) => [variable, text])) },
    hosts: access.hosts,
    read: [...paths, ...(access.read ?? []), ...(start.insideFolder ? [start.insideFolder, SHARED_INSIDE] : [])],
    secrets: access.secrets,
  };
}

/** Feeds the program's events to its handler until the outcome is known, or the program is gone. */
async function pumpEvents(
  name: string,
  running: Running,
  start: ProgramStart,
  turn: Pick<Turn, 'report' | 'session'>,
  guard: ToolGuard,
): Promise<ProgramEnd> {
  let ending: ProgramEnd | undefined;
  let expected: ProgramEnd | undefined;
  let hasEvents = false;
  const errorOutput = new Tail(REASON_LENGTH);
  const logError = (text: string): void => {
    errorOutput.add(text);
    if (!ending) turn.report({ type: 'log', text });
  };
  const handle = start.connect({
    guard,
    send: (message) => void running.stdin.write(`${JSON.stringify(message)}\n`),
    write: (text) => void running.stdin.write(text),
    log: (text) => void (text.trim() && turn.report({ type: 'log', text: `${text.trimEnd()}\n` })),
    expect: (end) => void (expected = end),
    end(end) {
      ending ??= end;
      // A program that waits for its next request writes nothing that would wake the loop below.
      if (!start.savesOnExit) return running.kill();
      running.stdin.end();
      setTimeout(() => running.kill(), EXIT_MS).unref();
    },
  });

  const stderr = (async () => {
    for await (const line of jsonLines(running.stderr)) {
      if ('junk' in line) logError(`${line.junk}\n`);
      else if (!start.logsJson) logError(`${JSON.stringify(line.json)}\n`);
      else if (!ending) await handle(line.json);
    }
  })();
  // If the log cannot be written, the loop over stdout throws the same error.
  stderr.catch(() => undefined);
  for await (const line of jsonLines(running.stdout)) {
    if ('junk' in line) logError(`${line.junk}\n`);
    else if (!ending) {
      hasEvents = true;
      turn.report({ type: 'alive' });
      await handle(line.json);
    }
    if (ending && !start.savesOnExit) return ending;
  }

  const [code] = await Promise.all([running.exit, stderr]);
  if (ending) return ending;
  if (expected && code <= 128) return expected;
  const output = printable(errorOutput.text).trim();
  if (turn.session && start.sessionLostOutput?.test(output)) return { kind: 'session_lost' };
  const reason = `${name} exited with code ${code} before the turn was over.\n${output}`.trim();
  if (hasEvents || code > 128) return { kind: 'fault', reason };
  return { kind: 'broken', reason, hint: "Check the agent's `command` and `args` in fleet.yaml, then: fleet doctor" };
}
