// The supervisor's socket, in the root, where only its owner can reach it. A command sends its environment, so that
// keys never touch the disk, and keeps the connection, so that the supervisor does not exit while it is needed.
import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { connect, createServer, type Server, type Socket } from 'node:net';
import { createInterface } from 'node:readline';
import type { Root } from '../../lib/root/root.ts';

/** Relative, because the system cuts a socket's path at about a hundred bytes. */
const SOCKET = 'control.sock';

export class ControlServer {
  /** When a command was last connected, or Infinity while one is. */
  lastNeeded = Date.now();
  private connected = 0;
  private readonly server: Server;

  /** The root must be the working directory. */
  constructor(learn: (env: NodeJS.ProcessEnv) => void) {
    rmSync(SOCKET, { force: true });
    this.server = createServer((socket) => {
      this.count(1);
      socket.on('error', () => undefined).once('close', () => this.count(-1));
      createInterface({ input: socket })
        .on('error', () => undefined)
        .once('line', (line) => {
          if (line.endsWith('}')) learn(JSON.parse(line) as NodeJS.ProcessEnv);
          socket.write('\n');
        });
    }).listen(SOCKET);
  }

  async ready(): Promise<void> {
    if (!this.server.listening) await once(this.server, 'listening');
  }

  private count(change: number): void {
    this.connected += change;
    this.lastNeeded = this.connected > 0 ? Infinity : Date.now();
  }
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
