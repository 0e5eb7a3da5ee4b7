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

// A service that exits with 0 has put itself in the background, as `pg_ctl start` does.
const FUNCTIONS = `fleet_start() (
  at=$HOME/.fleet-services/$1
  rm -rf "$at" && mkdir -p "$at/data" || exit
  (FLEET_SERVICE_DIR=$at/data /bin/sh -ec "$2" || echo $? >"$at/exit") </dev/null >"$at/log" 2>&1 &
)
fleet_await() (
  at=$HOME/.fleet-services/$1 until=$(($(date +%s) + ${READY_SECONDS}))
  until FLEET_SERVICE_DIR=$at/data /bin/sh -ec "$2" </dev/null >"$at/ready" 2>&1; do
    if [ -s "$at/exit" ]; then why="ended with exit code $(cat "$at/exit")"
    elif [ "$(date +%s)" -ge $until ]; then why='was not ready after ${READY_SECONDS} s'
    else sleep 0.05; continue
    fi
    { tail -qn 30 "$at/log" "$at/ready"; echo "The service $1 $why."; } >&2
    exit ${NO_SERVICE}
  done
)`;

export interface ServedCommand {
  command: string[];
  env: Environment;
}

/**
 * A command that starts the config's services, waits until they are ready, and then becomes `command`.
 * @param isRequired False for an agent, which may be the one to repair what keeps a service from starting.
 */
export async function withServices(config: Config, command: string[], isRequired: boolean): Promise<ServedCommand> {
  const [problem] = fixedPortProblems(config);
  if (problem) throw new FleetError(problem.cause, 'Change it in fleet.yaml.');
  const [starts, waits, env]: [string[], string[], Environment] = [[], [], {}];
  for (const [name, service] of Object.entries(config.services ?? {})) {
    const port = String(await freePort());
    const filled = (text: string): string => text.replace(PORT, port);
    starts.push(`fleet_start ${name} ${shellWord(filled(service.run))}`);
    waits.push(`fleet_await ${name} ${shellWord(filled(service.ready))}${isRequired ? ' || exit' : ''}`);
    for (const [variable, value] of Object.entries(service.env)) env[variable] = filled(value);
  }
  const script = [FUNCTIONS, ...starts, ...waits, 'exec "$@"'].join('\n');
  return { command: starts.length > 0 ? ['/bin/sh', '-c', script, 'fleet', ...command] : command, env };
}

async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listenOn(server, '127.0.0.1');
  await once(server.close(), 'close');
  return port;
}
