// The supervisor's socket, in the root, where only its owner can reach it. A command sends its environment, so that
// keys never touch the disk, and keeps the connection, so that the supervisor does not exit while it is needed.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Root } from '../../lib/root/root.ts';

/** Relative, because the system cuts a socket's path at about a hundred bytes. */
const SOCKET = 'control.sock';

/**
 * The root must be the working directory.
 * @returns The function that says when a command was last connected, or Infinity while one is.
 */
export async function serveControlSocket(learn: (env: NodeJS.ProcessEnv) => void): Promise<() => number> {
  let connected = 0;
  let lastClosed = Date.now();
  rmSync(SOCKET, { force: true });
  const server = createServer((socket) => {
    connected++;
    socket.once('close', () => {
      connected--;
      lastClosed = Date.now();
    });
    createInterface({ input: socket.on('error', () => undefined) })
      .on('error', () => undefined)
      .once('line', (line) => {
        if (line.endsWith('}')) learn(JSON.parse(line) as NodeJS.ProcessEnv);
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
  socket.write(`${JSON.stringify(process.env)}\n`);
  const answered = await new Promise<boolean>((resolve) => {
    socket.setTimeout(limitMs, () => resolve(false));
    socket.once('data', () => resolve(true)).once('close', () => resolve(false));
  });
  if (answered) return socket.setTimeout(0).unref();
  socket.destroy();
  return undefined;
}
