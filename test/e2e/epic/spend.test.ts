import { appendFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { Ledger } from '../../../lib/root/ledger.ts';
import { readStatus } from '../../../lib/client/status/status.ts';
import { Root } from '../../../lib/root/root.ts';
import { Journal } from '../../../lib/journal/journal.ts';
import { useFleet } from '../../support/project.ts';
import { writeLargeEpic } from '../web/large-epic.ts';

const fleet = useFleet();

test("status shows a running task's spend as it grows, and counts nothing twice", async () => {
  await writeLargeEpic(fleet.root, 'e', 2);
  const root = new Root(fleet.root);
  mkdirSync(root.instance('e'), { recursive: true });
  const file = join(root.instance('e'), 'spend.jsonl');
  const ledger = new Ledger(file);
  const journal = Journal.open(root.journal);
  const spent = async () => {
    const [{ spend, tasks }] = (await readStatus(root, journal)).epics;
    return [spend, ...tasks.map((task) => task.spend)].map(({ tokens }) => tokens);
  };

  ledger.add({ folder: 'tasks/t0/1', name: '1-edit' }, { tokens: 40_000, usd: 0.2 });
  ledger.add({ folder: 'tasks/t1/1', name: '1-edit' }, { tokens: 5, usd: 0.01 });
  expect(await spent()).toEqual([40_005, 40_000, 5]);
  appendFileSync(file, '\n{"step":"tasks/t1/1/1-edit","usage":{"tok');
  expect(await spent()).toEqual([40_005, 40_000, 5]);
  appendFileSync(file, 'ens":2,"usd":0.01}}');
  expect(await spent()).toEqual([40_007, 40_000, 7]);
  journal.close();
});
