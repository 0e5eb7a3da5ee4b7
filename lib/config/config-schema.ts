import * as z from 'zod';
import { DRIVER_NAMES, driverOf } from '../agents/drivers.ts';
import { isLoopback } from '../sandbox/network/addresses.ts';
import { targetsOf } from '../sandbox/network/hosts.ts';
import { SANDBOX_KINDS } from '../sandbox/open.ts';
import { quoted } from '../text/spelling.ts';
import {
  checked,
  choice,
  command,
  duration,
  expected,
  flag,
  matching,
  numeric,
  section,
  trimmed,
  wholeNumber,
} from './fields.ts';
import { globs, names, paths, words } from './list-fields.ts';
import { familyOf } from './model-families.ts';
import { servicesSchema } from './service-schema.ts';

const count = wholeNumber(1);
const dollars = expected('a number above 0, such as 20 or 7.50');

const variables = names(
  // The entry is not shown, because it may be `NAME=secret`.
  checked((name) => (/^[A-Za-z_]\w*$/.test(name) ? undefined : 'must be only the name of a variable, with no $ or =')),
);

const hosts = names(
  checked((entry) => {
    const targets = targetsOf(entry);
    if (targets.some(({ host, port }) => port < 1024 && (isLoopback(host) || host.endsWith('.localhost'))))
      return `must name a local port of 1024 or more, such as localhost:5432, not ${quoted(entry)}`;
    if (targets.length > 0) return undefined;
    // What comes before an @ may be a password.
    const shown = quoted(entry.slice(entry.lastIndexOf('@') + 1));
    return `must be host or host:port, such as api.example.com, *.example.com or 127.0.0.1:5432, not ${shown}`;
  }).transform((entry) => entry.toLowerCase()),
);

const partsOf = (path: string): string[] => path.split('/').filter((part) => part !== '' && part !== '.');

