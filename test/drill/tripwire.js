// Preloaded through NODE_OPTIONS. In a supervisor, `fleet allow` and `fleet merge` it writes down each boundary between
// effects as it is passed, and strikes at one if the drill has armed it. It only watches and sends signals: every call
// goes through unchanged.
import childProcess from 'node:child_process';
import { appendFileSync, readFileSync, renameSync, watch } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isMainThread } from 'node:worker_threads';

const [, program = '', verb] = process.argv;
const isSupervisor = program.endsWith('supervisor/main.js');

const file = (name) => join(process.env.DRILL_FOLDER, name);
const write = (name, entry) => appendFileSync(file(name), `${JSON.stringify({ at: Date.now(), ...entry })}\n`);
const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
/** A module of the build that is running. */
const load = (path) => import(pathToFileURL(join(dirname(program), isSupervisor ? '../..' : '..', path)));

/** Whoever renames the file has the one blow that it arms. */
function spring(point) {
  try {
    const { cards, server } = readJson(file('armed.json'));
    const card = cards.find((each) => each.point === point);
    if (!card) return undefined;
    renameSync(file('armed.json'), file('sprung.json'));
    return { card, server };
  } catch (error) {
    if (error.code !== 'ENOENT') throw error;
  }
}

/** @returns For a blow that has a delay, a function that cuts the delay short. */
function pass(point, about) {
  write('trace.jsonl', { point, ...about });
  const sprung = spring(point);
  if (!sprung) return undefined;
  if (!sprung.card.delayMs) return strike(sprung);
  let timer = setTimeout(now, sprung.card.delayMs);
  function now() {
    if (!timer) return;
    timer = clearTimeout(timer);
    strike(sprung);
  }
  return now;
}

/** Synchronous, so that nothing happens between the boundary and the blow. */
function strike({ card, server: separate }) {
  const presence = () => readJson(join(process.env.FLEET_ROOT, 'supervisor.json'));
  const supervisor = isSupervisor ? process.pid : presence().pid;
  const server = ['server', 'both'].includes(card.victim) && (separate ?? presence().temporal.pid);
  const pids = { supervisor: [supervisor], server: [server], both: [server, supervisor], command: [process.pid] };
  write('strikes.jsonl', { ...card, pids: pids[card.victim], supervisor });
  for (const pid of pids[card.victim]) process.kill(pid, card.action === 'kill' ? 'SIGKILL' : 'SIGSTOP');
}

/** Passes the start of some effects, and returns what passes their end. A blow during one falls before that. */
function begin(effects, start, about) {
  for (const effect of effects) pass(`before ${effect}`, about);
  const started = start();
  const delayed = effects.map((effect) => pass(`during ${effect}`));
  function end() {
    for (const now of delayed) now?.();
    for (const effect of effects) pass(`after ${effect}`);
  }
  return { started, end };
}

async function around(effects, call) {
  const { started, end } = begin(effects, call);
  const result = await started;
  end();
  return result;
}

function watchMethod({ prototype }, name, effectOf) {
  const method = prototype[name];
  prototype[name] = function (...args) {
    return around([effectOf(...args) || []].flat(), () => method.apply(this, args));
  };
}

function effectOfProgram({ program, args, env }) {
  if (program.endsWith('/jj')) return { duplicate: 'rebase' }[args[0]];
  if (args.includes('commit-tree') && env.GIT_INDEX_FILE?.endsWith('.staged')) return 'commit';
  if (args.includes('update-ref') && args.some((word) => word.startsWith('refs/heads/fleet'))) return 'publish';
}

function watchHelper() {
  const { fork } = childProcess;
  childProcess.fork = (...args) => {
    const helper = fork(...args);
    const ends = new Map();
    const send = helper.send.bind(helper);
    helper.send = ([id, call]) => {
      const effects = [effectOfProgram(call) ?? []].flat();
      const message = effects.includes('commit') ? call.input : undefined;
      ends.set(id, begin(effects, () => send([id, call]), { message }).end);
    };
    return helper.on('message', ([id]) => ends.get(id)?.());
  };
  syncBuiltinESMExports();
}

