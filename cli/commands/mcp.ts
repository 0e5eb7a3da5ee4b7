import { serveStdio } from '@modelcontextprotocol/server/stdio';
import type { CliContext } from '../context.ts';
import { createMcpServer } from '../mcp/server.ts';
import { inform } from '../output.ts';

/** Serves until stdin closes. Stdout belongs to the protocol. */
export function mcp({ rootPath }: CliContext): void {
  serveStdio(() => createMcpServer(rootPath), { onerror: ({ message }) => inform(message) });
}
