// The supervisor's socket, in the root, where only its owner can reach it. A command sends its environment, so that
// keys never touch the disk, and keeps the connection, so that the supervisor does not exit while it is needed.
// Each later line is a call, or the reply to one, in JSON.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import { hintOf, messageOf, UnconfirmedError } from '../../lib/errors.ts';
import type { Root } from '../../lib/root/root.ts';
import type { WorkflowCalls } from './workflow-calls.ts';

/** Relative, because the system cuts a socket's path at about a hundred bytes. */
const SOCKET = 'control.sock';

interface SocketCall {
  id: number;
  name: keyof WorkflowCalls;
  args: unknown[];
}

interface SocketReply {
  id: number;
  value?: unknown;
  error?: string;
  /** Only an error that a person has to act on has one. Asking again will not help then. */
  hint?: string;
}

/**
 * The root must be the working directory.
 * @returns The function that says when a command was last connected, or Infinity while one is.
 */
export async function serveControlSocket(
  learn: (env: NodeJS.ProcessEnv) => void,
  calls: WorkflowCalls,
): Promise<() => number> {
  let connected = 0;
  let lastClosed = Date.now();
  rmSync(SOCKET, { force: true });
  const server = createServer((socket) => {
    connected++;
    socket.once('close', () => {
      connected--;
      lastClosed = Date.now();
    });
    let isGreeted = false;
    onMessage(socket, (message) => {
      if (isGreeted) return void answer(calls, message as SocketCall).then((reply) => send(socket, reply));
      isGreeted = true;
      learn(message as NodeJS.ProcessEnv);
      socket.write('\n');
    });
  });
  await once(server.listen(SOCKET), 'listening');
  return () => (connected > 0 ? Infinity : lastClosed);
}

/** Undefined if no supervisor answers in time. The socket does not keep this process alive. */
export async function connectToSupervisor(root: Root, limitMs: number): Promise<Socket | undefined> {
  const here = process.cwd();
  process.chdir(root.path);
  const socket = connect(SOCKET).on('error', () => undefined);
  process.chdir(here);
  send(socket, process.env);
  const answered = await new Promise<boolean>((resolve) => {
    socket.setTimeout(limitMs, () => resolve(false));
    socket.once('data', () => resolve(true)).once('close', () => resolve(false));
  });
  if (answered) return socket.setTimeout(0).unref();
  socket.destroy();
  return undefined;
}

/** Makes calls over a socket that `connectToSupervisor` has opened. */
export class SupervisorCaller {
  private readonly waiting = new Map<number, (reply: Omit<SocketReply, 'id'>) => void>();
  private calls = 0;

  constructor(private readonly socket: Socket) {
    onMessage(socket, (reply) => this.waiting.get((reply as SocketReply).id)?.(reply as SocketReply));
    socket.once('close', () => this.waiting.forEach((settle) => settle({ error: 'the supervisor has ended' })));
  }

  call(name: SocketCall['name'], args: unknown[], limitMs: number): Promise<unknown> {
    const id = ++this.calls;
    return new Promise((resolve, reject) => {
      const settle = ({ value, error, hint }: Omit<SocketReply, 'id'>): void => {
        clearTimeout(timer);
        this.waiting.delete(id);
        if (error === undefined) resolve(value);
        else if (hint)
          reject(new UnconfirmedError(error, `${hint}\nThen see whether the command took effect: fleet status`));
        else reject(new Error(error));
      };
      // It also keeps this process alive, which the socket does not.
      const timer = setTimeout(() => settle({ error: 'the supervisor is silent' }), limitMs);
      this.waiting.set(id, settle);
      send(this.socket, { id, name, args } satisfies SocketCall);
    });
  }
}

async function answer(calls: WorkflowCalls, { id, name, args }: SocketCall): Promise<SocketReply> {
  try {
    return { id, value: await (calls[name] as (...given: unknown[]) => Promise<unknown>)(...args) };
  } catch (error) {
    return { id, error: messageOf(error), hint: hintOf(error) };
  }
}

/** Node 24 also ends a line at the two separators that JSON leaves as they are. */
function send(socket: Socket, message: object): void {
  const line = JSON.stringify(message).replaceAll('\u2028', '\\u2028').replaceAll('\u2029', '\\u2029');
  socket.write(`${line}\n`);
}

function onMessage(socket: Socket, handle: (message: unknown) => void): void {
  createInterface({ input: socket.on('error', () => undefined) })
    .on('error', () => undefined)
    .on('line', (line) => {
      let message: unknown;
      try {
        message = JSON.parse(line);
      } catch {
        // A process that is killed while it writes leaves half a line.
        return void socket.destroy();
      }
      handle(message);
    });
}
