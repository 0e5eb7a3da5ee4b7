// Runs each program in a container of the project's own image, which holds the project's toolchains.
import { randomUUID } from 'node:crypto';
import { text } from 'node:stream/consumers';
import { FleetError } from '../../errors.ts';
import { start } from '../../system/process.ts';
import { findCertificates } from '../certificates.ts';
import { INSIDE } from '../folders.ts';
import { isFolder } from '../mounts.ts';
import { type Gateway, hasNetwork, openGateway } from '../network/gateway.ts';
import type { SandboxSpec, Sandbox, SandboxOptions, Sandboxed } from '../sandbox.ts';
import { baseEnvironment } from '../toolchains.ts';
import { exportLine, holdsNul, WITH_VARIABLES } from '../variables-line.ts';
import { mergeVariables, pickLike } from '../variables.ts';
import { type Engine, findEngine } from './engine.ts';
import { serveInit, INIT_USER, initCommand } from './init.ts';
import { linkedPaths, mountOptions } from './mounts.ts';

const ISOLATION = [
  ...['--network', 'none', '--read-only', '--cap-drop', 'ALL', '--security-opt', 'no-new-privileges'],
  // SELinux would refuse the mounts unless the user's files were relabelled.
  ...['--security-opt', 'label=disable'],
  // The log would be a copy of all that goes over the network.
  ...['--log-driver', 'none', '--no-healthcheck'],
];

const KILLED = 137;

export async function open(options: SandboxOptions): Promise<Sandbox> {
  const { userEnv, hidden } = options;
  const engine = await findEngine(options);
  const certificates = findCertificates(userEnv);
  const system = {
    ...{ PATH: '/usr/local/bin:/usr/bin:/bin', LANG: 'C.UTF-8' },
    ...engine.imageEnv,
    ...pickLike(userEnv, /^TZ$/),
  };

  async function startIn(command: string[], spec: SandboxSpec): Promise<Sandboxed> {
    if (!isFolder(spec.workspace)) throw didNotStart(engine, `${spec.workspace} is not a folder`);
    const online = hasNetwork(spec.network);
    const mounts = await mountOptions(engine, spec, online ? certificates.paths : [], hidden);
    const env = { ...baseEnvironment({ env: system }, INSIDE), ...(online && certificates.env), ...spec.env };
    if (holdsNul(env)) throw didNotStart(engine, 'a variable holds a NUL byte');

    const gateway = online ? await openGateway(spec.network, userEnv) : undefined;
    const container = await createContainer(engine, mounts, gateway);
    // A program finds its libraries from where it really is, and here its symlink has become a file.
    const real = linkedPaths(spec.read.filter((path) => !isFolder(path)));
    const exec = [engine.program, 'exec', '--interactive', '--user', engine.user, '--workdir', INSIDE.workspace];
    const words = command.map((word) => real.get(word) ?? word);
    const running = start([...exec, container.name, ...WITH_VARIABLES, ...words], { cwd: '/', env: engine.env });
    running.stdin.write(exportLine(mergeVariables(env, gateway?.env)));

    let killed = false;
    const exit = running.exit.then(async (code) => {
      const result = killed ? KILLED : code;
      await container.end();
      return result;
    });
    const kill = (): void => {
      killed = true;
      void container.end().then(() => running.kill());
    };
    return { ...running, exit, kill, traffic: () => gateway?.traffic() ?? { reached: [], refused: [] } };
  }

  return { inside: () => INSIDE, start: startIn };
}

interface Container {
  name: string;
  /** Resolves once nothing is left of it. */
  end(): Promise<unknown>;
}

async function createContainer(engine: Engine, mounts: string[], gateway: Gateway | undefined): Promise<Container> {
  const name = `fleet-${randomUUID()}`;
  const run = [engine.program, 'run', '--interactive', '--rm', '--name', name, '--label', 'fleet', ...ISOLATION];
  const entry = ['--user', INIT_USER, '--workdir', '/', '--entrypoint', '/bin/sh', engine.image];
  const init = start([...run, ...mounts, ...entry, ...initCommand(gateway)], { cwd: '/', env: engine.env });
  const errorOutput = text(init.stderr);
  const exited = init.exit.finally(() => {
    gateway?.close();
    gateway?.unlink();
  });
  if (await Promise.race([serveInit(init, gateway).then(() => false), exited.then(() => true)]))
    throw didNotStart(engine, (await errorOutput).trim() || `${engine.name} ended with code ${await exited}`);
  return {
    name,
    end() {
      init.stdin.destroy();
      return exited;
    },
  };
}

const didNotStart = ({ name }: Engine, cause: string): FleetError =>
  new FleetError(
    `The sandbox did not start: ${cause}`,
    `Check sandbox.image in fleet.yaml, and the engine: ${name} info`,
  );
