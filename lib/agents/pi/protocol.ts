import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import { builtFile } from '../../system/package.ts';
import { shellWord } from '../../text/shell-quote.ts';
import type { Turn } from '../driver.ts';
import type { Access } from '../logins/access.ts';
import type { ProgramChannel, ProgramEnd, ProgramPing, ProgramStart } from '../program/agent-program.ts';
import { amount, blocks, toolCallLine, inJson, priceOf, eventHandler, textOf } from '../program/event-parsing.ts';
import { shareInstructions } from '../program/instructions.ts';
import { mayRetry, type ModelFailure } from '../program/model-failure.ts';
import { escapeSlashCommand, PendingMessages } from '../program/pending-messages.ts';
import { GUARD_MISSING } from '../program/tool-guard.ts';

// pi would go back to the folder in which a session began, and a later turn may have another workspace.
const FORGET_FOLDER = `f=$FLEET_SESSION_FILE; [ ! -f "$f" ] || { sed '1s/,"cwd":"[^"]*"//' "$f" >"$f.new"; mv "$f.new" "$f"; }`;

const INSTRUCTIONS = shareInstructions({
  readsFirstOf: ['AGENTS.md', 'CLAUDE.md'],
  readsSkillsIn: ['.agents/skills', '.pi/skills'],
  personalFile: '"$HOME/.pi/agent/AGENTS.md"',
  personalSkills: '"$HOME/.agents/skills"',
});

const INSIDE = builtFile('lib/agents/pi/inside');

export const UNGUARDED_TOOLS = ['read', 'grep', 'find', 'ls'];

export const ping = ({ modelArgs }: Access): ProgramPing => ({
  args: ['--print', '--offline', '--no-tools', '--no-extensions', '--no-session', ...modelArgs],
});

export function start(turn: Turn, { modelArgs, read: catalogue = [] }: Access): ProgramStart {
  const session = turn.session ?? randomUUID();
  const file = `${turn.state}/pi/${session}.jsonl`;
  return {
    args: [
      ...['--mode', 'rpc', '--offline', '--session', file, ...modelArgs],
      ...['--no-extensions', '--no-prompt-templates', '--extension', `${INSIDE}/extension.js`],
      ...turn.agent.args,
    ],
    env: { FLEET_SESSION_FILE: file },
    insideFolder: INSIDE,
    prelude: [
      INSTRUCTIONS,
      FORGET_FOLDER,
      ...catalogue.map((path) => `cp -f ${shellWord(path)} "$HOME/.pi/agent"`),
    ].join('\n'),
    connect: (channel) => connect(turn, session, channel),
  };
}

const usage = z.object({ totalTokens: amount, cost: z.object({ total: amount }) });

const answer = z.object({
  role: z.literal('assistant'),
  content: blocks,
  stopReason: z.string(),
  errorMessage: z.string().optional(),
  usage,
});
type AssistantMessage = z.infer<typeof answer>;

const fromExtension = z.discriminatedUnion('fleet', [
  z.object({ fleet: z.literal('loaded') }),
  z.object({
    fleet: z.literal('call'),
    httpFailure: z.object({ status: z.number(), body: z.string(), resetsAt: z.number().optional() }).optional(),
  }),
  z.object({ fleet: z.literal('before'), id: z.string(), tool: z.string(), input: z.record(z.string(), z.unknown()) }),
  z.object({ fleet: z.literal('after'), id: z.string(), result: z.string() }),
]);

const state = z.object({ messageCount: z.number(), isStreaming: z.boolean() }).partial();

const eventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('response'),
    id: z.string(),
    error: z.string().optional(),
    data: state.optional(),
  }),
  z.object({
    type: z.literal('extension_ui_request'),
    id: z.string(),
    title: inJson(fromExtension).optional(),
    message: inJson(fromExtension).optional(),
  }),
  z.object({
    type: z.literal('message_end'),
    message: z.union([answer, z.object({ role: z.literal('user'), content: blocks })]),
  }),
  z.object({ type: z.literal(['agent_start', 'agent_end', 'agent_settled', 'compaction_start']) }),
  z.object({ type: z.literal('auto_retry_start'), attempt: z.number() }),
  z.object({
    type: z.literal('compaction_end'),
    willRetry: z.boolean(),
    result: z.object({ usage: usage.optional() }).nullish(),
  }),
]);

const TAG = /^\[([\da-f-]{36})\]/;

