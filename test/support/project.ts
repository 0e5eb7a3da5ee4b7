// Drives the built `fleet` command as a user would. The projects of one test file share a root and its supervisor.
import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import YAML from 'yaml';
import { builtFile, packageFile } from '../../lib/system/package.ts';
import { poll } from '../../lib/system/poll.ts';
import { removeTree } from '../../lib/system/remove-tree.ts';
import { ensureTool } from '../../lib/tools/ensure.ts';

const stringify = (value) => YAML.stringify(value, { lineWidth: 0 });

/** Waits for a condition. The limit only keeps a broken test from hanging. */
export async function eventually(what, check) {
  const deadline = Date.now() + 120_000;
  return poll(async () => {
    if (Date.now() > deadline) throw new Error(`gave up waiting for ${what}`);
    // A check that starts a process must leave the processor to what it waits for.
    const started = Date.now();
    return (await check()) || sleep(Math.min(2 * (Date.now() - started), 1000));
  });
}

export function writeFiles(folder, files) {
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
}

/** A script that answers with this JSON. */
export const answer = (value) => `cat <<'END'\n${JSON.stringify(value)}\nEND\n`;

/** Call it at the top of a test file. */
export function useFleet(env = {}) {
  const fleet = new Fleet(env);
  afterAll(() => fleet.remove());
  return fleet;
}

/** The variables that make one root's embedded server the external server of another. */
export const externalServerEnv = ({ address, certificateFile }) => ({
  TEMPORAL_ADDRESS: address,
  TEMPORAL_TLS_SERVER_NAME: 'localhost',
  TEMPORAL_TLS_SERVER_CA_CERT_PATH: certificateFile,
  TEMPORAL_TLS_CLIENT_CERT_PATH: certificateFile,
  TEMPORAL_TLS_CLIENT_KEY_PATH: certificateFile,
});

export class Fleet {
  folder = mkdtempSync(join(tmpdir(), 'fleet-test-'));
  root = join(this.folder, 'root');
  env;
  projects = 0;

  /** Commands get nothing of the developer's environment but what finds the tools and the package registry. */
  constructor(env = {}) {
    const kept =
      /^(PATH|HOME|XDG_CACHE_HOME|(HTTPS?|NO)_PROXY|NODE_EXTRA_CA_CERTS|SSL_CERT_FILE|npm_config_(registry|userconfig)|MAMBA_.*|CONDA.*)$/i;
    const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => kept.test(name)));
    this.env = { ...inherited, GIT_CONFIG_GLOBAL: '/dev/null', FLEET_ROOT: this.root, ...env };
  }

  project(options = {}) {
    return new Project(this, `e${++this.projects}`, options);
  }

  /** The running command. Awaited, it has `exitCode`, `stdout`, `stderr` and `all`. */
  exec(args, options = {}) {
    const defaults = { cwd: this.folder, env: this.env, extendEnv: false, reject: false, all: true, stdin: 'ignore' };
    return execa(process.execPath, [builtFile('cli/main.js'), ...args], { ...defaults, ...options });
  }

  async status() {
    return JSON.parse((await this.exec(['status', '--json'])).stdout);
  }

  /** Asks the root's server with Temporal's own command line, as an operator would. */
  async temporal(...args) {
    const env = { TEMPORAL_CONFIG_FILE: (await this.status()).temporal.configFile };
    const { stdout } = await execa(await ensureTool('temporal'), [...args, '--output', 'jsonl'], {
      env,
      extendEnv: false,
    });
    return stdout
      .split('\n')
      .filter((line) => line.startsWith('{'))
      .map((line) => JSON.parse(line));
  }

  /** SIGKILLs the supervisor, and its server with it, and returns once it is gone. */
  async crash() {
    const [{ pid }] = (await this.status()).supervisors;
    process.kill(pid, 'SIGKILL');
    await eventually('the supervisor to die', async () => (await this.status()).supervisors[0]?.pid !== pid);
  }

  async remove() {
    await this.exec(['down']);
    if (!process.env.KEEP_TEST_FOLDERS) await removeTree(this.folder);
  }
}

/**
 * A repository with a fleet.yaml, and a plan for one epic.
 * - `tasks`: plan entries. `does` is the agent's script; by default it writes ID.txt.
 * - `scripts`: by step (`frame`), by step and agent (`signoff-r1`), or by task. See agent.sh.
 * - `agents`: more scripted agents, as names with their model families.
 * - `gates`, `config`: laid over the defaults, key by key. Gates can use `$NOTES`.
 */
