// What earlier versions stored must open in this one. Fixtures are added with record.ts, and never replaced.
import { copyFileSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { defaultPayloadConverter } from '@temporalio/common';
import { historyFromJSON } from '@temporalio/common/lib/proto-utils';
import { packageFile } from '../../../lib/system/package.ts';
import { Root } from '../../../lib/root/root.ts';
import { Journal } from '../../../lib/journal/journal.ts';
import { parseRun } from '../../../workers/temporal/history.ts';
import { lastReports } from '../../../workers/supervisor/takeover/interrupted.ts';
import { migratedSnapshot } from '../../../workers/supervisor/takeover/migrations.ts';
import { readJson, writeJson } from '../../../lib/system/json-file.ts';
import { migrateFiles } from '../../../workers/supervisor/takeover/version-0/files.ts';
import { useFleet } from '../../support/project.ts';

const STORED = packageFile('test/fixtures/stored');
const fleet = useFleet();

const timeOf = ({ eventTime }) => Number(eventTime.seconds) * 1e6 + Math.floor(eventTime.nanos / 1e3);
/** The commands of one workflow task reach history together. */
const isCommand = (event) => event?.[event.attributes]?.workflowTaskCompletedEventId > 0;
const calls = (run, name) => run.activities.filter((activity) => activity.name === name);
const eventsIn = (batches) => batches.flatMap(({ events }) => events);
const byTask = (list) => list.toSorted((a, b) => a.task.localeCompare(b.task));

describe.each(readdirSync(STORED))('what version %s stored', (version) => {
  const runs = JSON.parse(gunzipSync(readFileSync(join(STORED, version, 'histories.json.gz'))).toString())
    .map(({ history, ...run }) => ({ ...run, events: historyFromJSON(history).events }))
    .sort((a, b) => timeOf(a.events[0]) - timeOf(b.events[0]));
  const parse = ({ workflowId, events }, until = Infinity) =>
    parseRun({ events: events.filter((event) => timeOf(event) <= until) }, workflowId, async (payloads) => payloads);

  const refusals = [];

  /** What a takeover finds if everything stopped at this time. */
  async function stoppedAt(stored, time) {
    const read = async (id) => {
      const found = runs.findLast(({ workflowId, events }) => workflowId === id && timeOf(events[0]) <= time);
      return found && parse(found, time);
    };
    const memo = stored.events[0].workflowExecutionStartedEventAttributes.memo?.fields?.version;
    const run = await parse(stored, time);
    const started = memo ? defaultPayloadConverter.fromPayload(memo) : 0;
    const snapshot = await migratedSnapshot(run, started, read).catch((error) => void refusals.push(error.message));
    return { run, read, snapshot, saved: snapshot?.saved };
  }

  /** The same for each moment at which a workflow of its root changed. */
  async function* everyStop(type) {
    for (const stored of runs.filter((run) => run.type === type)) {
      const related = runs.filter(({ workflowId }) => workflowId.split('@')[1] === stored.workflowId.split('@')[1]);
      const [from, to] = [timeOf(stored.events[0]), timeOf(stored.events.at(-1))];
      const ends = related.flatMap(({ events }) => events.filter((_, index) => !isCommand(events[index + 1])));
      const inTask = related.flatMap(({ events }) =>
        events.flatMap((event, index) => (isCommand(event) ? [[timeOf(events[index - 1]), timeOf(event)]] : [])),
      );
      const isWhole = (time) =>
        from <= time && time < to && !inTask.some(([start, end]) => start <= time && time < end);
      for (const time of [...new Set(ends.map(timeOf))].filter(isWhole)) yield stoppedAt(stored, time);
    }
  }

  let stops;
  let journal;
  const root = new Root(join(fleet.folder, version));
  beforeAll(async () => {
    stops = [];
    for await (const stop of everyStop('epic')) if (stop.snapshot) stops.push(stop);
    mkdirSync(root.path);
    copyFileSync(join(STORED, version, 'fleet.sqlite'), root.journal);
    journal = Journal.read(root.journal);
  });
  afterAll(() => journal.close());

  test('an epic is refused only in the instant after it has started a task that it has just added', () => {
    expect(refusals.filter((message) => !/just as it added the task fix-1/.test(message))).toEqual([]);
    expect(stops.length).toBeGreaterThan(50 * refusals.length);
  });

  test('an epic that was about to continue as new is found as it knew itself to be', async () => {
    const continued = runs.filter(
      ({ events }) => events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId,
    );
    expect(continued.length).toBeGreaterThan(1);
    for (const next of continued) {
      const truth = (await parse(next)).input;
      const before = runs.findLast((run, index) => run.workflowId === next.workflowId && index < runs.indexOf(next));
      // The batch that it sealed last is in no history of its own, so this is the same moment for both.
      const { saved } = await stoppedAt(before, timeOf(before.events.at(-1)) - 1);
      const sealed = truth.journal.unconfirmed.filter(({ number }) => number > saved.journal.batches);
      const landed = eventsIn(sealed).filter(({ type }) => type === 'task_landed');
      const { phase, planned, framing, rejected, startedAt, base } = truth;
      expect(saved).toMatchObject({ phase, planned, framing, rejected, startedAt });
      expect(saved.publishing?.to ?? saved.head).toEqual(truth.head);
      expect(saved.publishing?.base ?? saved.base).toEqual(base);
      const links = (saved.publishing?.landed ?? []).map(({ change, revision }) => [change.task, revision.commit]);
      expect(links).toEqual(landed.map(({ task, commit }) => [task, commit]));
      const inReview = truth.children.flatMap((child) => child.landed ?? []);
      const unreviewed = [...inReview, ...truth.unreviewed].filter(
        ({ task }) => !landed.some((each) => each.task === task),
      );
      expect(byTask(saved.unreviewed)).toEqual(expect.arrayContaining(unreviewed));
    }
  });

  test('at any moment, what is on the branch is done or about to be, once, under the commit that the journal has', () => {
    let ahead = 0;
    for (const { run, saved } of stops) {
      const { instanceId, tasks, publishing, head } = saved;
      const published = calls(run, 'publish').findLast(({ completed }) => completed)?.args[3];
      if (published) expect([head.commit, publishing?.to.commit]).toContain(published);
      const links = (publishing?.landed ?? []).map(({ change, revision }) => [change.task, revision.commit]);
      const landed = [...tasks.filter(({ commit }) => commit).map(({ id, commit }) => [id, commit]), ...links];
      ahead += links.length;
      const recorded = journal.events(instanceId).filter(({ type }) => type === 'task_landed');
      if (recorded.length === 0) continue;
      const last = recorded.findIndex(({ commit }) => commit === (publishing?.to ?? head).commit);
      const expected = last === -1 && landed.length > 0 ? recorded : recorded.slice(0, last + 1);
      expect(landed.sort()).toEqual(expected.map(({ task, commit }) => [task, commit]).sort());
    }
    expect(ahead).toBeGreaterThan(0);
  });

  test('at any moment, no number is given out again, and the journal misses no batch', () => {
    for (const { run, saved } of stops) {
      const folders = run.activities.flatMap(({ args }) => args.flatMap((arg) => arg?.step?.folder ?? []));
      for (const folder of folders) expect(saved.serial).toBeGreaterThanOrEqual(Number(folder.split('/')[1]));
      const confirmed = calls(run, 'mirror').findLast(({ completed }) => completed)?.args[0].number;
      const { batches, unconfirmed } = saved.journal;
      if (confirmed) expect(unconfirmed).toHaveLength(batches - confirmed);
    }
  });

  test('at any moment, every task in progress goes on, and a turn that has finished is not taken again', async () => {
    const seen = new Set();
    for (const { snapshot, saved, read } of stops) {
      const reports = lastReports(root, snapshot, 'Upgraded.');
      for (const task of saved.tasks.filter(({ state }) => state !== 'done')) {
        const child = saved.children.find((each) => each.task === task.id);
        const isLanding = saved.publishing?.landed.some(({ change }) => change.task === task.id);
        const isAsking = saved.mail.asks.some(({ node, state }) => node.endsWith(`/${task.id}`) && state === 'open');
        if (task.state === 'in_progress') expect(child || isLanding || isAsking).toBeTruthy();
        if (task.state === 'ready' && task.suspended?.written) seen.add('queued');
        const history = child && (await read(child.id));
        const turn = history && calls(history, 'turn').at(-1);
        if (!turn) continue;

        const { result, progress } = reports.find((each) => each.type === 'ended' && each.child === child.id);
        const step = parseInt(turn.args[0].step.name);
        if (result.kind !== 'displaced') seen.add(result.kind);
        else if (progress.thread.pending) {
          seen.add('in a turn');
          expect(progress.thread.steps).toBe(step - 1);
        } else {
          const steps = history.activities.flatMap(({ args }) => args.flatMap((arg) => arg?.step?.name ?? []));
          expect(progress.thread.steps).toBe(parseInt(steps.at(-1)));
          if (turn.result?.end.kind !== 'finished') continue;
          seen.add(saved.policy.runners ? 'on a runner' : 'at its gates');
          expect(progress).toMatchObject({ written: true, thread: { edits: turn.result.edits } });
        }
      }
    }
    expect([...seen]).toEqual(expect.arrayContaining(['queued', 'in a turn', 'at its gates', 'on a runner']));
  });

  test('at any moment, a command has had its effect or is delivered again, and nothing passes for approved', () => {
    const seen = new Set();
    for (const { run, snapshot, saved } of stops) {
      const again = snapshot.commands.map(({ command }) => command.type);
      const sent = run.signals.filter(({ name }) => name === 'command').map(({ value }) => value);
      for (const { id, command } of sent) {
        const isKnown = saved.inbox.known.some((each) => each.id === id);
        expect(snapshot.commands.filter((each) => each.id === id)).toHaveLength(isKnown ? 0 : 1);
        if (!isKnown) seen.add(command.type);
        else if (command.type === 'sync') expect(saved.base.commit).toBe(command.base);
        else if (command.type === 'merged') expect(saved.ending).toMatchObject({ state: 'merged' });
        else if (command.type === 'answer') expect(saved.mail.asks).toMatchObject([{ state: 'answered' }]);
      }
      if (saved.planned || run.input.phase) continue;
      const isApproved = sent.some(({ command }) => command.type === 'approve') && !again.includes('approve');
      expect(['planning', 'building'].includes(saved.phase)).toBe(isApproved);
    }
    expect([...seen]).toEqual(expect.arrayContaining(['approve', 'answer', 'sync', 'merged']));
  });

  test('at any moment, a node keeps its edits, its ask and its message, and takes no turn twice', async () => {
    const states = new Set();
    for await (const { run, saved, snapshot } of everyStop('node')) {
      const turns = calls(run, 'turn');
      const { thread, head, published, finished, record, due, mail } = saved;
      states.add(record?.state);
      expect(thread.steps).toBe(turns.length);
      expect(record?.turns ?? 0).toBe(turns.length - (thread.pending ? 1 : 0));
      if (thread.pending) expect(due).toBe(true);
      else if (turns.length > 0) expect(head).toEqual(turns.at(-1).result.edits);
      if (head && head.commit !== published) expect(finished ?? thread.pending).toBeDefined();
      if (run.signals.length === 0 || snapshot.commands.length > 0) continue;
      const isDelivered = record.turns === 2;
      expect(mail.asks.filter(({ state }) => state === 'open').length + mail.messages.length).toBe(isDelivered ? 0 : 1);
    }
    expect([...states]).toEqual(expect.arrayContaining(['queued', 'running', 'idle', 'done']));
  });

  test('the files of its unfinished turns are converted', async () => {
    const { step } = stops.flatMap(({ run }) => calls(run, 'turn')).at(-1).args[0];
    const { instanceId, ...rest } = step;
    const file = root.instance(instanceId, 'workspaces', 'w1', 'turn.json');
    await writeJson(file, { step: { ...rest, project: instanceId } });
    await migrateFiles(root);
    expect(readJson(file)).toEqual({ step });
  });

  test('its journal opens whole, and looking at it leaves it fit for that version', async () => {
    const before = journal.schemaVersion;
    const { epics, nodes } = JSON.parse((await fleet.exec(['status', '--json', '--root', root.path])).stdout);
    expect(epics).toMatchObject([{ id: 'e1', state: 'merged', tasks: Array(7).fill({ state: 'done' }) }]);
    expect(nodes).toMatchObject(
      ['e1/asks', 'n1-keeper'].map((id) => ({ id, state: 'done', messages: [{ state: 'delivered' }] })),
    );
    expect((await fleet.exec(['events', 'e1', '--root', root.path])).stdout.match(/ landed as /g)).toHaveLength(7);
    expect(journal.schemaVersion).toBe(before);
  });
});
