// The fleet.yaml that `fleet init` is about to write, and its text.
import { stringify } from 'yaml';
import { type Config, parseConfig } from '../../config/config.ts';
import type { Service } from '../../config/service-schema.ts';
import { oneLine, plural } from '../../text/format.ts';
import type { CommandKey } from '../doctor/try-commands.ts';
import { type AgentRoles, FULL_QUORUM } from './agent-roles.ts';

/** For each key, the commands that `&&` joins into its value. */
export type Commands = Partial<Record<CommandKey, string[]>>;

export interface ConfigDraft {
  commands: Commands;
  /** Commands that were red. They are written as comments, so that the user can enable them later. */
  red: Commands;
  /** What would run the repository's pre-commit hook, where that is only offered. */
  offered?: string;
  cache: string[];
  services: Record<string, Service>;
  roles: AgentRoles;
}

/** A gate that passed because there are no tests would let anything land. */
export const NO_TEST = 'echo "Put the command that runs your tests in gates.test in fleet.yaml"; exit 1';

/** A longer value has each of its commands on a line of its own. */
const FOLD_AFTER = 80;

export const configOf = (draft: ConfigDraft): Config => parseConfig(textOf(draft), 'fleet.yaml');

export function textOf(draft: ConfigDraft): string {
  const sections = [
    installation(draft),
    gates(draft),
    services(draft),
    agents(draft.roles),
    review(draft.roles),
    limits(draft),
  ];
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
  const parts = commands[key] ?? [];
  const [joined, comment] = [parts.join(' && '), remark ? ` # ${remark}` : ''];
  const isFolded = parts.length > 1 && joined.length > FOLD_AFTER && !/\p{Cc}/u.test(joined);
  const lines = isFolded
    ? [`${key}: >-${comment}`, ...parts.map((part, at) => `  ${part}${at < parts.length - 1 ? ' &&' : ''}`)]
    : [`${key}: ${inline(joined)}${comment}`];
  return [
    ...(parts.length > 0 ? lines : []),
    ...(red[key] ?? []).map((part) => `# ${key}: ${inline(part)} # left out: it was red when fleet init tried it`),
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
  const hooked = draft.offered && [...(draft.commands.lint ?? []), draft.offered].join(' && ');
  const lines = (['build', 'lint_fix', 'lint', 'test'] as const).flatMap((key) => [
    ...commandLines(draft, key),
    ...(key === 'lint' && hooked ? [`# lint: ${inline(hooked)} # with your pre-commit hook`] : []),
  ]);
  return [
    '# Nothing lands unless these pass. They run in a sandbox, with no network.',
    'gates:',
    ...lines.map((line) => `  ${line}`),
  ];
}

function services({ services }: ConfigDraft): string[] {
  if (Object.keys(services).length === 0) return [];
  const text = stringify({ services }, { lineWidth: 0 }).trimEnd();
  return ['# Each gate, check and agent gets its own copy of these. Take out any that your tests do not use.', text];
}

function agents({ members, reviewers }: AgentRoles): string[] {
  const [{ name: first, source }] = members;
  return [
    source ? '# Each agent uses the login that its program already has.' : '# fleet init found no agent with a login.',
    'agents:',
    ...members.map(({ name, entry }) => `  ${name}: ${inline(entry)}`),
    `roles: { worker: ${first}, architect: ${first}, verifier: ${reviewers.at(-1)} } # give the architect your strongest model`,
    "# roles.escalate lists agents for a task that has failed. An agent's `fallback` stands in during a usage limit.",
  ];
}

function review({ reviewers, families }: AgentRoles): string[] {
  const { length } = families;
  return [
    '# Every reviewer must say yes before an epic can be merged.',
    ...(length < FULL_QUORUM ? quorumNote(families).map((sentence) => `# ${oneLine(sentence)}`) : []),
    `review: { reviewers: [${reviewers.join(', ')}], families: ${length} }`,
  ];
}

/** What review does with these families, and what one more would add. */
export function quorumNote(families: string[]): string[] {
  const reached =
    families.length > 0
      ? `${plural(families.length, 'model family')} (${families.join(', ')})`
      : 'no known model family';
  const gain =
    families.length > 1
      ? ['A third would break the tie when two reviewers disagree about a finding.']
      : [
          'Review works: a new session of the same model reads each change, and checks its own findings.',
          'A second family would catch mistakes that this model makes and also overlooks, and would judge its findings.',
        ];
  return [`Your logins reach ${reached}.`, ...gain];
}

function limits({ cache }: ConfigDraft): string[] {
  return [
    ...(cache.length > 0 ? [`sandbox: { cache: ${inline(cache)} } # kept between gate runs`] : []),
    '# limits: { budget_usd: 20, budget_tokens: 20000000 } # an epic pauses at either',
  ];
}
