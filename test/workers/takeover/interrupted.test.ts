// What a takeover makes of settings, turns and spend, from the files that a root has of them.
import { mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Ledger } from '../../../lib/root/ledger.ts';
import { parseConfig } from '../../../lib/config/config.ts';
import { writeJson } from '../../../lib/system/json-file.ts';
import { Root } from '../../../lib/root/root.ts';
import { rewound } from '../../../workers/supervisor/takeover/interrupted.ts';
import { withDefaults } from '../../../workers/supervisor/takeover/settings.ts';
import { withLedgerSpend } from '../../../workers/supervisor/takeover/spend.ts';

const root = new Root(mkdtempSync(join(tmpdir(), 'fleet-takeover-')));
afterAll(() => rmSync(root.path, { recursive: true }));

test('frozen settings keep their values, and get the default of each key that they lack', () => {
  const yaml = `
    gates: { test: make test }
    agents: { coder: { driver: command, command: [sh], env: [KEY] } }
    review: { families: 0 }
    limits: { max_files: 5, agent_timeout: 90s }
    runners: { remote: /srv/exchange.git }`;
  const config = parseConfig(yaml, 'fleet.yaml');
  const frozen = structuredClone(config);
  delete frozen.limits.repairs;
  delete frozen.roles;
  delete frozen.agents.coder.args;
  delete frozen.runners.lost_after;
  expect(withDefaults({ checkout: '/repo', config: frozen })).toEqual({ checkout: '/repo', config });
});

describe('a turn that was under way', () => {
  const thread = { steps: 3, pending: { step: 3, messages: ['m'] } };

  test('is asked for again, however many takeovers follow', () => {
    const job = { instanceId: 'p', folder: 'tasks/a/1' };
    expect(rewound(root, job, rewound(root, job, thread))).toEqual({ ...thread, steps: 2 });
  });

  test('gives way to a new step with its session and edits, if it has been stopped for good', async () => {
    const job = { instanceId: 'p', folder: 'tasks/b/1' };
    const left = { session: 's', edits: { commit: 'c', tree: 't' } };
    await writeJson(root.job(job, '3-edit.json'), { end: { kind: 'stopped' }, ...left });
    expect(rewound(root, job, thread)).toEqual({ steps: 3, ...left });
  });
});

test('all spend is counted once: now, or by the turn that is asked for again', () => {
  mkdirSync(root.instance('p'), { recursive: true });
  const ledger = new Ledger(root.instance('p', 'spend.jsonl'));
  const usage = (tokens) => ({ tokens, usd: tokens / 100 });
  const spent = {
    'tasks/a/1/1-edit': 100,
    'tasks/a/2/1-edit': 200,
    'tasks/a/2/3-justify-abc/judge/1-justify': 400,
    'tasks/a/2/4-edit': 800,
    'tasks/b/1/1-edit': 1600,
    'review/7/judge/part-1/1-review': 3200,
    'replan/8/1-replan': 6400,
  };
  for (const [step, tokens] of Object.entries(spent)) {
    const cut = step.lastIndexOf('/');
    ledger.add({ folder: step.slice(0, cut), name: step.slice(cut + 1) }, usage(tokens));
  }
  const saved = {
    spend: { worker: usage(100) },
    tasks: [
      { id: 'a', attempts: 2, spend: usage(100) },
      { id: 'b', attempts: 1, spend: usage(0) },
    ],
    children: ['a', 'b'].map((task) => ({ kind: 'attempt', id: task, task })),
    reports: [
      { type: 'ended', child: 'a', spend: usage(0), progress: { thread: { steps: 3, pending: { step: 4 } } } },
      { type: 'ended', child: 'b', spend: usage(1600), progress: { thread: { steps: 2 } } },
    ],
  };
  expect(withLedgerSpend(saved, ledger)).toMatchObject({
    spend: { worker: usage(1900), reviewer: usage(3600), architect: usage(6400) },
    tasks: [{ spend: usage(300) }, { spend: usage(1600) }],
    reports: [{ spend: { tokens: 0 } }, { spend: { tokens: 0 } }],
  });
});
