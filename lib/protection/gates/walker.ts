import type { Tree } from '../tree.ts';
import type { Guard } from './guard.ts';

/** What the readers of Makefiles and of package.json need to follow the commands that they find. */
export interface Walker {
  readonly tree: Tree;
  /** What messages call the command: "the test gate", "setup". */
  readonly gate: string;
  readonly guards: Guard[];
  /** True only the first time for each key, which ends every cycle. */
  isFirstVisit(...key: string[]): boolean;
  /** Follows a command that starts in a shell of its own. */
  followShell(text: string, folder: string): Promise<void>;
  /** Follows a program that another one starts without a shell. */
  followProgram(words: string[], folder: string): Promise<void>;
}
