import type { CliContext } from '../context.ts';
import { inform } from '../output.ts';
import { servePage } from '../web/server.ts';

/** It opens no browser: that would put the token on a command line, which every user of the machine can read. */
export async function ui(context: CliContext, { port }: { port?: number }): Promise<void> {
  context.report({ url: await servePage(context.root, port) }, ({ url }) => url);
  inform('Open that link. Whoever has it can steer this fleet, until Ctrl-C stops the page.');
}
