// Large roots and plans. To run 5,000 tasks takes too long, so the records and events of a small real epic are multiplied.
import { appendFileSync, readdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import YAML from 'yaml';
import { Journal } from '../../lib/journal/journal.ts';
import { Root } from '../../lib/root/root.ts';

/** One task at a time, so that each has a wave's events to itself. */
export const SAMPLE = {
  tasks: Array.from({ length: 5 }, (_, index) => ({ id: `t${index}`, needs: index > 0 ? [`t${index - 1}`] : [] })),
};

/** Gives `use` the names of copies of the project's epic, which are there only meanwhile. They share its folder. */
export async function withCopies(project, { epics, tasks: count, state }, use) {
  const root = new Root(project.fleet.root);
  const journal = Journal.open(root.journal);
  const epic = journal.epics().find(({ id }) => id === project.name);
  const [tasks, events] = [journal.list('task', epic.instanceId), journal.events(epic.instanceId)];
  const lasted = Date.parse(events.at(-1).at) - Date.parse(epic.startedAt);
  const repeated = (sample) =>
    Array.from({ length: count / tasks.length }, (_, round) =>
      JSON.parse(
        JSON.stringify(sample).replace(/"t(\d)"/g, (_, index) => `"t${round * tasks.length + Number(index)}"`),
      ).map((each) => (each.at ? { ...each, at: new Date(Date.parse(each.at) + round * lasted).toISOString() } : each)),
    ).flat();

  const names = Array.from({ length: epics }, (_, index) => `epic${index}`);
  const rows = repeated(tasks).map((data) => ({ kind: 'task', id: data.id, data }));
  for (const id of names) {
    const data = { ...epic, id, instanceId: id, state: state ?? epic.state };
    journal.apply({ instanceId: id, number: 1, rows: [{ kind: 'epic', id, data }, ...rows], events: repeated(events) });
    symlinkSync(root.instance(epic.instanceId), root.instance(id));
    if (state === 'merged') project.git('branch', `fleet/${id}`, epic.base.commit);
  }
  try {
    await use(names);
  } finally {
    for (const id of names) {
      journal.forget(id);
      rmSync(root.instance(id));
      if (state === 'merged') project.git('branch', '--delete', `fleet/${id}`);
    }
    journal.close();
  }
}

/** Lengthens the log of a task's test gate with lines such as a test runner prints, some of them coloured. */
export async function addLargeLog(project, task, bytes) {
  const { instanceId } = await project.epic();
  const folder = new Root(project.fleet.root).job({ instanceId, folder: `tasks/${task}/1` });
  const lines = `${'  ok 1 - the parser reads a number with a unit (3 ms)\n'.repeat(19)}\x1b[32m✓\x1b[0m 19 passed\n`;
  const log = readdirSync(folder).find((name) => name.endsWith('-test.log'));
  appendFileSync(join(folder, log), lines.repeat(bytes / lines.length));
}

/** A plan whose tasks form a tree under one manual task. @returns Its path, from the repository. */
export function writePlan(project, name, count, specBytes) {
  const line = 'Read a number with a unit, and add a test of it.\n';
  const tasks = Array.from({ length: count }, (_, index) => ({
    id: `t${index}`,
    spec: `Task ${index}.\n${line.repeat(specBytes / (line.length + 2))}`,
    scope: [`src/${index % 50}/**`],
    ...(index === 0 ? { mode: 'manual', reason: 'By hand.' } : { mode: 'auto', needs: [`t${index >> 2}`] }),
  }));
  writeFileSync(join(project.folder, `${name}.yaml`), YAML.stringify({ name, goal: 'Do much.', tasks }));
  return join('..', `${name}.yaml`);
}