/** The most particular comes first. */
function effectsOfActivity(name, input, request) {
  const those = (conditions) => Object.keys(conditions).filter((effect) => conditions[effect]);
  if (name === 'runGate')
    return those({ 'allowed gate': request.step.folder.startsWith('tasks/guarded/'), gate: true });
  if (name === 'runChecks') return ['checks'];
  if (name !== 'runAgentTurn') return [];
  return those({
    verifier: input.promptInput.kind === 'verify',
    repair: input.identity.repair,
    resolution: ['conflict', 'bisect'].includes(input.followUp?.kind),
    'hand-over': input.messages.length > 0,
    turn: true,
  });
}

async function watchActivities() {
  const { Context } = await import('@temporalio/activity');
  const { ActivityWrapper } = await load('activities/wrapper.js');
  const watched = ([name, activity]) => [
    name,
    async (...args) => {
      const { workflowExecution, activityId } = Context.current().info;
      const about = { name, activity: `${workflowExecution.runId} ${activityId}` };
      pass('start', about);
      const run = () => activity(...args).finally(() => pass('end', about));
      return around(effectsOfActivity(name, ...args), run);
    },
  ];
  const { wrap } = ActivityWrapper.prototype;
  ActivityWrapper.prototype.wrap = function (activities) {
    return wrap.call(this, Object.fromEntries(Object.entries(activities).map(watched)));
  };
}

async function watchJournal() {
  const { prototype } = (await load('workers/supervisor/journal/follower.js')).JournalFollower;
  const { write } = prototype;
  prototype.write = async function (batches) {
    const fresh = batches.filter(({ instanceId, number }) => number > this.journal.lastBatch(instanceId));
    if (fresh.length === 0) return;
    const events = fresh.flatMap((batch) => batch.events);
    // The workflow takes a default by itself, so its batch is the first that can be seen of it.
    if (events.some(({ by }) => by === 'default')) pass('after default');
    await around(['journal write'], () => write.call(this, batches));
    if (events.some(({ type }) => type === 'permission_needed')) pass('permission wait');
    fresh.flatMap(({ rows }) => rows.filter(hasDeadline)).forEach(passJustBefore);
  };
}

const hasDeadline = ({ kind, data }) => kind === 'ask' && data.state === 'open' && data.deadlineAt !== null;

function passJustBefore({ data: { deadlineAt } }) {
  const left = () => Date.parse(deadlineAt) - Date.now();
  setTimeout(() => left() > 0 && pass('before default'), left() - 300);
}

/** A script that is held writes, again and again, a file that has the name of its point. */
function watchHeldScripts() {
  watch(process.env.DRILL_HELD, (_, point) => pass(point)).unref();
}

async function watchTakeover() {
  const { WorkflowClient } = await import('@temporalio/client');
  watchMethod(WorkflowClient, '_terminateWorkflowHandler', () => 'attempt termination');
  watchMethod(
    WorkflowClient,
    'start',
    (type, { workflowIdConflictPolicy }) => workflowIdConflictPolicy === 'TERMINATE_EXISTING' && `${type} takeover`,
  );
}

async function watchCommand() {
  const { spawn } = childProcess;
  childProcess.spawn = (program, args, options) => {
    const effects = args.includes('--ff-only') ? ['base move'] : [];
    const { started, end } = begin(effects, () => spawn(program, args, options));
    return started.once('exit', end);
  };
  syncBuiltinESMExports();
  // A bundle has its own copy of the class.
  delete (await load('lib/system/bundled-commands.js')).BUNDLED_COMMANDS.task;
  const effects = { task_allow: 'allow', prepare_merge: 'merge gate', merged: 'epic close' };
  watchMethod(
    (await load('lib/client/workflow-connection.js')).WorkflowConnection,
    'send',
    (_, { command }) => effects[command.type],
  );
}

if (isMainThread && isSupervisor) {
  watchHelper();
  watchHeldScripts();
  await Promise.all([watchActivities(), watchJournal(), watchTakeover()]);
  pass('start-up');
} else if (isMainThread && program.endsWith('cli/main.js') && ['allow', 'merge'].includes(verb)) await watchCommand();
