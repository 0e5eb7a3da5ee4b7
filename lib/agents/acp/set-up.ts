// Makes a driver's protocol from what is particular to one program.
import { shellWord } from '../../text/shell-quote.ts';
import type { AgentOptions } from '../driver.ts';
import type { Access } from '../logins/access.ts';
import type { ProgramProtocol, ProgramStart, ProgramTurn } from '../program/agent-program.ts';
import { connect, initialize } from './connection.ts';
import { type Dialect, PromptTurn } from './prompt-turn.ts';

export interface AcpProgram extends Dialect {
  /** @param access Missing for a handshake. */
  setUp(turn: ProgramTurn, access?: Access): Omit<ProgramStart, 'connect'>;
}

export function acpProtocol(program: AcpProgram): Required<Omit<ProgramProtocol, 'ping'>> {
  return {
    start: (turn, access) => ({
      ...program.setUp(turn, access),
      savesOnExit: true,
      connect: (channel) => connect(channel, new PromptTurn(turn, channel, program)),
    }),
    handshake: (turn) => ({
      ...program.setUp(turn),
      connect: (channel) =>
        connect(channel, {
          run: async (agent) => ({
            kind: 'finished',
            message: (await initialize(agent, channel)).agentInfo?.version ?? '',
          }),
        }),
    }),
    UNGUARDED_TOOLS: ['read', 'search', 'think', 'fetch', 'switch_mode'],
  };
}

/** The option that starts a preset's server, unless the agent's entry has it already. */
export const acpOption = ({ command = [], args }: AgentOptions): string[] =>
  [...command, ...args].some((word) => /^--(experimental-)?acp$/.test(word)) ? [] : ['--acp'];

/**
 * A shell command that makes a folder of the private home last for the conversation, unless `setup` has made it.
 *
 * @param folder A shell word.
 */
export const keepInState = (folder: string, kept: string): string =>
  `f=${folder}; mkdir -p "\${f%/*}" ${shellWord(kept)}; [ -d "$f" ] && [ ! -L "$f" ] || ln -sfn ${shellWord(kept)} "$f"`;

/** A shell word for the workspace's path as a JSON string. */
export const PWD_AS_JSON = String.raw`"\"$(printf %s "$PWD" | sed 's/["\\]/\\&/g')\""`;
