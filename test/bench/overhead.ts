// What Fleet itself costs, with agents and gates that take no time.
import { execFileSync } from 'node:child_process';
import { cpus } from 'node:os';
import { cpuSeconds, helperOf, peakMb } from '../support/processes.ts';
import { medianSeconds, seconds, timeEpic, withProject } from './timing.ts';

const instant = (count) => Array.from({ length: count }, (_, index) => ({ id: `t${index}` }));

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
  yield { what: 'Fleet, against the loop', value: elapsed / bare, atMost: 5 };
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
  const small = await withProject({ tasks: instant(100) }, timeEpic);
  yield* await withProject({ tasks: instant(1000) }, async (project) => {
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
      { what: 'time for each of 1,000 tasks, against 100', value: large / small / 10, atMost: 1.3 },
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

export async function* largeRepository() {
  const files = Object.fromEntries(
    Array.from({ length: 20_000 }, (_, index) => [`src/${index % 200}/${index}.js`, `export default ${index};\n`]),
  );
  // 300 packages, each of 1 MB in 64 files.
  const setup =
    'for p in $(seq 300); do mkdir -p node_modules/$p; head -c 1M /dev/urandom | split -b 16K - node_modules/$p/; done';
  const small = await steadyCost({});
  const large = await steadyCost({ files: { ...files, '.gitignore': 'node_modules\n' }, config: { setup } });
  yield { what: 'a small repository', value: small, unit: ' ms a task' };
  yield { what: '20,000 files and 300 MB of dependencies', value: large, unit: ' ms a task' };
  yield { what: 'large, against small', value: large / small, atMost: 4 };
}

/** Milliseconds from one landing to the next, once every workspace has been made. */
function steadyCost(options) {
  const [count, warmUp] = [48, 8];
  return withProject({ ...options, tasks: instant(count) }, async (project) => {
    await timeEpic(project);
    const landings = (await project.events('task_landed')).map(({ at }) => Date.parse(at));
    return (landings.at(-1) - landings[warmUp - 1]) / (count - warmUp);
  });
}
