// Which of a config's commands are tried in the sandbox, and in what order.
import type { Config } from '../../config/config.ts';
import { type CommandKey, commandOf, type Tried, type TryCommand } from '../doctor/try-commands.ts';
import { configOf, type ConfigDraft, NO_TEST } from './config-draft.ts';

/** `lint` comes before its fixer, which is judged more strictly where there is no `lint`. */
const ORDER: CommandKey[] = ['setup', 'build', 'lint', 'lint_fix', 'test_quick', 'test', 'relock'];

/**
 * Tries each command, and takes a red one out of the draft if an epic can do without it.
 * @param plainLint The lint gate without the pre-commit hook, to fall back on.
 */
export async function tryDraft(draft: ConfigDraft, tryCommand: TryCommand, plainLint?: string): Promise<Tried[]> {
  const { commands, red } = draft;
  const tried: Tried[] = [];
  async function isGreen(key: CommandKey): Promise<boolean> {
    const result = await tryCommand(key, configOf(draft));
    tried.push(result);
    return result.failure === undefined;
  }

  for (const key of ORDER) {
    if (!commands[key] || commands[key] === NO_TEST || (await isGreen(key)) || key === 'test') continue;
    if (key === 'setup') break;
    red[key] = commands[key];
    commands[key] = key === 'lint' && red.lint !== plainLint ? plainLint : undefined;
    if (commands[key] && !(await isGreen(key))) commands[key] = undefined;
  }
  return tried;
}

/** Tries each command, up to a red one that all later gates depend on. */
export async function tryConfig(config: Config, tryCommand: TryCommand): Promise<Tried[]> {
  const tried: Tried[] = [];
  for (const key of ORDER.filter((each) => commandOf(config, each))) {
    const result = await tryCommand(key, config);
    tried.push(result);
    if (result.failure && (key === 'setup' || key === 'build')) break;
  }
  return tried;
}
