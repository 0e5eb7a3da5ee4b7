import { createServer, type Server, type Socket } from 'node:net';

const MAX_CONNECTIONS = 512;

/** The servers that take one sandbox's connections, and those connections. */
export class Connections {
  private readonly servers: Server[] = [];
  private readonly sockets = new Set<Socket>();

  /** @returns A server that does not listen yet. */
  serve(handle: (socket: Socket) => void): Server {
    const server = createServer({ allowHalfOpen: true }, (socket) => {
      this.sockets.add(socket.once('close', () => this.sockets.delete(socket)));
      handle(socket);
    });
    server.maxConnections = MAX_CONNECTIONS;
    this.servers.push(server.on('error', () => undefined));
    return server;
  }

  close(): void {
    for (const server of this.servers) server.close();
    for (const socket of this.sockets) socket.destroy();
  }
}
