// Tries a draft's commands one by one, so that one that cannot run here costs none of the others.
import type { Project, Proposal } from '../../config/detect/detect.ts';
import { oneLine, tail } from '../../text/format.ts';
import { COMMAND_ORDER, type CommandKey, type Tried, type TryCommand } from '../doctor/try-commands.ts';
import { type ConfigDraft, configOf, NO_TEST } from './config-draft.ts';

export interface TriedPart extends Tried {
  /** Whether fleet.yaml has it. */
  kept: boolean;
  /** The file of CI that it is from. */
  source?: string;
}

/** Takes each service that does not start out of the draft, or every gate would be red. @returns A sentence on each. */
export async function tryServices(draft: ConfigDraft, tryCommand: TryCommand): Promise<string[]> {
  const unstarted: string[] = [];
  for (const [name, service] of Object.entries(draft.services)) {
    const alone = { ...draft, commands: { test: [`: that ${name} starts`] }, services: { [name]: service } };
    const { failure } = await tryCommand('test', configOf(alone));
    if (!failure) continue;
    delete draft.services[name];
    unstarted.push(`${name} is left out, since it did not start: ${oneLine(tail(failure, 300))}`);
  }
  return unstarted;
}

/**
 * Takes each red command out of the draft, if an epic can do without it.
 * @param isTestGiven The user named the test command, which may need no setup.
 */
export async function tryDraft(
  draft: ConfigDraft,
  proposals: Project['proposals'],
  tryCommand: TryCommand,
  isTestGiven: boolean,
): Promise<TriedPart[]> {
  const { commands, red } = draft;
  const tried: TriedPart[] = [];
  async function attempt(key: CommandKey, parts: string[], source?: string): Promise<TriedPart> {
    const result = await tryCommand(key, configOf({ ...draft, commands: { ...commands, [key]: parts } }));
    const part = { ...result, source, kept: true };
    tried.push(part);
    return part;
  }
  function leaveOut(key: CommandKey, part: TriedPart, command = part.command): void {
    part.kept = false;
    red[key] = [...(red[key] ?? []), command];
  }

  /** Each try installs everything anew, so the parts are tried apart only if the whole is red. */
  async function trySetup(parts: Proposal[]): Promise<boolean> {
    const mayDrop = ({ isOptional }: Proposal): boolean => isOptional === true || isTestGiven;
    const whole = await attempt('setup', commands.setup ?? []);
    if (!whole.failure || !parts.some(mayDrop)) return !whole.failure;
    tried.pop();
    const kept: string[] = [];
    for (const part of parts) {
      const isWhole = kept.length === parts.length - 1;
      const result = isWhole ? whole : await attempt('setup', [...kept, part.command]);
      if (isWhole) tried.push(whole);
      result.command = part.command;
      if (!result.failure) kept.push(part.command);
      else if (mayDrop(part)) leaveOut('setup', result);
      else return false;
    }
    commands.setup = kept;
    return true;
  }

  async function tryParts(key: CommandKey, parts: Proposal[]): Promise<void> {
    const queue = [...parts];
    const results: TriedPart[] = [];
    for (const { command, source, fallbacks = [] } of queue) {
      const result = await attempt(key, [command], source);
      results.push(result);
      if (!result.failure) continue;
      // Red tests stay a gate, unless they are CI's variant of tests that are tried in their place.
      if (key !== 'test' || fallbacks.length > 0) leaveOut(key, result);
      queue.push(
        ...fallbacks
          .filter((other) => queue.every((part) => part.command !== other))
          .map((other) => ({ command: other })),
      );
    }
    commands[key] = results.filter(({ kept }) => kept).map(({ command }) => command);
  }

  if (proposals.setup.length > 0 && !(await trySetup(proposals.setup))) return tried;
  // A package manager that could not install cannot update its lockfile either.
  if (proposals.setup.length > 0 && commands.setup?.length === 0) commands.relock = [];
  for (const key of COMMAND_ORDER) {
    if (key === 'setup' || key === 'test_quick' || commands[key]?.length === 0 || commands[key]?.[0] === NO_TEST)
      continue;
    await tryParts(key, proposals[key]);
  }
  return tried;
}
