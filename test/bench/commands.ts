// What every command, MCP call and page request costs, on small and large inputs. It counts processor time, with that of
// the programs that they start, so a busy machine changes the figures little. The supervisor's own is not counted.
import { spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { builtFile } from '../../lib/system/package.ts';
import { cpuSeconds } from '../support/processes.ts';
import { addLargeLog, SAMPLE, withCopies, writePlan } from './large-inputs.ts';
import { seconds, withProject } from './timing.ts';

/** Linux counts in hundredths of a second, so quick work is repeated until it has taken this long, or this often. */
const [ENOUGH_MS, MOST_REPEATS] = [400, 10];
const READING_LIMIT = 3;

const ofChildren = () => cpuSeconds(process.pid).children;
const ofServer = (pid) => () => cpuSeconds(pid).own + cpuSeconds(pid).children;

async function millisecondsOf(clock, work) {
  const before = clock();
  await work();
  return 1000 * (clock() - before);
}

async function averageOf(clock, work) {
  let [total, count] = [0, 0];
  for (; total < ENOUGH_MS && count < MOST_REPEATS; count++) total += await millisecondsOf(clock, work);
  return total / count;
}

/** Each row is printed as it is measured, since all of them take minutes. */
function printRow(input, request, ...figures) {
  console.log(`  ${input.padEnd(19)}${request.padEnd(60)}${figures.map((figure) => figure.padStart(10)).join('')}`);
}

class Measurements {
  misses = 0;

  constructor(project) {
    this.project = project;
  }

  node(...args) {
    const { repo, fleet } = this.project;
    const { status, stderr } = spawnSync(process.execPath, args, { cwd: repo, env: fleet.env, maxBuffer: Infinity });
    if (status !== 0) throw new Error(`${args.join(' ')} exited with ${status}:\n${stderr}`);
  }

  /** A bare start is measured again for each input, since the machine's speed drifts. */
  async begin(input) {
    this.input = input;
    const starts = 20;
    const startAll = () => Array.from({ length: starts }, () => this.node('--eval', '0'));
    this.bare = (await millisecondsOf(ofChildren, startAll)) / starts;
  }

  async measure(what, clock, work, { repeats = true, reads = false } = {}) {
    let first;
    const waited = await seconds(async () => (first = await millisecondsOf(clock, work)));
    // The first run of slow work is exact enough.
    const later = repeats && first < 3 * ENOUGH_MS ? await averageOf(clock, work) : undefined;
    const ratio = (later ?? first) / this.bare;
    const verdict = reads ? [ratio > READING_LIMIT ? 'MISSED' : 'met'] : [];
    if (verdict[0] === 'MISSED') this.misses++;
    const times = [1000 * waited, first, later].map((ms) => ms?.toFixed(0) ?? '');
    printRow(this.input, what, ...times, `${ratio.toFixed(1)}x`, ...verdict);
  }

  async commands(lines, options) {
    for (const line of lines) {
      const run = () => this.node(builtFile('cli/main.js'), ...line.split(' '));
      await this.measure(`fleet ${line}`, ofChildren, run, options);
    }
  }

  async mcp(calls) {
    const { repo, fleet } = this.project;
    const args = [builtFile('cli/main.js'), 'mcp'];
    const transport = new StdioClientTransport({ command: process.execPath, args, cwd: repo, env: fleet.env });
    const client = new Client({ name: 'bench', version: '1' });
    const clock = () => (transport.pid ? ofServer(transport.pid)() : 0);
    await this.measure('fleet mcp', clock, () => client.connect(transport), { repeats: false });
    try {
      for (const [name, input, options] of calls) {
        const call = async () => {
          const { isError, content } = await client.callTool({ name, arguments: input });
          if (isError) throw new Error(`${name} failed: ${content[0].text}`);
        };
        await this.measure(['MCP', name, ...Object.values(input)].join(' '), clock, call, options);
      }
    } finally {
      await client.close();
    }
  }

  async page(paths) {
    let server, link;
    const clock = () => (server ? ofServer(server.pid)() : 0);
    const start = async () => {
      server = this.project.exec('ui', '--json');
      link = new URL(JSON.parse(await once(server.stdout, 'data')).url);
    };
    await this.measure('fleet ui', clock, start, { repeats: false });
    const headers = { authorization: `Bearer ${new URLSearchParams(link.hash.slice(1)).get('token')}` };
    try {
      for (const path of paths) {
        await this.measure(`GET ${path}`, clock, async () => {
          const response = await fetch(link.origin + path, { headers });
          const body = await response.text();
          if (!response.ok) throw new Error(`${path} failed: ${body}`);
        });
      }
    } finally {
      server.kill();
      await server;
    }
  }

  async readRoot() {
    await this.commands(['status', 'status --json', 'lessons', '__complete -- status e'], { reads: true });
    await this.commands(['gc --dry-run']);
    await this.mcp([['status', {}]]);
    await this.page(['/', '/api/overview']);
  }

  async readEpic(epic, task = 't1') {
    const ofEpic = ['status', 'status --json', 'events', 'events --json', 'logs', 'diff', 'export'];
    const ofTask = ['logs', 'diff'].map((command) => `${command} ${epic} ${task}`);
    await this.commands([...ofEpic.map((command) => `${command} ${epic}`), ...ofTask], { reads: true });
    await this.mcp([
      ...['status', 'events', 'diff'].map((name) => [name, { epic }]),
      ['wait', { epic, seconds: 1 }],
      ['logs', { epic, task }],
    ]);
    await this.page([`/api/epic?id=${epic}`, ...['node', 'logs', 'diff'].map((of) => `/api/${of}?id=${epic}/${task}`)]);
  }

  async readPlan(name, tasks, specBytes) {
    const plan = writePlan(this.project, name, tasks, specBytes);
    await this.commands([`import ${plan}`, `run --dry-run --plan ${plan}`]);
  }

  /** Its tasks all wait for a manual one, so the supervisor has nothing to run. */
  async steer(epic, tasks) {
    const plan = writePlan(this.project, epic, tasks, 100);
    const lines = [
      `run --detach --plan ${plan}`,
      ...['wait', 'pause', 'resume'].map((command) => `${command} ${epic}`),
      `task add ${epic} more --spec More. --needs t0`,
      `task edit ${epic} more --priority 1`,
      `inject ${epic}/more Hello.`,
      `ask ${epic}/more Which?`,
      `task drop ${epic} more`,
      `check add ${epic} holds --about Holds. --run true`,
      `check drop ${epic} holds`,
      `task checkout ${epic} t0 ${join('..', `${epic}-by-hand`)}`,
    ];
    await this.commands(lines, { repeats: false });
    await this.mcp([
      ['message', { node: `${epic}/t1`, text: 'Hello.' }],
      ['pause', { epic }, { repeats: false }],
    ]);
    await this.commands([`cancel ${epic}`], { repeats: false });
  }
}

async function measureAll(project) {
  const measurements = new Measurements(project);
  const { name } = project;
  // Node reads that file at every start, which would double the time of a bare one and flatter each ratio.
  delete project.fleet.env.NODE_EXTRA_CA_CERTS;
  await project.run();
  await project.do('down');

  await measurements.begin('small');
  await measurements.commands(['--help', 'completions bash'], { reads: true });
  await measurements.readRoot();
  await measurements.readEpic(name);
  await measurements.readPlan('small', 10, 100);

  await measurements.begin('5,000 tasks');
  await withCopies(project, { epics: 1, tasks: 5000 }, async ([epic]) => {
    await measurements.readRoot();
    await measurements.readEpic(epic);
  });
  await measurements.readPlan('many', 5000, 100);

  await measurements.begin('200 finished epics');
  await withCopies(project, { epics: 200, tasks: 30, state: 'merged' }, async ([epic]) => {
    await measurements.readRoot();
    await measurements.commands([`gc --dry-run ${epic}`]);
  });

  await measurements.begin('20 open epics');
  project.commit({ moved: 'The base has moved on.\n' });
  await withCopies(project, { epics: 20, tasks: 30 }, () => measurements.readRoot());

  await measurements.begin('50 MB log');
  await addLargeLog(project, 't1', 50e6);
  await measurements.commands([`logs ${name} t1`], { reads: true });
  await measurements.mcp([['logs', { epic: name, task: 't1' }]]);
  await measurements.page([`/api/logs?id=${name}/t1`]);

  await measurements.begin('16 MiB plan');
  await measurements.readPlan('long', 1000, 15_500);

  await measurements.begin('small');
  const finishing = ['verify', 'sync', 'wait', 'merge', 'gc'].map((command) => `${command} ${name}`);
  await measurements.commands(['doctor', 'up', ...finishing], { repeats: false });
  await measurements.steer('few', 10);
  await measurements.begin('5,000 tasks');
  await measurements.steer('lots', 4999);
  await measurements.commands(['down', 'journal rebuild'], { repeats: false });
  return measurements.misses;
}

export async function* commands() {
  printRow('Input', 'Request', 'Waited ms', 'First ms', 'Later ms', 'Bare Node');
  const misses = await withProject(SAMPLE, measureAll);
  yield { what: `reading commands over ${READING_LIMIT}x a bare Node start`, value: misses, unit: '', atMost: 0 };
}