function connect(turn: Turn, session: string, channel: ProgramChannel): (event: object) => void {
  // pi's messages have no id of their own.
  const steering = new PendingMessages(turn, (tag, text) =>
    channel.send({ type: 'steer', message: `[${tag}]\n${text}` }),
  );
  let guardLoaded = false;
  let last: AssistantMessage | undefined;
  let httpFailure: Omit<ModelFailure, 'message'> | undefined;
  /** Whether pi stopped after a failed call, and has not said that it will retry or compact. */
  let isStalled = false;
  const failure = (): ModelFailure => ({ ...httpFailure, message: last?.errorMessage ?? 'There was no answer.' });
  const giveUp = (): void => channel.end({ kind: 'model_failed', ...failure() });
  const reportCall = ({ totalTokens, cost }: z.infer<typeof usage>): void =>
    turn.report({ type: 'step', usage: { tokens: totalTokens, usd: priceOf(cost.total) } });

  function finish(): void {
    if (last?.stopReason === 'stop') return channel.end({ kind: 'finished', message: textOf(last.content) });
    if (last?.stopReason !== 'length') return giveUp();
    channel.end({ kind: 'failed', reason: 'The model ran out of output tokens.' });
  }

  /** The pi for Node 20 has no `agent_settled`. If it means to retry or to compact, it says so before it answers this. */
  function askIfStalled(): void {
    isStalled = true;
    channel.send({ type: 'get_state', id: 'stalled' });
  }

  function handleExtension(id: string, request?: z.infer<typeof fromExtension>): void {
    const respond = (value: string): void => channel.send({ type: 'extension_ui_response', id, value });
    switch (request?.fleet) {
      case 'loaded':
        guardLoaded = true;
        break;
      case 'call':
        httpFailure = request.httpFailure;
        break;
      case 'before':
        channel.log(toolCallLine(request.tool, request.input));
        return respond(channel.guard.before(request) ?? 'run');
      case 'after':
        channel.guard.after(request.id, request.result);
        return respond('recorded');
      case undefined:
    }
  }

  function handleAnswer(message: AssistantMessage): void {
    const { stopReason, content } = (last = message);
    const succeeded = stopReason !== 'error' && stopReason !== 'aborted';
    if (succeeded) steering.answered();
    if (succeeded || message.usage.totalTokens > 0) reportCall(message.usage);
    channel.log(textOf(content));
  }

  function handleResponse(id: string, error?: string, { messageCount, isStreaming }: z.infer<typeof state> = {}): void {
    if (error !== undefined) return channel.end(refusedPrompt(error));
    if (id === 'stalled' && isStalled && !isStreaming) return finish();
    if (id !== 'ready') return;
    if (!guardLoaded) return channel.end(GUARD_MISSING);
    // pi treats a missing session as an empty one.
    if (turn.session && messageCount === 0) return channel.end({ kind: 'session_lost' });
    turn.report({ type: 'session', id: session });
    channel.send({ type: 'prompt', id: 'prompt', message: escapeSlashCommand(turn.prompt) });
  }

  channel.send({ type: 'get_state', id: 'ready' });
  return eventHandler(eventSchema, (event) => {
    switch (event.type) {
      case 'response':
        return handleResponse(event.id, event.error, event.data);
      case 'extension_ui_request':
        return handleExtension(event.id, event.title ?? event.message);
      case 'agent_start':
        return steering.open();
      case 'message_end':
        if (event.message.role === 'assistant') return handleAnswer(event.message);
        return steering.echoed(TAG.exec(textOf(event.message.content))?.[1] ?? '');
      case 'agent_end':
        return last?.stopReason === 'stop' ? finish() : askIfStalled();
      case 'agent_settled':
        return finish();
      case 'auto_retry_start':
        isStalled = false;
        return mayRetry(failure(), event.attempt) ? channel.log(`Trying again: ${failure().message}`) : giveUp();
      case 'compaction_start':
        isStalled = false;
        return channel.log('Compacting the conversation.');
      case 'compaction_end':
        if (event.result?.usage) reportCall(event.result.usage);
        // The current pi also compacts between two calls, and then goes on.
        if (last && !event.willRetry) askIfStalled();
    }
  });
}

function refusedPrompt(message: string): ProgramEnd {
  if (/API key|Authentication/i.test(message)) return { kind: 'model_failed', status: 401, message };
  return {
    kind: 'broken',
    reason: `pi refused the prompt: ${message}`,
    hint: "Check the agent's `model` in fleet.yaml against: pi --list-models",
  };
}
