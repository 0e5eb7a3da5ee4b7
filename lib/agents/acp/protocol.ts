import { basename } from 'node:path';
import { shellWord } from '../../text/shell-quote.ts';
import { acpProtocol, keepInState } from './set-up.ts';

export const { start, handshake, UNGUARDED_TOOLS } = acpProtocol({
  setUp({ agent, state }) {
    const name = shellWord(basename(agent.command?.[0] ?? ''));
    // The private home lasts one turn, and these are the usual places for a program's sessions.
    const folders = [`"$HOME"/.${name}`, `"$HOME"/.local/share/${name}`];
    const links = folders.map((folder, index) => keepInState(folder, `${state}/sessions-${index}`));
    return { args: agent.args, prelude: links.join('\n') };
  },
  choosesModelInSession: true,
});
