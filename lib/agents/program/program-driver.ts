// What the drivers of opencode, pi, Claude Code and Codex share.
import { FleetError } from '../../errors.ts';
import { shellWord } from '../../text/shell-quote.ts';
import { printable } from '../../text/format.ts';
import { requireInstallation } from './installation.ts';
import type { Running } from '../../system/process.ts';
import type { Sandboxed } from '../../sandbox/sandbox.ts';
import type { AgentProgram, ProgramEnd, ProgramStart } from './agent-program.ts';
import type { Driver, Program, Turn, TurnEnd } from '../driver.ts';
import { ToolGuard } from './tool-guard.ts';
import { jsonLines } from './json-lines.ts';
import type { Access } from '../logins/access.ts';
import { hasLapsed, renewedAccess } from '../logins/renewal.ts';
import { endFor, isRefusedLogin } from './model-failure.ts';
import { Tail } from './tail.ts';

const REASON_LENGTH = 2000;

export function driverFor(program: AgentProgram): Driver {
  return {
    resumes: true,
    guarded: program.guarded,
    run: (turn) =>
      run(program, turn).catch((error: unknown) => {
        if (!(error instanceof FleetError)) throw error;
        return { kind: 'broken', reason: error.message, hint: error.hint ?? program.loginHint };
      }),
  };
}

async function run(program: AgentProgram, turn: Turn): Promise<TurnEnd> {
  const guard = new ToolGuard(turn.records, turn.interrupted && turn.agent.guard !== false);
  const installation = await requireInstallation(program.name, turn.agent.command, turn.userEnv);
  const command = [installation.program, ...(turn.agent.command?.slice(1) ?? [])];
  const access = await renewedAccess(program, command, turn);
  const startedAt = Date.now();
  let running: Sandboxed | undefined;

  const attend = async (prompt: string, session?: string): Promise<Exclude<ProgramEnd, { kind: 'forgotten' }>> => {
    const start = program.start({ ...turn, session, prompt: prompt + guard.briefing() }, access);
    running = await turn.launch(launchOf(command, installation.paths, start, access));
    const ending = await converse(program.name, running, start, turn, guard);
    if (ending.kind !== 'forgotten') return ending;
    if (!session) return { kind: 'fault', reason: `${program.name} lost its session.` };
    turn.report({ type: 'log', text: `The session ${session} is gone, so this turn starts a new one.\n` });
    running.kill();
    await running.exit;
    return attend((await turn.wholePrompt?.()) ?? prompt);
  };
  const ending = await attend(turn.prompt, turn.session);
  if (ending.kind !== 'unanswered') return ending;

  turn.report({ type: 'log', text: `The model call failed: ${ending.message}\n` });
  if (isRefusedLogin(ending)) {
    const current = await program.access(turn.agent, turn.userEnv, turn.checkout);
    const reason = `The key from ${access.source} ran out during the turn: ${ending.message}`;
    if (hasLapsed(access, current, startedAt)) return { kind: 'fault', reason };
  }
  const end = endFor(ending, { source: access.source, hint: program.loginHint });
  // No wait helps where it is the sandbox that stands between the program and its provider.
  const { reached = [], refused = [] } = running?.traffic() ?? {};
  const isShutOut = ending.status === undefined && refused.length > 0 && reached.length === 0;
  return end.kind === 'fault' && isShutOut ? { kind: 'fault', reason: end.reason } : end;
}

/** The files travel in variables and are written from inside, so the host never opens a path that an agent controls. */
function launchOf(command: string[], installed: string[], start: ProgramStart, access: Access): Program {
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
    read: [...installed, ...(access.read ?? []), ...(start.read ?? [])],
    secrets: access.secrets,
  };
}

/** Feeds the program's events to its reader until the outcome is known, or the program is gone. */
async function converse(
  name: string,
  running: Running,
  start: ProgramStart,
  turn: Turn,
  guard: ToolGuard,
): Promise<ProgramEnd> {
  let ending: ProgramEnd | undefined;
  let expected: ProgramEnd | undefined;
  let spoke = false;
  const complaints = new Tail(REASON_LENGTH);
  const complain = (text: string): void => {
    complaints.add(text);
    if (!ending) turn.report({ type: 'log', text });
  };
  const read = start.talk({
    guard,
    send: (message) => void running.stdin.write(`${JSON.stringify(message)}\n`),
    input: (text) => void running.stdin.end(text),
    log: (text) => void (text.trim() && turn.report({ type: 'log', text: `${text.trimEnd()}\n` })),
    expect: (end) => void (expected = end),
    end: (end) => void (ending ??= end),
  });

  const stderr = (async () => {
    for await (const line of jsonLines(running.stderr)) {
      if ('junk' in line) complain(`${line.junk}\n`);
      else if (!start.logsJson) complain(`${JSON.stringify(line.json)}\n`);
      else if (!ending) read(line.json);
    }
  })();
  // A log that cannot be written fails the other stream's reports too.
  stderr.catch(() => undefined);
  for await (const line of jsonLines(running.stdout)) {
    if ('junk' in line) complain(`${line.junk}\n`);
    else {
      spoke = true;
      turn.report({ type: 'alive' });
      read(line.json);
    }
    if (ending) return ending;
  }

  const [code] = await Promise.all([running.exit, stderr]);
  if (expected && code <= 128) return expected;
  const output = printable(complaints.text).trim();
  if (turn.session && start.forgot?.test(output)) return { kind: 'forgotten' };
  const reason = `${name} exited with code ${code} before the turn was over.\n${output}`.trim();
  if (spoke || code > 128) return { kind: 'fault', reason };
  return { kind: 'broken', reason, hint: "Check the agent's `command` and `args` in fleet.yaml, then: fleet doctor" };
}
