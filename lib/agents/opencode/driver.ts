import { pathToFileURL } from 'node:url';
import { z } from 'zod';
import { type AgentProgram, type ProgramEnd, INSIDE, type ProgramChannel } from '../program/agent-program.ts';
import type { Turn } from '../driver.ts';
import { shareInstructions } from '../program/instructions.ts';
import { opencodeAccess, opencodeLogins } from './login.ts';
import { mayRetry } from '../program/model-failure.ts';
import { amount, callLine, priceOf, reader } from '../program/event-parsing.ts';

/** opencode asks again without end when a stream stops short. */
const MAX_CUT_STREAMS = 3;

const CONFIG = { share: 'disabled', snapshot: false };
const PLUGIN = `export * from ${JSON.stringify(pathToFileURL(`${INSIDE}/opencode-plugin.js`).href)};`;

// opencode would go back to the folder in which a session began, and a later turn may have another workspace.
const MOVE_SESSIONS = `f="$OPENCODE_DB.folder"
if [ -f "$f" ] && [ "$(cat "$f")" != "$PWD" ]; then
  program db "update session set directory = '$(printf %s "$PWD" | sed "s/'/''/g")'" </dev/null >/dev/null
fi
printf %s "$PWD" >"$f"`;

// Turning the repository's config off turns its instructions and its subagents off too.
const INSTRUCTIONS = shareInstructions({
  readsFirstOf: [],
  readsSkillsIn: ['.agents/skills', '.claude/skills'],
  personalFile: '"$HOME/.config/opencode/AGENTS.md"',
  personalSkills: '"$HOME/.agents/skills"',
});
const SUBAGENTS = 'for name in agent agents; do ln -sfn "$PWD/.opencode/$name" "$HOME/.config/opencode/$name"; done';

const ENV = {
  OPENCODE_DISABLE_PROJECT_CONFIG: '1',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
};

export const opencode: AgentProgram = {
  name: 'opencode',
  loginHint: "Set the provider's API key, or log in: opencode auth login",
  guarded: false,
  logins: opencodeLogins,
  access: opencodeAccess,
  ping: ({ modelArgs }) => ({
    args: ['run', '--title', 'Fleet renews the login', ...modelArgs],
    env: { ...ENV, OPENCODE_PERMISSION: '{"*":"deny"}', OPENCODE_DB: ':memory:' },
  }),
  start: (turn, { modelArgs }) => ({
    args: [
      ...['run', '--format', 'json', '--auto', '--title', 'Fleet', ...modelArgs],
      ...(turn.session ? ['--session', turn.session] : []),
      ...turn.agent.args,
    ],
    env: { ...ENV, OPENCODE_CONFIG_CONTENT: JSON.stringify(CONFIG), OPENCODE_DB: `${turn.state.inside}/opencode.db` },
    files: {
      '.config/opencode/plugin/fleet.js': PLUGIN,
      // Unless it looks installed, opencode fetches its plugin library from npm before it loads any plugin.
      '.config/opencode/node_modules/.keep': '',
      '.config/opencode/package-lock.json': '{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}',
    },
    read: [INSIDE],
    prelude: [INSTRUCTIONS, SUBAGENTS, MOVE_SESSIONS].join('\n'),
    forgot: /Session not found/,
    talk: (link) => talk(turn, link),
  }),
};

const step = z.object({
  reason: z.string(),
  cost: amount,
  tokens: z.object({
    input: amount,
    output: amount,
    reasoning: amount,
    cache: z.object({ read: amount, write: amount }),
  }),
});

const error = z.object({
  name: z.string(),
  data: z
    .object({ message: z.string().optional(), statusCode: z.number().optional(), responseBody: z.string().optional() })
    .prefault({}),
});

const event = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start'), sessionID: z.string() }),
  z.object({ type: z.literal('text'), part: z.object({ text: z.string() }) }),
  z.object({
    type: z.literal('tool_use'),
    part: z.object({ tool: z.string(), state: z.object({ input: z.unknown() }) }),
  }),
  z.object({ type: z.literal(['step_finish', 'subagent_step']), part: step }),
  z.object({ type: z.literal('error'), error }),
  z.object({ type: z.literal('idle') }),
  z.object({
    type: z.literal('retry'),
    attempt: z.number(),
    message: z.string(),
    status: z.number().optional(),
    body: z.string().optional(),
    resetsAt: z.number().optional(),
  }),
]);

function talk(turn: Turn, link: ProgramChannel): (event: object) => void {
  let session: string | undefined;
  let said: string[] = [];
  let cutStreams = 0;
  /** How the turn ends if nothing more happens. The plugin's `idle` may overtake the event that tells. */
  let outcome: ProgramEnd | undefined;
  let idle = false;
  link.input(turn.prompt);

  return reader(event, (heard) => {
    switch (heard.type) {
      case 'step_start':
        if (!session) turn.report({ type: 'session', id: (session = heard.sessionID) });
        [said, outcome] = [[], undefined];
        break;
      case 'text':
        said.push(heard.part.text);
        return link.log(heard.part.text);
      case 'tool_use':
        return link.log(callLine(heard.part.tool, heard.part.state.input));
      case 'subagent_step':
      case 'step_finish': {
        const { reason, cost, tokens } = heard.part;
        const total = tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write;
        turn.report({ type: 'step', usage: { tokens: total, usd: priceOf(cost) } });
        if (heard.type === 'subagent_step') return;
        cutStreams = reason === 'unknown' ? cutStreams + 1 : 0;
        if (cutStreams >= MAX_CUT_STREAMS)
          return link.end({ kind: 'unanswered', message: 'The stream stopped short.' });
        outcome = stepOutcome(reason, said.join('\n'));
        break;
      }
      case 'retry':
        if (mayRetry(heard, heard.attempt)) return link.log(`Trying again: ${heard.message}`);
        return link.end({ ...heard, kind: 'unanswered' });
      case 'error':
        // A full context is an error that opencode gets over, by compacting.
        outcome ??= errorOutcome(heard.error);
        break;
      case 'idle':
        idle = true;
    }
    link.expect(outcome);
    if (idle && outcome) link.end(outcome);
  });
}

function stepOutcome(reason: string, message: string): ProgramEnd | undefined {
  if (reason === 'stop') return { kind: 'finished', message };
  if (reason === 'tool-calls' || reason === 'unknown') return undefined;
  return { kind: 'failed', reason: `The model stopped early, for the reason "${reason}".` };
}

function errorOutcome({ name, data: { message = name, statusCode, responseBody } }: z.infer<typeof error>): ProgramEnd {
  if (name === 'ProviderAuthError') return { kind: 'unanswered', status: 401, message };
  if (/^Model not found/.test(message)) return { kind: 'unanswered', status: 404, message };
  if (name === 'APIError' || name === 'UnknownError')
    return { kind: 'unanswered', status: statusCode, message, body: responseBody };
  return { kind: 'failed', reason: `opencode gave up: ${message}` };
}
