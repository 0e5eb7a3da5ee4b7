// Stores the histories and the journal that this version writes, for later versions to prove that they still open them.
// After a build: node --import ./test/support/typescript.js test/e2e/upgrade/record.ts NAME
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/lib/proto-utils';
import { packageFile } from '../../../lib/system/package.ts';
import { Root } from '../../../lib/root/root.ts';
import { Journal } from '../../../lib/journal/journal.ts';
import { clientFor } from '../../../workers/temporal/connection.ts';
import { Cluster } from '../runners/cluster.ts';
import { answer, eventually, Fleet, writeFiles } from '../../support/project.ts';

const folder = packageFile(`test/fixtures/stored/${process.argv[2]}`);
const fleet = new Fleet();
const task = (id, more = {}) => ({ id, spec: `Make ${id}.`, mode: 'auto', ...more });
const project = fleet.project({
  agents: { judge: 'one' },
  files: { list: 'start\n', name: 'old\n' },
  gates: { test: 'sleep 0.6; test ! -e red && { test ! -e user || cmp name user; }' },
  config: {
    roles: { architect: 'judge' },
    review: { reviewers: ['judge'], families: 1 },
    waves: { concurrency: 6 },
    limits: { history_events: 250 },
  },
  scripts: {
    frame: answer({ summary: 'A bit of everything.', scope: 'All.', risks: [], approach: 'At once.' }),
    decompose: answer({ tasks: ['left', 'right', 'rename', 'user', 'retry', 'asks'].map((id) => task(id)) }),
    left: 'echo left >>list',
    right: 'echo right >>list',
    rename: 'echo new >name; [ ! -e user ] || cp name user',
    user: 'cp name user',
    retry: 'case $CALL in 1) exit 75;; 2) touch red;; *) touch retry;; esac',
    asks: 'touch asks; [ $CALL != 1 ] || echo "FLEET-ASK: Which? | default: this"',
    replan: answer({ actions: [] }),
    review: `if [ $CALL = 1 ]; then ${answer({ findings: [{ title: 'A gap', file: 'gap', detail: 'It is missing.' }] })}else ${answer({ findings: [] })}fi`,
    confirm: answer({ confirmed: true, reason: 'So it is.' }),
    signoff: answer({ approve: true, reason: 'Fine.' }),
    turn: 'touch node$CALL; [ $CALL = 1 ] || echo FLEET-DONE',
  },
});

async function historiesOf(owner) {
  const client = clientFor(new Root(owner.root), (await owner.status()).temporal);
  const histories = [];
  for await (const { workflowId, runId, type } of client.workflow.list()) {
    const json = historyToJSON(await client.workflow.getHandle(workflowId, runId).fetchHistory());
    // These name the machine that recorded it.
    const history = JSON.parse(json, (key, value) =>
      /^(identity|stackTrace|taskQueue)$/.test(key) && /\d+@|\//.test(JSON.stringify(value)) ? undefined : value,
    );
    histories.push({ workflowId, type, history });
  }
  return histories;
}

/** One attempt waits for a runner and then loses it, and the next passes on another. */
async function remoteHistories() {
  const cluster = new Cluster();
  try {
    await cluster.open();
    const remote = cluster.remoteProject({
      tasks: [{ id: 'away', does: '[ $CALL != 1 ] || sleep 300; touch away' }],
      config: { runners: { lost_after: '5s' } },
    });
    await remote.start();
    await eventually('the wait for a runner', async () => (await remote.events('attempt_waiting')).length > 0);
    const first = await cluster.runner(remote, 'one');
    await remote.called('away');
    first.kill();
    await cluster.runner(remote, 'two');
    await remote.wait();
    return await historiesOf(cluster);
  } finally {
    await cluster.remove();
  }
}

try {
  await project.do('run', 'Try everything', '--name', project.name);
  await project.do('approve', project.name);
  const ask = await eventually('the ask', async () => (await fleet.status()).asks[0]);
  await project.do('inject', ask.node, 'that', '--token', ask.token);
  await project.wait();
  project.commit({ 'moved.txt': '' });
  await project.do('sync', project.name);
  await project.wait();
  await project.do('merge', project.name);

  writeFiles(project.folder, { 'keeper.md': 'Keep watch.' });
  const { node } = await project.json('spawn', '-', '../keeper.md');
  await project.do('ask', node, 'Done?', '--default', 'yes', '--ttl-seconds', '3');
  await eventually('the node to end', async () => (await fleet.status()).nodes.at(-1).state === 'done');

  const histories = [...(await historiesOf(fleet)), ...(await remoteHistories())];
  const root = new Root(fleet.root);
  await project.do('down');
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'histories.json.gz'), gzipSync(JSON.stringify(histories)));
  Journal.open(root.journal).saveAs(join(folder, 'fleet.sqlite'));
} finally {
  await fleet.remove();
}
