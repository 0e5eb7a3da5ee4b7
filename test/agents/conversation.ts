// One conversation of a real agent program, in the real sandbox, with a scripted model.
import { dirname } from 'node:path';
import type { TurnEvent } from '../../lib/agents/driver.ts';
import { driverOf } from '../../lib/agents/drivers.ts';
import type { AgentConfig } from '../../lib/config/config.ts';
import { openSandbox } from '../../lib/sandbox/open.ts';
import type { SandboxSpec, Sandbox, Sandboxed } from '../../lib/sandbox/sandbox.ts';
import { sandboxSpec, type Files, folder } from '../sandbox/world.ts';
import { type ModelServer, type Script, startModelServer } from '../support/model-server.ts';
import { type InstallName, realAgent } from '../support/real-agents.ts';

export const PATH = `${dirname(process.execPath)}:/usr/bin:/bin`;

const options = { userEnv: { PATH, HOME: folder() }, hidden: [] };
export const bwrap = await openSandbox('bwrap', options);
export const noSandbox = await openSandbox('none', options);
const cleanups: (() => unknown)[] = [];
afterEach(async () => {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
});

export async function serve(script: Script): Promise<ModelServer> {
  const server = await startModelServer(script);
  cleanups.push(() => server.close());
  return server;
}

interface TurnOptions extends Partial<SandboxSpec> {
  sandbox?: Sandbox;
  interrupted?: boolean;
  /** By default, the session of the last turn. */
  resume?: string;
  shown?: string[];
}

/** Sets up a program in a home, as `realAgent` does. */
type SetUp = (server: ModelServer, home: string) => ReturnType<typeof realAgent>;

export async function conversation(install: InstallName | SetUp, script: Script, files: Files = {}) {
  const server = await serve(script);
  const real = typeof install === 'string' ? realAgent(install, server, folder()) : install(server, folder());
  const agent: AgentConfig = { ...real.agent, args: [], env: [], network: [] };
  const userEnv: Record<string, string> = { PATH, ...real.env };
  const [workspace, state, records] = [folder(files), folder(), folder()];
  let session: string | undefined;

  function start(prompt: string, options: TurnOptions = {}) {
    const { sandbox = bwrap, interrupted = false, resume = session, shown = [], ...parts } = options;
    const spec = sandboxSpec({ workspace, state, ...parts });
    const programs: Sandboxed[] = [];
    const events: TurnEvent[] = [];
    const kill = () => Promise.all(programs.map((program) => (program.kill(), program.exit)));
    cleanups.push(kill);
    const turn = {
      events,
      programs,
      kill,
      secrets: [] as string[],
      hosts: [] as string[],
      steer: undefined as ((message: { id: string; text: string }) => void) | undefined,
      usage: () => events.flatMap((event) => (event.type === 'step' ? [event.usage] : [])),
      sessions: () => [...new Set(events.flatMap((event) => (event.type === 'session' ? [event.id] : [])))],
      delivered: () => events.flatMap((event) => (event.type === 'delivered' ? [event.message] : [])),
      log: () => events.map((event) => (event.type === 'log' ? event.text : '')).join(''),
    };
    const end = driverOf(agent).run({
      agent,
      prompt,
      wholePrompt: async () => `The whole prompt. ${prompt}`,
      userEnv,
      workspace: sandbox.inside(spec).workspace,
      state: sandbox.inside(spec).state,
      records,
      session: resume,
      interrupted,
      async launch({ command, env = {}, read = [], hosts = [], secrets = [] }) {
        Object.assign(turn, { hosts, secrets });
        const granted = { env: { ...spec.env, ...env }, network: { hosts: [...spec.network.hosts, ...hosts] } };
        programs.push(await sandbox.start(command, { ...spec, ...granted, read: [...read, ...shown] }));
        return programs.at(-1)!;
      },
      report(event) {
        events.push(event);
        if (event.type === 'session') session = event.id;
      },
      onMessage: (steer) => (turn.steer = steer),
    });
    return Object.assign(turn, { end: end.finally(kill) });
  }

  async function run(...args: Parameters<typeof start>) {
    const turn = start(...args);
    const end = await turn.end;
    return { ...turn, end };
  }

  return { server, agent, userEnv, workspace, state, records, start, run };
}