export class Project {
  constructor(
    fleet,
    name,
    { tasks = [], scripts = {}, files = {}, gates = {}, agents = {}, config = {}, branch = 'main' },
  ) {
    const folder = join(fleet.folder, name);
    const [repo, kit, notes] = ['repo', 'kit', 'notes'].map((part) => join(folder, part));
    Object.assign(this, { fleet, name, folder, repo, kit, notes, plan: join(folder, 'plan.yaml') });
    this.branch = `fleet/${name}`;

    const own = tasks.filter(({ does }) => does).map(({ id, does }) => [id, does]);
    writeFiles(kit, { edit: 'echo "$FLEET_TASK" >"$FLEET_TASK.txt"', ...scripts, ...Object.fromEntries(own) });
    copyFileSync(packageFile('test/support/agent.sh'), join(kit, 'agent.sh'));
    mkdirSync(notes);
    const planned = tasks.map(({ does, ...task }) => ({ mode: 'auto', spec: `Make ${task.id}.`, ...task }));
    writeFileSync(this.plan, stringify({ name, goal: 'Try the fleet.', tasks: planned }));

    const scripted = ([agent, family]) => [
      agent,
      { driver: 'command', command: ['sh', join(kit, 'agent.sh'), kit, notes, agent], family },
    ];
    const counted = ([gate, script]) => [gate, `NOTES=${notes}; echo ${gate} >>$NOTES/gates; ${script}`];
    this.config = {
      gates: Object.fromEntries(Object.entries({ test: 'true', ...gates }).map(counted)),
      agents: Object.fromEntries(Object.entries({ worker: 'zero', ...agents }).map(scripted)),
      review: { families: 0 },
      ...config,
      sandbox: { read: [kit], write: [notes], ...config.sandbox },
    };
    writeFiles(repo, { 'README.md': 'A project.\n', 'fleet.yaml': stringify(this.config) });
    this.git('init', '--quiet', `--initial-branch=${branch}`);
    this.git('config', 'user.name', 'Tester');
    this.git('config', 'user.email', 'tester@example.invalid');
    this.base = this.commit(files, 'Start');
  }

  git(...args) {
    return execFileSync('git', args, {
      cwd: this.repo,
      env: this.fleet.env,
      encoding: 'utf8',
      maxBuffer: 1 << 28,
      stdio: 'pipe',
    }).trimEnd();
  }

  /** Commits as the user, on whatever is checked out. */
  commit(files, message = 'Work by hand') {
    writeFiles(this.repo, files);
    this.git('add', '--all');
    this.git('commit', '--quiet', '--message', message);
    return this.git('rev-parse', 'HEAD');
  }

  /** Changes fleet.yaml in the working tree, for `resume --reload`. */
  reconfigure(config) {
    writeFiles(this.repo, { 'fleet.yaml': stringify(Object.assign(this.config, config)) });
  }

  exec(...args) {
    return this.fleet.exec(args, { cwd: this.repo });
  }

  /** Runs a command that must succeed, and returns its stdout. */
  async do(...args) {
    const { exitCode, stdout, all } = await this.exec(...args);
    if (exitCode !== 0) throw new Error(`fleet ${args.join(' ')} exited with ${exitCode}:\n${all}`);
    return stdout;
  }

  /** Runs a command that must be refused, and returns its stderr. */
  async refusal(...args) {
    const { exitCode, stderr, all } = await this.exec(...args);
    if (exitCode !== 1) throw new Error(`fleet ${args.join(' ')} exited with ${exitCode}, not 1:\n${all}`);
    return stderr;
  }

  async json(...args) {
    return JSON.parse(await this.do(...args, '--json'));
  }

  /** `run`, `start`, `wait` and `epic` return the epic as `status` has it, with its tasks also by id, as `task`. */
  run(...flags) {
    return this.json('run', '--plan', this.plan, ...flags).then(withTasksById);
  }

  start(...flags) {
    return this.run('--detach', ...flags);
  }

  wait() {
    return this.json('wait', this.name).then(withTasksById);
  }

  async epic() {
    return withTasksById((await this.json('status', this.name)).epics[0]);
  }

  async events(type) {
    const lines = (await this.do('events', this.name, '--json')).split('\n').filter(Boolean);
    return lines.map((line) => JSON.parse(line)).filter((event) => !type || event.type === type);
  }

  /** The tasks on the epic branch, oldest first, by git's account. */
  landed() {
    if (!this.git('branch', '--list', this.branch)) return [];
    const format = '--format=%(trailers:key=Fleet-Task,valueonly)';
    return this.git('log', '--reverse', format, `${this.base}..${this.branch}`).split('\n').filter(Boolean);
  }

  read(path, revision = this.branch) {
    return this.git('show', `${revision}:${path}`);
  }

  files(revision = this.branch) {
    return this.git('ls-tree', '-r', '-z', '--name-only', revision).split('\0').filter(Boolean);
  }

  /** How often an agent was started for a task or a step. */
  calls(subject) {
    return readdirSync(this.notes).filter((name) => name.startsWith(`${subject}#`)).length;
  }

  /** Waits until that call has its whole prompt, or a later one has begun. */
  called(subject, times = 1) {
    const hasBegun = () => existsSync(join(this.notes, `${subject}#${times}`, 'prompt')) || this.calls(subject) > times;
    return eventually(`call ${times} for ${subject}`, hasBegun);
  }

  prompt(subject, call = 1) {
    return readFileSync(join(this.notes, `${subject}#${call}`, 'prompt'), 'utf8');
  }

  /** The gates that have run, in order. */
  gatesRun() {
    const file = join(this.notes, 'gates');
    return existsSync(file) ? readFileSync(file, 'utf8').split('\n').filter(Boolean) : [];
  }

  /** Lets a script go on from `await NAME`. */
  signal(name) {
    writeFileSync(join(this.notes, `${name}.signal`), '');
  }

  /** Waits until a script or gate has made this file in $NOTES. */
  noted(name) {
    return eventually(`the note ${name}`, () => existsSync(join(this.notes, name)));
  }
}

const withTasksById = (epic) => ({ ...epic, task: Object.fromEntries(epic.tasks.map((task) => [task.id, task])) });
