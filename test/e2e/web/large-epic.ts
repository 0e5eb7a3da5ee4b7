// Journals that are written directly: running that many tasks would take minutes.
import { parseConfig } from '../../../lib/config/config.ts';
import { policyOf } from '../../../lib/config/policy-of.ts';
import { newTask } from '../../../lib/domain/task/task.ts';
import { Journal } from '../../../lib/journal/journal.ts';
import { Root } from '../../../lib/root/root.ts';

const SLOTS = 6;
export const MINUTE = 60_000;
const CONFIG = `{ gates: { test: "true" }, agents: { coder: { driver: command, command: [sh] } },
  review: { families: 0 }, waves: { concurrency: ${SLOTS} } }`;

/**
 * @param tasks Each with what sets it apart from a new, automatic task.
 * @param events With their times in milliseconds.
 * @returns `change`, which writes what a workflow would next: new values for tasks by id, and events.
 */
export async function writeEpic(
  path,
  id,
  { tasks, events = [], start = Date.now() - MINUTE, goal = 'Port it.', ...rest },
) {
  const root = new Root(path);
  void root.identity;
  const spec = await root.blobs.put(goal);
  const config = parseConfig(CONFIG, 'fleet.yaml');
  const settings = await root.blobs.put(JSON.stringify({ checkout: root.file('no-checkout'), config }));
  const epic = {
    ...{ id, instanceId: id, headline: 'Port every module', state: 'running', reason: 'Building.', busy: true },
    ...{ goal: spec, settings, source: spec, policy: policyOf(config), votes: [], spend: {}, wave: 0 },
    ...{ base: { ref: 'refs/heads/main', commit: 'a' }, head: 'b', startedAt: new Date(start).toISOString(), ...rest },
  };
  const plain = { spec, mode: 'auto', state: 'ready', priority: 5, needs: [], scope: [], may_touch: [], tests: true };
  const records = new Map();
  let [number, seq] = [0, 0];

  function change(changed, happened = []) {
    for (const task of changed)
      records.set(task.id, { ...(records.get(task.id) ?? newTask({ ...plain, title: task.id })), ...task });
    const journal = Journal.open(root.journal);
    journal.apply({
      instanceId: id,
      number: ++number,
      rows: [
        { kind: 'epic', id, data: epic },
        ...changed.map(({ id }) => ({ kind: 'task', id, data: records.get(id) })),
      ],
      events: happened.map(({ at = Date.now(), ...event }) => ({
        ...event,
        seq: ++seq,
        at: new Date(at).toISOString(),
      })),
    });
    journal.close();
  }
  change(tasks, [{ type: 'epic_state', state: epic.state, reason: epic.reason, at: start }, ...events]);
  return change;
}

/** The tasks are t0, t1 and so on. The first half is done, and the next six have begun. */
export function writeLargeEpic(path, id, count, more = []) {
  const half = count >> 1;
  const start = Date.now() - (Math.ceil(half / SLOTS) + 0.5) * 6 * MINUTE;
  const events = [];

  const tasks = Array.from({ length: count }, (_, n) => {
    const needs = [n - 20, ...(n % 3 === 0 ? [n - 21 - (n % 4)] : [])]
      .filter((need) => need >= 0)
      .map((need) => `t${need}`);
    const task = { id: `t${n}`, title: `Port module ${n}`, needs };
    if (n >= half + SLOTS) return task;

    const [about, wave] = [{ task: task.id, attempt: 1 }, Math.floor(n / SLOTS) + 1];
    const from = start + (wave - 1) * 6 * MINUTE + (n % SLOTS) * 5000;
    events.push({ type: 'task_dispatched', ...about, agent: 'coder', at: from });
    if (n >= half) return { ...task, state: 'in_progress', attempts: 1 };
    const [to, commit] = [from + (3 + (n % 5) / 2) * MINUTE, String(n).padEnd(40, 'a')];
    events.push(
      { type: 'attempt_passed', ...about, spans: [{ stage: 'test', from: to - MINUTE, to }], at: to },
      { type: 'gate_ran', purpose: 'wave', commit, ms: 20_000, log: 'gates/1', task: task.id, at: to + 20_000 },
      { type: 'task_landed', task: task.id, commit, wave, at: to + 20_000 },
    );
    return { ...task, state: 'done', attempts: 1, commit, wave, spend: { tokens: 40_000, usd: 0.2 } };
  });

  return writeEpic(path, id, {
    ...{ tasks: [...tasks, ...more], events: events.sort((a, b) => a.at - b.at), start },
    wave: Math.ceil(half / SLOTS),
    spend: { worker: { tokens: 40_000 * half, usd: 0.2 * half } },
  });
}
