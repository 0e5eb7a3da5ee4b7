// A fleet on a Temporal server of its own, with runners. Everything here dies with the test process.
import { once } from 'node:events';
import { mkdirSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { SEARCH_ATTRIBUTES } from '../../../lib/domain/ids.ts';
import { builtFile } from '../../../lib/system/package.ts';
import { start } from '../../../lib/system/process.ts';
import { run } from '../../../lib/system/run.ts';
import { Root } from '../../../lib/root/root.ts';
import { ensureTool } from '../../../lib/tools/ensure.ts';
import { eventually, Fleet } from '../../support/project.ts';

export async function freePort() {
  const probe = createServer();
  await once(probe.listen(0, '127.0.0.1'), 'listening');
  const { port } = probe.address();
  await once(probe.close(), 'close');
  return port;
}

/** A program in the background, with all that it has printed. */
export function background(command, env) {
  const running = start(command, { env, cwd: '/' });
  const program = {
    ...running,
    output: '',
    ended: false,
    async says(text) {
      await eventually(`"${text}"`, () => program.output.includes(text) || program.ended);
      if (!program.output.includes(text)) throw new Error(`it ended without saying "${text}":\n${program.output}`);
    },
  };
  for (const stream of [running.stdout, running.stderr]) stream.on('data', (text) => (program.output += text));
  void Promise.all([running.exit, once(running.stderr, 'end')]).then(() => (program.ended = true));
  return program;
}

export class Cluster extends Fleet {
  /** The words that run a command on the supervisor's machine. */
  home = [];
  exchange = join(this.folder, 'exchange.git');
  remote = this.exchange;
  programs = [];

  /** Starts the server, which clients reach at `ip`. Only in a namespace of its own is that more than loopback. */
  async open(ip = '127.0.0.1', port = undefined) {
    const tools = await Promise.all(['temporal', 'jj', 'bwrap'].map((tool) => ensureTool(tool)));
    for (const name of Object.keys(this.env)) if (/_proxy$/i.test(name)) delete this.env[name];
    this.env.PATH = [...tools.map(dirname), this.env.PATH].join(':');
    mkdirSync(this.root);
    await run('git', ['init', '--quiet', '--bare', this.exchange]);
    // Another test can take a free port before the server does.
    for (let tries = 1; !(await this.startServer(ip, port ?? (await freePort()))); tries++)
      if (tries === 3) throw new Error(`the server did not start:\n${this.server.output}`);
  }

  async startServer(ip, port) {
    this.port = port;
    this.env.TEMPORAL_ADDRESS = `${ip}:${port}`;
    const flags = [
      ...[
        '--ip',
        this.home.length > 0 ? '0.0.0.0' : ip,
        '--port',
        String(this.port),
        '--headless',
        '--log-level',
        'error',
      ],
      ...SEARCH_ATTRIBUTES.flatMap((name) => ['--search-attribute', `${name}=Keyword`]),
      ...['--dynamic-config-value', 'history.transferProcessorMaxPollRPS=1000'],
      ...['--dynamic-config-value', 'frontend.enableServerVersionCheck=false'],
    ];
    this.server = this.launch([...this.home, 'temporal', 'server', 'start-dev', ...flags], { HOME: this.folder });
    const isUp = () => new RegExp(`Server: +\\S+:${port}`).test(this.server.output);
    await eventually('the server to start', () => isUp() || this.server.ended);
    return isUp();
  }

  launch(command, env = {}) {
    const program = background(command, { ...this.env, ...env });
    this.programs.push(program);
    return program;
  }

  exec(args, options = {}) {
    const [program, ...words] = [...this.home, process.execPath, builtFile('cli/main.js'), ...args];
    const defaults = { cwd: this.folder, env: this.env, extendEnv: false, reject: false, all: true, stdin: 'ignore' };
    return execa(program, words, { ...defaults, ...options });
  }

  /** A project whose attempts go to runners. */
  remoteProject({ config, ...options }) {
    const runners = { remote: this.remote, ...config?.runners };
    return this.project({ ...options, config: { ...config, runners } });
  }

  /** Starts `fleet worker` as a person would, with the secret that `project` prints, and waits until it is ready. */
  async runner(project, name, { slots = 1, on = [], root = join(this.folder, name), env = {} } = {}) {
    this.secret ??= await project.do('worker', 'invite');
    const command = [process.execPath, builtFile('cli/main.js'), 'worker', '--name', name, '--slots', String(slots)];
    const runner = this.launch([...on, ...command], { FLEET_JOIN: this.secret, FLEET_ROOT: root, ...env });
    await runner.says('The runner is ready');
    return runner;
  }

  /** Runs Temporal's own command line against this server. */
  async temporal(...args) {
    const [program, ...words] = [...this.home, 'temporal', ...args];
    return (await run(program, words, { env: { ...this.env, HOME: this.folder } })).stdout;
  }

  /** Whether a worker has begun an activity of this type for a workflow of the root. */
  async isRunning(workflow, activity) {
    const id = `${workflow}@${new Root(this.root).identity.id}`;
    const { pendingActivities = [] } = JSON.parse(await this.temporal('workflow', 'describe', '-w', id, '-o', 'json'));
    return pendingActivities.some(
      ({ activityType, lastHeartbeatTime }) => activityType.name === activity && lastHeartbeatTime,
    );
  }

  async remove() {
    await this.exec(['down']);
    for (const program of this.programs) program.kill();
    await Promise.all(this.programs.map(({ exit }) => exit));
    await super.remove();
  }
}

/** The runners that a task has been on, in order, by its logs. */
export async function runnersOf(project, task) {
  return [...(await project.do('logs', project.name, task)).matchAll(/It runs on (\S+)\./g)].map(([, name]) => name);
}
