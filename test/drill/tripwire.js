// Preloaded through NODE_OPTIONS. In a supervisor it writes down each boundary between effects as it is passed, and
// strikes at one if the drill has armed it. It only watches and sends signals: every call goes through unchanged.
import childProcess from 'node:child_process';
import { appendFileSync, existsSync, readFileSync, renameSync } from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { dirname, join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { isMainThread } from 'node:worker_threads';

const file = (name) => join(process.env.DRILL_FOLDER, name);
const write = (name, entry) => appendFileSync(file(name), `${JSON.stringify({ at: Date.now(), ...entry })}\n`);

let embeddedServer;

function pass(point, about) {
  write('trace.jsonl', { point, ...about });
  if (!existsSync(file('armed.json'))) return;
  const { cards, server } = JSON.parse(readFileSync(file('armed.json'), 'utf8'));
  const card = cards.find((each) => each.point === point);
  if (!card) return;
  renameSync(file('armed.json'), file('sprung.json'));
  if (card.delayMs) setTimeout(() => strike(card, server), card.delayMs);
  else strike(card, server);
}

/** Synchronous, so that nothing happens between the boundary and the blow. */
function strike(card, server = embeddedServer) {
  const pids = { supervisor: [process.pid], server: [server], both: [server, process.pid] }[card.victim];
  write('strikes.jsonl', { ...card, pids, supervisor: process.pid });
  for (const pid of pids) process.kill(pid, card.action === 'kill' ? 'SIGKILL' : 'SIGSTOP');
}

function effectOfProgram(program, args) {
  if (program.endsWith('/jj')) return { commit: 'commit', duplicate: 'rebase' }[args[0]];
  if (args.includes('update-ref') && args.some((word) => word.startsWith('refs/heads/fleet'))) return 'publish';
}

function watchHelper(helper) {
  const effects = new Map();
  const send = helper.send.bind(helper);
  helper.send = ([id, call]) => {
    const effect = effectOfProgram(call.program, call.args);
    if (effect) pass(`before ${effect}`, { message: call.args.find((word) => word.startsWith('--message=')) });
    send([id, call]);
    if (!effect) return;
    effects.set(id, effect);
    pass(`during ${effect}`);
  };
  return helper.on('message', ([id]) => effects.has(id) && pass(`after ${effects.get(id)}`));
}

function watchPrograms() {
  const { fork, spawn } = childProcess;
  childProcess.fork = (...args) => watchHelper(fork(...args));
  childProcess.spawn = (program, args, options) => {
    const child = spawn(program, args, options);
    if (args.includes('start-dev')) embeddedServer = child.pid;
    return child;
  };
  syncBuiltinESMExports();
}

/** The most particular comes first. */
function effectsOfActivity(name, input) {
  if (name === 'turn') return input.messages.length > 0 ? ['hand-over', 'turn'] : ['turn'];
  if (name === 'gate') return ['gate'];
  if (name !== 'mirror') return [];
  return input.events.some(({ by }) => by === 'default') ? ['default', 'mirror'] : ['mirror'];
}

async function watchActivities() {
  const { Context } = await import('@temporalio/activity');
  const { Durability } = await import(pathToFileURL(join(dirname(process.argv[1]), '../activities/durable.js')));
  const watched = ([name, activity]) => [
    name,
    async (...args) => {
      const { workflowExecution, activityId } = Context.current().info;
      const about = { name, activity: `${workflowExecution.runId} ${activityId}` };
      const effects = effectsOfActivity(name, args[0]);
      pass('start', about);
      // The workflow takes a default by itself, so its mirror is the first that can be seen of it.
      for (const effect of effects) pass(effect === 'default' ? 'after default' : `before ${effect}`);
      const result = await activity(...args).finally(() => pass('end', about));
      for (const effect of effects) if (effect !== 'default') pass(`after ${effect}`);
      if (name === 'mirror') args[0].rows.filter(hasDeadline).forEach(passJustBefore);
      return result;
    },
  ];
  const { wrap } = Durability.prototype;
  Durability.prototype.wrap = function (activities) {
    return wrap.call(this, Object.fromEntries(Object.entries(activities).map(watched)));
  };
}

const hasDeadline = ({ kind, data }) => kind === 'ask' && data.state === 'open' && data.deadlineAt !== null;

function passJustBefore({ data: { deadlineAt } }) {
  const left = () => Date.parse(deadlineAt) - Date.now();
  setTimeout(() => left() > 0 && pass('before default'), left() - 300);
}

if (isMainThread && process.argv[1]?.endsWith('supervisor-main.js')) {
  watchPrograms();
  await watchActivities();
  pass('start-up');
}
