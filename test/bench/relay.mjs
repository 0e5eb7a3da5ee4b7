// Lets any model play one of Fleet's roles. As a `command` agent, this holds a turn open inside Fleet's sandbox. Whoever
// plays the role reads the prompt, runs commands in that sandbox and answers, all through a folder that both can write.
//
//   agents: { relay: { driver: command, command: [node, /PATH/relay.mjs, agent, /FOLDER], family: NAME } }
//   sandbox: { read: [/PATH/relay.mjs], write: [/FOLDER] }
//   limits: { agent_idle: 2h, agent_timeout: 2h }
//
//   relay.mjs list /FOLDER     the turns that wait, one a line
//   relay.mjs prompt TURN      prints its prompt
//   relay.mjs run TURN         runs the script on stdin in its workspace
//   relay.mjs answer TURN      ends it, with stdin as the last message
//
// A turn's folder holds only its socket. A transcript there could be read from any other turn's sandbox.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';

async function holdTurn(folder) {
  const prompt = await text(process.stdin);
  const { FLEET_EPIC: epic, FLEET_STEP: step, FLEET_TASK: task } = process.env;
  const turn = mkdtempSync(join(folder, `${[epic, step, task].filter(Boolean).join('.').slice(0, 40)}-`));
  const verbs = {
    list: (_, socket) => socket.end(`${turn}\n`),
    prompt: (_, socket) => socket.end(prompt),
    async run(script, socket) {
      // Fleet logs what comes on stderr, and takes it as a sign of life.
      console.error(`$ ${script}`);
      const shell = spawn('bash', ['-c', `exec 2>&1\n${script}`], { stdio: ['ignore', 'pipe', 'ignore'] });
      shell.stdout.on('data', (bytes) => socket.writable && socket.write(bytes));
      // A server that the script leaves running keeps the pipe open, so its end is not waited for.
      const [code] = await once(shell, 'exit');
      setTimeout(() => socket.end(`[exit code ${code}]\n`), 50);
    },
    answer(message, socket) {
      rmSync(turn, { recursive: true });
      socket.end('The turn is over.\n', () => process.stdout.write(message, () => process.exit()));
    },
  };
  createServer({ allowHalfOpen: true }, async (socket) => {
    let request = '';
    socket.setEncoding('utf8').on('data', (part) => (request += part));
    socket.on('error', () => undefined);
    await once(socket, 'end');
    const { verb, input } = JSON.parse(request);
    await verbs[verb](input, socket);
  }).listen(join(turn, 'socket'));
}

const ask = (turn, verb, input) => text(connect(join(turn, 'socket')).end(JSON.stringify({ verb, input })));

const [verb, path] = process.argv.slice(2);
if (verb === 'agent') await holdTurn(path);
else if (verb === 'list') {
  // A turn that Fleet has ended leaves a socket that nothing listens on.
  for (const name of readdirSync(path)) process.stdout.write(await ask(join(path, name), verb).catch(() => ''));
} else if (['prompt', 'run', 'answer'].includes(verb)) {
  process.stdout.write(await ask(path, verb, verb === 'prompt' ? '' : await text(process.stdin)));
} else {
  console.error('Use it as: relay.mjs list FOLDER, or relay.mjs prompt|run|answer TURN');
  process.exitCode = 2;
}
