import { execFileSync, spawn as start } from 'node:child_process';
import { readFileSync, writeFileSync } from 'node:fs';
import { supervisorInfoFile, readSupervisorInfo } from '../../../lib/root/supervisor-info.ts';
import { findProcess, listProcesses } from '../../../lib/system/process-table.ts';
import { Root } from '../../../lib/root/root.ts';
import { eventually, useFleet } from '../../support/project.ts';
import { nodeOf, reaches, spawn, statusOf } from './nodes.ts';

const fleet = useFleet();
const root = new Root(fleet.root);
const processesWith = async (text: string) => (await listProcesses()).filter(({ command }) => command.includes(text));

test('ten commands at once on a new root end with one supervisor, and --cap 0 runs none of their nodes', async () => {
  const project = fleet.project({ scripts: { turn: ':' } });
  const [ids, ups] = await Promise.all([
    Promise.all([1, 2, 3].map(() => spawn(project, '-', '--cap', '0'))),
    Promise.all([1, 2, 3, 4, 5, 6, 7].map(() => project.json('up', '--cap', '0'))),
  ]);
  expect(ids.sort()).toEqual(['n1-charter', 'n2-charter', 'n3-charter']);
  const { supervisors, nodes, fences } = await fleet.status();
  expect(supervisors).toEqual([{ pid: ups[0].pid, epoch: 1, cap: 0, residentMb: expect.any(Number) }]);
  expect(supervisors[0].residentMb).toBeGreaterThan(0);
  expect(new Set(ups.map(({ pid }) => pid)).size).toBe(1);
  await eventually('the losers to leave', async () => {
    const found = await processesWith(`supervisor/main.js ${fleet.root} `);
    return found.length === 1;
  });

  expect((await project.exec('up', '--cap', '2')).stderr).toContain('keeps its flags: --cap 0');
  expect(nodes.map(({ state }) => state)).toEqual(['queued', 'queued', 'queued']);
  expect([project.calls('turn'), fences]).toEqual([0, []]);
});

test('--cap 1 runs one node at a time, and a successor fences what its predecessor left', async () => {
  const turn = 'mkdir $NOTES/busy || touch $NOTES/overlap; [ $CALL = 1 ] && await go; sleep 0.3; rmdir $NOTES/busy';
  const project = fleet.project({ scripts: { turn } });
  await project.do('down');
  const first = await spawn(project, '-', '--cap', '1');
  await project.called('turn');
  const second = await spawn(project);
  expect(await nodeOf(fleet, second)).toMatchObject({ state: 'queued' });
  project.signal('go');
  await Promise.all([first, second].map((id) => reaches(fleet, id, 'idle')));
  expect(() => readFileSync(`${project.notes}/overlap`)).toThrow('ENOENT');

  // With its watchdog frozen, the server cannot die with its supervisor.
  const { pid, epoch, temporal } = readSupervisorInfo(root)!;
  process.kill(-Number(execFileSync('ps', ['-o', 'pgid=', String(temporal!.pid)])), 'SIGSTOP');
  await fleet.crash();
  expect(await findProcess(temporal!.pid!)).toBeDefined();
  await project.do('up');
  expect(await findProcess(temporal!.pid!)).toBeUndefined();
  const { fences, supervisors } = await statusOf(fleet);
  expect(fences).toMatchObject([{ pid, epoch }]);
  expect(fences[0].leftovers).toBeGreaterThan(0);
  expect(supervisors).toMatchObject([{ epoch: epoch + 1 }]);
});

test('a reused pid holds no lease and is not killed; a supervisor idles out, but not before a deadline', async () => {
  const project = fleet.project({ scripts: { turn: ':' } });
  await project.do('up');
  await project.do('down');
  const stranger = start('sleep', ['300'], { detached: true, stdio: 'ignore' });
  try {
    const claim = { ...readSupervisorInfo(root), pid: stranger.pid, ready: true, left: false };
    writeFileSync(supervisorInfoFile(root), JSON.stringify(claim));
    expect(await fleet.status()).toMatchObject({ supervisors: [], temporal: null });
    expect(await project.json('down')).toEqual({ stopped: false });

    // The agent keeps the supervisor busy until the ask is open.
    const waiting = fleet.project({ scripts: { turn: 'await go' } });
    const id = await spawn(waiting, '-', '--idle-exit-ms', '0');
    await project.do('ask', id, 'Now?', '--default', 'Yes.', '--ttl-seconds', '3');
    waiting.signal('go');
    const { pid, temporal } = readSupervisorInfo(root)!;
    await eventually('the supervisor to leave', async () => !(await findProcess(pid)));
    await eventually('its server to go', async () => !(await findProcess(temporal!.pid!)));
    expect(await nodeOf(fleet, id)).toMatchObject({ state: 'idle', messages: [{ text: 'Yes.', state: 'delivered' }] });
    expect(await findProcess(stranger.pid!)).toBeDefined();

    expect(await project.json('inject', id, 'Anybody there?')).toMatchObject({ tier: 'C' });
    expect((await reaches(fleet, id, 'idle', 2)).messages[1]).toMatchObject({ state: 'delivered', tier: 'C' });
  } finally {
    stranger.kill();
  }
});
