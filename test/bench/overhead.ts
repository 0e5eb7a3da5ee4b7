// What Fleet itself costs, with agents and gates that take no time.
import { execFileSync } from 'node:child_process';
import { statSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { cpuSeconds, helperOf, peakMb } from '../support/processes.ts';
import { medianSeconds, seconds, timeEpic, withProject } from './timing.ts';

const instant = (count) => Array.from({ length: count }, (_, index) => ({ id: `t${index}` }));

const NOTE_TIME = 'touch $NOTES/time.$CALL';
const notedTime = ({ notes }, call) => Math.round(statSync(join(notes, `time.${call}`)).mtimeMs);

/** The least that gives each task a checkout, a commit and a place on the branch, with no sandbox, gate or record. */
const gitLoop = (count) => `
  for task in $(seq ${count}); do
    git worktree add --quiet -b "t$task" "../t$task"
    cd "../t$task"
    echo "$task" >"t$task.txt"
    git add --all
    git commit --quiet --message "$task"
    git rebase --quiet main
    cd ../repo
    git merge --quiet --ff-only "t$task"
    git worktree remove "../t$task"
  done`;

export async function* overhead() {
  const count = 60;
  const bare = await withProject({}, ({ repo }) =>
    seconds(() => execFileSync('sh', ['-ec', gitLoop(count)], { cwd: repo })),
  );
  const { elapsed, shares } = await withProject({ tasks: instant(count) }, profile);
  yield { what: 'a git worktree loop', value: (1000 * bare) / count, unit: ' ms a task' };
  yield { what: 'Fleet', value: (1000 * elapsed) / count, unit: ' ms a task' };
  yield { what: 'Fleet, against the loop', value: elapsed / bare, atMost: 3.5 };
  for (const [who, spent] of shares)
    yield { what: `processor time of ${who}`, value: Math.round((1000 * spent) / count), unit: ' ms a task' };
}

async function profile(project) {
  const { pid } = await project.json('up');
  const { temporal } = await project.fleet.status();
  const helper = helperOf(pid);
  const read = () => [
    ['the supervisor', cpuSeconds(pid).own],
    ['the Temporal server', cpuSeconds(temporal.pid).own],
    ['git and jj', cpuSeconds(helper).children],
    ['the helper that starts them', cpuSeconds(helper).own],
    ['the command', cpuSeconds(process.pid).children],
    ['the whole machine', cpus().reduce((sum, { times }) => sum + times.user + times.sys + times.irq, 0) / 1000],
  ];
  const before = read();
  const elapsed = await timeEpic(project);
  return { elapsed, shares: read().map(([who, spent], index) => [who, spent - before[index][1]]) };
}

export async function* scale() {
  const count = Number(process.env.BENCH_TASKS ?? 1000);
  const small = await withProject({ tasks: instant(100) }, timeEpic);
  yield* await withProject({ tasks: instant(count) }, async (project) => {
    const large = await timeEpic(project);
    const [{ pid }] = (await project.fleet.status()).supervisors;
    const status = await medianSeconds(9, () => project.do('status'));
    const detail = await medianSeconds(9, () => project.do('status', project.name));
    const node = await medianSeconds(9, () =>
      execFileSync(process.execPath, ['--eval', '0'], { env: project.fleet.env }),
    );
    const runs = await project.fleet.temporal('workflow', 'list', '--query', "WorkflowType = 'epic'");
    // A listing has no length for the run that is still open.
    const lengths = await Promise.all(
      runs.map(async ({ execution: { workflowId, runId } }) => {
        const [described] = await project.fleet.temporal('workflow', 'describe', '-w', workflowId, '-r', runId);
        return Number(described.workflowExecutionInfo.historyLength);
      }),
    );
    return [
      { what: `time for each of ${count} tasks, against 100`, value: large / count / (small / 100), atMost: 1.3 },
      { what: 'the supervisor, at its peak', value: peakMb(pid), unit: ' MB', atMost: 500 },
      { what: 'its helper', value: peakMb(helperOf(pid)), unit: ' MB' },
      {
        what: `the longest of ${runs.length} histories`,
        value: Math.max(...lengths),
        unit: ' events',
        atMost: 10_000,
      },
      { what: 'fleet status, against a bare Node start', value: status / node, atMost: 6 },
      { what: 'fleet status EPIC, against the same', value: detail / node, atMost: 6 },
    ];
  });
}

/** What an epic of one instant task pays before its agent starts, and after its landing. */
export async function* startAndEnd() {
  for (const isUp of [true, false]) {
    yield* await withProject({ tasks: [{ id: 'only', does: `${NOTE_TIME}; touch only` }] }, async (project) => {
      // A root's very first start also makes its database and its certificate.
      await project.do('up');
      if (!isUp) await project.do('down');
      const started = Date.now();
      await project.run();
      const ended = Date.now();
      const [{ at }] = await project.events('task_landed');
      const how = isUp ? 'with a supervisor up' : 'with none up';
      return [
        { what: `until the agent starts, ${how}`, value: notedTime(project, 1) - started, unit: ' ms' },
        { what: `after the landing, ${how}`, value: ended - Date.parse(at), unit: ' ms' },
      ];
    });
  }
}

/** From the command that starts a new supervisor until the agent that died with the old one runs again. */
export async function* recovery() {
  const kills = 5;
  const samples = await withProject({ tasks: [{ id: 'held', does: `${NOTE_TIME}; await go` }] }, async (project) => {
    await project.start();
    await project.noted('time.1');
    const taken = [];
    for (let call = 2; taken.length < kills; call++) {
      await project.fleet.crash();
      const started = Date.now();
      await project.do('up');
      await project.noted(`time.${call}`);
      taken.push((notedTime(project, call) - started) / 1000);
    }
    return taken.sort((a, b) => a - b);
  });
  yield { what: `until work goes on, the median of ${kills} kills`, value: samples[kills >> 1], unit: ' s', atMost: 2 };
}

export async function* largeRepository() {
  const files = Object.fromEntries(
    Array.from({ length: 100_000 }, (_, index) => [`src/${index % 2000}/${index}.js`, `export default ${index};\n`]),
  );
  const rules = { '.gitattributes': '* text=auto\n*.bat eol=crlf\n', '.gitignore': 'node_modules\n' };
  // 1,000 packages, each of 1 MB in 64 files.
  const setup =
    'for p in $(seq 1000); do mkdir -p node_modules/$p; head -c 1M /dev/urandom | split -b 16K - node_modules/$p/; done';
  const small = await costsOf({});
  const large = await costsOf({ files: { ...files, ...rules }, config: { setup } });
  yield { what: 'a small repository', value: small.task, unit: ' ms a task' };
  yield { what: '100,000 files and 1 GB of dependencies', value: large.task, unit: ' ms a task' };
  yield { what: 'large, against small', value: large.task / small.task };
  yield { what: 'until the first agent starts, with setup', value: large.first / 1000, unit: ' s' };
  yield { what: 'a task alone', value: large.plain / 1000, unit: ' s' };
  yield { what: 'a task alone that has the earlier tests run', value: large.editsTest / 1000, unit: ' s' };
  yield { what: 'setup and gates in a fresh copy', value: large.cold / 1000, unit: ' s' };
}

/** In milliseconds. `task` is from one landing to the next, once every workspace has been made. */
function costsOf({ files, config }) {
  const [count, warmUp] = [32, 8];
  const testOf = (answer) => `test('answer', () => expect(answer).toBe(${answer}));`;
  const many = instant(count);
  const tasks = [
    ...many,
    { id: 'plain', needs: many.map(({ id }) => id) },
    { id: 'edits-test', needs: ['plain'], does: `echo "${testOf(2)}" >answer.test.js` },
  ];
  const scripts = { t0: `${NOTE_TIME}; touch t0` };
  return withProject({ tasks, scripts, config, files: { ...files, 'answer.test.js': testOf(1) } }, async (project) => {
    await project.do('up');
    const started = Date.now();
    await timeEpic(project);
    const landings = (await project.events('task_landed')).map(({ at }) => Date.parse(at));
    const [last, plain, editsTest] = landings.slice(count - 1);
    return {
      first: notedTime(project, 1) - started,
      task: (last - landings[warmUp - 1]) / (count - warmUp),
      plain: plain - last,
      editsTest: editsTest - plain,
      cold: (await project.events('gate_ran')).find(({ purpose }) => purpose === 'cold')?.ms,
    };
  });
}
