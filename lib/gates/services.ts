// A service runs inside the sandbox of the gate, check or agent that it serves. So it shares that sandbox's loopback and
// its limits, and ends with it, also after a crash.
import { once } from 'node:events';
import { createServer } from 'node:net';
import type { Config } from '../config/config.ts';
import { fixedPortProblems, PORT } from '../config/service-schema.ts';
import { FleetError } from '../errors.ts';
import { listenOn } from '../sandbox/network/listen.ts';
import type { Environment } from '../system/process.ts';
import { shellWord } from '../text/shell-quote.ts';

const READY_SECONDS = 120;

/** As for a command that cannot be run, so that it is never taken for a check's own answer. */
const NO_SERVICE = 126;

// The home outlasts a gate, so what an earlier service left there goes first, even if it has locked its folders.
// A service that exits with 0 has put itself in the background, as `pg_ctl start` does.
// `ready` is tried in the background, so that one that hangs runs out of time too.
const PRELUDE = `fleet_services=$HOME/.fleet-services
chmod -R u+rwx "$fleet_services" 2>/dev/null
rm -rf "$fleet_services" || exit ${NO_SERVICE}
fleet_start() (
  at=$fleet_services/$1 deadline=$(($(date +%s) + $4))
  export FLEET_SERVICE_DIR="$at/data"
  mkdir -p "$FLEET_SERVICE_DIR" || exit
  exec </dev/null >"$at/log" 2>&1
  { /bin/sh -ec "$2" || echo "ended with exit code $?" >"$at/failed"; } &
  { until /bin/sh -ec "$3" >"$at/ready.log" 2>&1; do sleep 0.05; done; : >"$at/ready"; } &
  until [ -e "$at/ready" ]; do
    [ "$(date +%s)" -le $deadline ] || echo "was not ready after $4 s" >"$at/failed"
    if [ -s "$at/failed" ]; then kill $!; cat "$at/ready.log"; exit 1; fi
    sleep 0.05
  done
)
fleet_check() (
  at=$fleet_services/$1
  [ -s "$at/failed" ] || exit 0
  { tail -n 30 "$at/log" | sed "s/^/$1: /"; echo; echo "The service $1 $(cat "$at/failed")."; } >&2
  exit 1
)`;

export interface ServedCommand {
  command: string[];
  env: Environment;
}

/**
 * A command that starts the config's services in order, each once the one before is ready, and then runs `command`.
 * @param user A gate has no result if a service failed, before it or under it. An agent runs anyway, since it may be the
 * one to repair what keeps the service from starting.
 */
export async function withServices(config: Config, command: string[], user: 'gate' | 'agent'): Promise<ServedCommand> {
  const [problem] = fixedPortProblems(config);
  if (problem) throw new FleetError(problem.cause, 'Change it in fleet.yaml.');
  // The service, and not the timeout of the gate, is to be named as the cause.
  const seconds = Math.min(READY_SECONDS, Math.ceil(config.limits.gate_timeout / 2000));
  const orFail = user === 'gate' ? ` || exit ${NO_SERVICE}` : '';
  const [starts, checks, env]: [string[], string[], Environment] = [[], [], {}];
  for (const [name, service] of Object.entries(config.services ?? {})) {
    const port = String(await freePort());
    const filled = (text: string): string => text.replace(PORT, port);
    const start = ['fleet_start', name, filled(service.run), filled(service.ready), String(seconds)].map(shellWord);
    starts.push(`${start.join(' ')} || { fleet_check ${name}; false; }${orFail}`);
    checks.push(`fleet_check ${name}${orFail}`);
    for (const [variable, value] of Object.entries(service.env)) env[variable] = filled(value);
  }
  if (starts.length === 0) return { command, env };
  const rest = user === 'gate' ? ['"$@"', 'fleet_code=$?', ...checks, 'exit $fleet_code'] : ['exec "$@"'];
  return { command: ['/bin/sh', '-c', [PRELUDE, ...starts, ...rest].join('\n'), 'fleet', ...command], env };
}

/** What went wrong with a service, if that is why a gate ended as it did. */
export function serviceFailure(code: number, output: string): string | undefined {
  return code === NO_SERVICE ? /^The (service \S+ (?:ended|was not ready) .*)\.$/m.exec(output)?.[1] : undefined;
}

const RECENT_PORTS = 500;
const recentPorts: number[] = [];

/** A port stays free until its service listens, so the system could give it out again meanwhile. */
async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOn(server, '127.0.0.1');
  await once(server.close(), 'close');
  if (recentPorts.includes(port)) return freePort();
  if (recentPorts.push(port) > RECENT_PORTS) recentPorts.shift();
  return port;
}