const checkoutPaths = paths(
  checked((path) => {
    const parts = partsOf(path);
    if (/^(?:\/|~(?:\/|$)|\$\{?HOME|[a-z]:[\\/])/i.test(path) || parts.length === 0 || parts.includes('..')) {
      return `must be a relative path inside the checkout, not ${quoted(path)}`;
    }
    if (parts.some((part) => /^\.(?:git|jj)$/i.test(part))) return `cannot be in .git or .jj, as ${quoted(path)} is`;
    return /[*\\]/.test(path) ? `must be a plain path, with no * or \\, not ${quoted(path)}` : undefined;
  }).transform((path) => partsOf(path).join('/')),
);

const agentSchema = section({
  driver: choice(DRIVER_NAMES).describe('The kind of agent program.'),
  model: trimmed.optional().describe('The model, as the agent program names it.'),
  family: trimmed.optional().describe('Who made the model. Inferred from well-known models and drivers.'),
  command: words
    .refine(([program]) => program?.trim(), 'must start with a program')
    .optional()
    .describe(
      'The program and its first arguments. The `command` and `acp` drivers require it; others run their own name.',
    ),
  args: words.default([]).describe('More arguments for the program.'),
  env: variables.default([]).describe('Names of variables that only this agent gets.'),
  network: hosts.default([]).describe('`host[:port]` entries that only this agent may reach.'),
  guard: z
    .boolean(expected('true or false'))
    .optional()
    .describe('`false` turns off the tool guard, if the driver has one.'),
  fallback: trimmed.optional().describe('The agent that takes its turns during a usage limit or an outage.'),
}).transform((agent) => {
  const family = familyOf(agent, driverOf(agent).family);
  return family === undefined ? agent : { ...agent, family };
});

const gates = section({
  build: command.optional().describe('Compiles or type-checks the project.'),
  lint_fix: command.optional().describe('Runs before `lint`. Its edits are kept in files that the agent changed.'),
  lint: command.optional().describe('Checks style.'),
  test: command.describe('Runs the tests. Nothing lands unless it exits 0.'),
  test_quick: command.optional().describe('Replaces `test` in attempts, never at the wave gate.'),
});

const roles = section({
  worker: trimmed.optional().describe('The agent that edits code. Default: the first agent.'),
  architect: trimmed.optional().describe('The agent that frames and replans. Without one, nothing is replanned.'),
  verifier: trimmed.optional().describe('The agent that builds and uses the product before the sign-off.'),
  escalate: names(trimmed).default([]).describe('The agents that get a task, in turn, after each failed attempt.'),
});

const review = section({
  reviewers: names(trimmed).default([]).describe('The agents that review what landed and sign off the epic.'),
  families: wholeNumber(0).prefault(3).describe('How many model families the reviewers must span.'),
});

const waves = section({
  schedule: choice(['rolling', 'lockstep'])
    .prefault('rolling')
    .describe('`rolling` starts a task whenever a slot is free; `lockstep` waits for the whole wave.'),
  size: count.optional().describe('The most tasks in one wave. Default: 16, or 4 in lockstep.'),
  concurrency: count.prefault(3).describe('The most agents that work on tasks at once.'),
});

const limits = section({
  attempts: count
    .optional()
    .describe(
      'Failed attempts after which a task goes to a person. Default: 2, or enough for all of `roles.escalate`.',
    ),
  repairs: wholeNumber(0).prefault(2).describe('Rounds in which an agent may repair a red attempt. 0 turns them off.'),
  fix_rounds: wholeNumber(0).prefault(2).describe('Times that a no at the epic gate is fixed without a person.'),
  max_files: count.prefault(50).describe('The most files that a task may change unasked, besides lockfiles.'),
  agent_timeout: duration.prefault('30m').describe('The longest turn of an agent.'),
  agent_idle: duration.prefault('10m').describe('The longest silence of an agent.'),
  agent_steps: count.prefault(300).describe('The most model steps in one turn.'),
  gate_timeout: duration.prefault('20m').describe('The longest run of one gate.'),
  budget_usd: numeric(z.number(dollars).positive(dollars))
    .optional()
    .describe('What an epic may spend, in US dollars.'),
  budget_tokens: count
    .optional()
    .describe('What an epic may spend, in tokens. With no budget, Fleet sets one by its size.'),
  history_events: wholeNumber(50).prefault(3000).describe('History length at which a workflow continues as new.'),
});

const sandbox = section({
  kind: choice(SANDBOX_KINDS).prefault('auto').describe('The sandbox to use. `auto` never picks `none`.'),
  image: matching(/^\w[\w./:@-]*$/, 'the name of an image')
    .optional()
    .describe('The image of a `container` sandbox.'),
  engine: choice(['podman', 'docker'])
    .optional()
    .describe('What runs containers. Default: the first that is installed.'),
  read: paths(trimmed).default([]).describe('Host paths, such as `~/sdk`, that agents, setup and gates may read.'),
  write: paths(trimmed).default([]).describe('Host paths that agents, setup and gates may write.'),
  cache: checkoutPaths.default([]).describe('Ignored build folders to keep between runs, such as `target`.'),
  copy: checkoutPaths.default([]).describe('Ignored files that a workspace needs. They are never committed.'),
  env: variables.default([]).describe('Names of variables to pass in.'),
  network: hosts.default([]).describe('`host[:port]` entries that agents and gates may reach.'),
});

const commits = section({
  subject: matching(/^.*\{title\}.*$/, 'one line with {title} in it, such as "{epic}: {title}"')
    .optional()
    .describe("The subject of a task's commit, from `{title}`, `{task}` and `{epic}`."),
  author: matching(/^[^<>\n]*[^<>\s] <[^<>\s]+>$/, 'a name and an address, such as Release Bot <bot@example.com>')
    .optional()
    .describe("The author and committer of agents' commits."),
  signoff: flag.optional().describe('Adds a `Signed-off-by` line for `author`.'),
});

const runners = section({
  remote: checked((url) =>
    // The value is not shown, because it may hold a password.
    /^(?:\/|[^\s/-][^\s/]*:)\P{Cc}*$/u.test(url)
      ? undefined
      : "must be a git URL or an absolute path, not a remote's name",
  ).describe('A private git remote that the supervisor and every runner can fetch from and push to.'),
  lost_after: duration
    .refine((ms) => ms >= 5000, 'must be at least 5s')
    .prefault('1m')
    .describe('How long a runner may be silent before its attempts go to another.'),
});

export const configSchema = section({
  base: matching(/^(?!-)[^\s~^:?*[\\]+$/, 'the name of a branch')
    .optional()
    .describe('The branch that epics start from and merge into. Default: the one checked out.'),
  sync: choice(['auto', 'manual'])
    .prefault('auto')
    .describe('`auto` merges a base that has moved into the epic before its last gate. `manual` leaves that to you.'),
  setup: command
    .optional()
    .describe('Prepares dependencies. Runs again when a manifest or a file that it read changes.'),
  relock: command.optional().describe('Updates the lockfile after an agent changed a manifest.'),
  notify: command.optional().describe('Runs on the host, with an event on stdin, when a person is needed.'),
  gates: gates.describe('The shell commands that decide what is green.'),
  services: servicesSchema.optional().describe('Programs of which each gate, check and agent gets its own copy.'),
  agents: z.record(z.string(), agentSchema, expected('names, each with its agent')).describe('The agents, by name.'),
  roles: roles.prefault({}).describe('Which agent does what.'),
  review: review.prefault({}).describe('Model review. `families: 0` with no reviewers turns it off.'),
  waves: waves.prefault({}).describe('How tasks are scheduled.'),
  limits: limits.prefault({}).describe('Bounds on attempts, time and money. A duration needs a unit, as in `30m`.'),
  commits: commits.prefault({}).describe('How the commits on the epic branch are written.'),
  protect: globs.default([]).describe('Globs that no task may change without `may_touch`.'),
  sandbox: sandbox.prefault({}).describe('What agents, setup and gates get besides their workspace.'),
  runners: runners
    .optional()
    .describe('Sends attempts to `fleet worker` processes, and runs none beside the supervisor.'),
});
