// The fleet.yaml that `fleet init` is about to write, and its text.
import { stringify } from 'yaml';
import { type Config, parseConfig } from '../../config/config.ts';
import { oneLine, plural } from '../../text/format.ts';
import { COMMAND_ORDER, type CommandKey, type Tried, type TryCommand } from '../doctor/try-commands.ts';
import { type AgentRoles, FULL_QUORUM } from './agent-roles.ts';

export type Commands = Partial<Record<CommandKey, string>>;

export interface ConfigDraft {
  commands: Commands & { test: string };
  /** Commands that were red. They are written as comments, so that the user can enable them later. */
  red: Commands;
  /** The lint gate with the repository's pre-commit hook in it, where that is only offered. */
  offered?: string;
  cache: string[];
  roles: AgentRoles;
}

/** A gate that passed because there are no tests would let anything land. */
export const NO_TEST = 'echo "Put the command that runs your tests in gates.test in fleet.yaml"; exit 1';

export const configOf = (draft: ConfigDraft): Config => parseConfig(textOf(draft), 'fleet.yaml');

export function textOf(draft: ConfigDraft): string {
  const sections = [installation(draft), gates(draft), agents(draft.roles), review(draft.roles), limits(draft)];
  return sections
    .filter((lines) => lines.length > 0)
    .map((lines) => `${lines.join('\n')}\n`)
    .join('\n');
}

/** One line of YAML, whatever the value holds. */
const inline = (value: unknown): string =>
  typeof value === 'string' && value.includes('\n')
    ? JSON.stringify(value)
    : stringify(value, {
        lineWidth: 0,
        collectionStyle: 'flow',
        singleQuote: true,
        flowCollectionPadding: !Array.isArray(value),
      }).trim();

function commandLines({ commands, red }: ConfigDraft, key: CommandKey, remark?: string): string[] {
  return [
    ...(commands[key] ? [`${key}: ${inline(commands[key])}${remark ? ` # ${remark}` : ''}`] : []),
    ...(red[key] ? [`# ${key}: ${inline(red[key])} # left out: it was red when fleet init tried it`] : []),
  ];
}

function installation(draft: ConfigDraft): string[] {
  const lines = [
    ...commandLines(draft, 'setup'),
    ...commandLines(draft, 'relock', 'after an agent changed a manifest'),
  ];
  return lines.length > 0 ? ['# Installing dependencies. Only these commands reach your registries.', ...lines] : [];
}

function gates(draft: ConfigDraft): string[] {
  const lines = (['build', 'lint_fix', 'lint', 'test'] as const).flatMap((key) => [
    ...commandLines(draft, key),
    ...(key === 'lint' && draft.offered ? [`# lint: ${inline(draft.offered)} # with your pre-commit hook`] : []),
  ]);
  return [
    '# Nothing lands unless these pass. They run in a sandbox, with no network.',
    'gates:',
    ...lines.map((line) => `  ${line}`),
  ];
}

function agents({ members }: AgentRoles): string[] {
  const [{ name: first, source }] = members;
  return [
    source ? '# Each agent uses the login that its program already has.' : '# fleet init found no agent with a login.',
    'agents:',
    ...members.map(({ name, entry }) => `  ${name}: ${inline(entry)}`),
    `roles: { worker: ${first}, architect: ${first} } # give the architect your strongest model`,
    "# roles.escalate lists agents for a task that has failed. An agent's `fallback` stands in during a usage limit.",
  ];
}

function review({ reviewers, families }: AgentRoles): string[] {
  const { length } = families;
  return [
    '# Every reviewer must say yes before an epic can be merged.',
    ...(length < FULL_QUORUM ? [`# ${oneLine(quorumNote(families))}`] : []),
    `review: { reviewers: [${reviewers.join(', ')}], families: ${length} }`,
  ];
}

export function quorumNote(families: string[]): string {
  const reached =
    families.length > 0
      ? `${plural(families.length, 'model family')} (${families.join(', ')})`
      : 'no known model family';
  return `Your logins reach ${reached}. Reviewers from ${FULL_QUORUM} share fewer blind spots.`;
}

function limits({ cache }: ConfigDraft): string[] {
  return [
    ...(cache.length > 0 ? [`sandbox: { cache: ${inline(cache)} } # kept between gate runs`] : []),
    '# limits: { budget_usd: 20, budget_tokens: 20000000 } # an epic pauses at either',
  ];
}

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

  for (const key of COMMAND_ORDER) {
    if (!commands[key] || commands[key] === NO_TEST || (await isGreen(key)) || key === 'test') continue;
    if (key === 'setup') break;
    red[key] = commands[key];
    commands[key] = key === 'lint' && red.lint !== plainLint ? plainLint : undefined;
    if (commands[key] && !(await isGreen(key))) commands[key] = undefined;
  }
  return tried;
}
