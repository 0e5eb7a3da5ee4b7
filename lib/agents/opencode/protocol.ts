// Uses `opencode run` with a plugin. `opencode serve` would open a port, which not every sandbox can keep to itself.
import { pathToFileURL } from 'node:url';
import * as z from 'zod';
import { builtFile } from '../../system/package.ts';
import type { Turn } from '../driver.ts';
import type { Access } from '../logins/access.ts';
import type { ProgramChannel, ProgramEnd, ProgramPing, ProgramStart } from '../program/agent-program.ts';
import { amount, toolCallLine, priceOf, eventHandler } from '../program/event-parsing.ts';
import { shareInstructions } from '../program/instructions.ts';
import { mayRetry } from '../program/model-failure.ts';
import { PendingMessages } from '../program/pending-messages.ts';

/** opencode retries forever when a stream ends early. */
const MAX_CUT_STREAMS = 3;

const CONFIG = { share: 'disabled', snapshot: false };
const INSIDE = builtFile('lib/agents/opencode/inside');
const PLUGIN = `export * from ${JSON.stringify(pathToFileURL(`${INSIDE}/plugin.js`).href)};`;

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

// opencode reads its prompt up to the end of stdin, so it gets a file. What Fleet sends later goes to the plugin's inbox.
const splitInput = (prompt: string): string => `f="$HOME/.config/opencode"
head -c ${Buffer.byteLength(prompt)} >"$f/prompt"
exec 3<&0 <"$f/prompt"
cat <&3 >"$f/inbox" 2>/dev/null &
exec 3<&-`;

const ENV = {
  OPENCODE_DISABLE_PROJECT_CONFIG: '1',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
};

export const ping = ({ modelArgs }: Access): ProgramPing => ({
  args: ['run', '--title', 'Fleet renews the login', ...modelArgs],
  env: { ...ENV, OPENCODE_PERMISSION: '{"*":"deny"}', OPENCODE_DB: ':memory:' },
});

export const start = (turn: Turn, { modelArgs }: Access): ProgramStart => ({
  args: [
    ...['run', '--format', 'json', '--auto', '--title', 'Fleet', ...modelArgs],
    ...(turn.session ? ['--session', turn.session] : []),
    ...turn.agent.args,
  ],
  env: { ...ENV, OPENCODE_CONFIG_CONTENT: JSON.stringify(CONFIG), OPENCODE_DB: `${turn.state}/opencode.db` },
  files: {
    '.config/opencode/plugin/fleet.js': PLUGIN,
    // Unless it looks installed, opencode fetches its plugin library from npm before it loads any plugin.
    '.config/opencode/node_modules/.keep': '',
    '.config/opencode/package-lock.json': '{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}',
  },
  insideFolder: INSIDE,
  prelude: [INSTRUCTIONS, SUBAGENTS, MOVE_SESSIONS, splitInput(turn.prompt)].join('\n'),
  sessionLostOutput: /Session not found/,
  connect: (channel) => connect(turn, channel),
});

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

const eventSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('step_start'), sessionID: z.string() }),
  z.object({ type: z.literal('text'), part: z.object({ text: z.string() }) }),
  z.object({
    type: z.literal('tool_use'),
    part: z.object({ tool: z.string(), state: z.object({ input: z.unknown() }) }),
  }),
  z.object({ type: z.literal(['step_finish', 'subagent_step']), part: step }),
  z.object({ type: z.literal('error'), error }),
  z.object({ type: z.literal('loaded') }),
  z.object({ type: z.literal('idle'), steps: z.number() }),
  z.object({ type: z.literal('answered'), tags: z.array(z.string()) }),
  z.object({
    type: z.literal('retry'),
    attempt: z.number(),
    message: z.string(),
    status: z.number().optional(),
    body: z.string().optional(),
    resetsAt: z.number().optional(),
  }),
]);

function connect(turn: Turn, channel: ProgramChannel): (event: object) => void {
  let session: string | undefined;
  let texts: string[] = [];
  let cutStreams = 0;
  /** How the turn ends if nothing more happens. */
  let outcome: ProgramEnd | undefined;
  let steps = 0;
  /** How many steps the turn had. The plugin's `idle` may arrive before opencode has printed the last of them. */
  let allSteps = Infinity;
  const steering = new PendingMessages(turn, (tag, text) => channel.send({ tag, text }));
  channel.write(turn.prompt);

  return eventHandler(eventSchema, (event) => {
    switch (event.type) {
      case 'step_start':
        if (!session) turn.report({ type: 'session', id: (session = event.sessionID) });
        [texts, outcome] = [[], undefined];
        break;
      case 'loaded':
        // No sooner: `head` may read past the prompt.
        return steering.open();
      case 'answered':
        for (const tag of event.tags) steering.echoed(tag);
        return steering.answered();
      case 'text':
        texts.push(event.part.text);
        return channel.log(event.part.text);
      case 'tool_use':
        return channel.log(toolCallLine(event.part.tool, event.part.state.input));
      case 'subagent_step':
      case 'step_finish': {
        const { reason, cost, tokens } = event.part;
        const total = tokens.input + tokens.output + tokens.reasoning + tokens.cache.read + tokens.cache.write;
        turn.report({ type: 'step', usage: { tokens: total, usd: priceOf(cost) } });
        if (event.type === 'subagent_step') return;
        steps++;
        cutStreams = reason === 'unknown' ? cutStreams + 1 : 0;
        if (cutStreams >= MAX_CUT_STREAMS)
          return channel.end({ kind: 'model_failed', message: 'The stream stopped short.' });
        outcome = stepOutcome(reason, texts.join('\n'));
        break;
      }
      case 'retry':
        if (mayRetry(event, event.attempt)) return channel.log(`Trying again: ${event.message}`);
        return channel.end({ ...event, kind: 'model_failed' });
      case 'error':
        // A full context is an error that opencode recovers from by compacting.
        outcome ??= errorOutcome(event.error);
        break;
      case 'idle':
        allSteps = event.steps;
    }
    channel.expect(outcome);
    if (steps >= allSteps && outcome) channel.end(outcome);
  });
}

function stepOutcome(reason: string, message: string): ProgramEnd | undefined {
  if (reason === 'stop') return { kind: 'finished', message };
  if (reason === 'tool-calls' || reason === 'unknown') return undefined;
  return { kind: 'failed', reason: `The model stopped early, for the reason "${reason}".` };
}

function errorOutcome({ name, data: { message = name, statusCode, responseBody } }: z.infer<typeof error>): ProgramEnd {
  if (name === 'ProviderAuthError') return { kind: 'model_failed', status: 401, message };
  if (/^Model not found/.test(message)) return { kind: 'model_failed', status: 404, message };
  if (name === 'APIError' || name === 'UnknownError')
    return { kind: 'model_failed', status: statusCode, message, body: responseBody };
  return { kind: 'failed', reason: `opencode gave up: ${message}` };
}
