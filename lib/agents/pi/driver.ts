import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { INSIDE, type AgentProgram, type ProgramEnd, type ProgramChannel } from '../program/agent-program.ts';
import type { Turn } from '../driver.ts';
import { UNGUARDED } from '../program/tool-guard.ts';
import { shareInstructions } from '../program/instructions.ts';
import { piAccess, piLogins } from './login.ts';
import { mayRetry, type ModelFailure } from '../program/model-failure.ts';
import { amount, blocks, callLine, inJson, priceOf, reader, textOf } from '../program/event-parsing.ts';
import { asProse, PendingMessages } from '../program/pending-messages.ts';

// pi would go back to the folder in which a session began, and a later turn may have another workspace.
const FORGET_FOLDER = `f=$FLEET_SESSION_FILE; [ ! -f "$f" ] || { sed '1s/,"cwd":"[^"]*"//' "$f" >"$f.new"; mv "$f.new" "$f"; }`;

const INSTRUCTIONS = shareInstructions({
  readsFirstOf: ['AGENTS.md', 'CLAUDE.md'],
  readsSkillsIn: ['.agents/skills', '.pi/skills'],
  personalFile: '"$HOME/.pi/agent/AGENTS.md"',
  personalSkills: '"$HOME/.agents/skills"',
});

export const pi: AgentProgram = {
  name: 'pi',
  loginHint: "Set the provider's API key, or type /login in: pi",
  guarded: true,
  logins: piLogins,
  access: piAccess,
  ping: ({ modelArgs }) => ({
    args: ['--print', '--offline', '--no-tools', '--no-extensions', '--no-session', ...modelArgs],
  }),
  start(turn, { modelArgs }) {
    const session = turn.session ?? randomUUID();
    const file = `${turn.state.inside}/pi/${session}.jsonl`;
    return {
      args: [
        ...['--mode', 'rpc', '--offline', '--session', file, ...modelArgs],
        ...['--no-extensions', '--no-prompt-templates', '--extension', `${INSIDE}/pi-extension.js`],
        ...turn.agent.args,
      ],
      env: { FLEET_SESSION_FILE: file },
      read: [INSIDE],
      prelude: `${INSTRUCTIONS}\n${FORGET_FOLDER}`,
      talk: (link) => talk(turn, session, link),
    };
  },
};

const answer = z.object({
  role: z.literal('assistant'),
  content: blocks,
  stopReason: z.string(),
  errorMessage: z.string().optional(),
  usage: z.object({ totalTokens: amount, cost: z.object({ total: amount }) }),
});
type AssistantMessage = z.infer<typeof answer>;

const fromExtension = z.discriminatedUnion('fleet', [
  z.object({ fleet: z.literal('loaded') }),
  z.object({
    fleet: z.literal('call'),
    refusal: z.object({ status: z.number(), body: z.string(), resetsAt: z.number().optional() }).optional(),
  }),
  z.object({ fleet: z.literal('before'), id: z.string(), tool: z.string(), input: z.record(z.string(), z.unknown()) }),
  z.object({ fleet: z.literal('after'), id: z.string(), result: z.string() }),
]);

const event = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('response'),
    id: z.string(),
    error: z.string().optional(),
    data: z.object({ messageCount: z.number().optional() }).optional(),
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
  z.object({ type: z.literal(['agent_start', 'agent_end', 'compaction_start']) }),
  z.object({ type: z.literal('auto_retry_start'), attempt: z.number() }),
  z.object({ type: z.literal('compaction_end'), willRetry: z.boolean() }),
]);

const TAG = /^\[([\da-f-]{36})\]/;

function talk(turn: Turn, session: string, link: ProgramChannel): (event: object) => void {
  // pi's messages have no id of their own.
  const steering = new PendingMessages(turn, (tag, text) => link.send({ type: 'steer', message: `[${tag}]\n${text}` }));
  let guardLoaded = false;
  let last: AssistantMessage | undefined;
  let refusal: Omit<ModelFailure, 'message'> | undefined;
  /** Whether pi stopped after a failed call, and has not said that it will get over it. */
  let resting = false;
  const failure = (): ModelFailure => ({ ...refusal, message: last?.errorMessage ?? 'There was no answer.' });
  const giveUp = (): void => link.end({ kind: 'unanswered', ...failure() });

  function hearExtension(id: string, request?: z.infer<typeof fromExtension>): void {
    const respond = (value: string): void => link.send({ type: 'extension_ui_response', id, value });
    switch (request?.fleet) {
      case 'loaded':
        guardLoaded = true;
        break;
      case 'call':
        refusal = request.refusal;
        break;
      case 'before':
        link.log(callLine(request.tool, request.input));
        return respond(link.guard.before(request) ?? 'run');
      case 'after':
        link.guard.after(request.id, request.result);
        return respond('recorded');
      case undefined:
    }
  }

  function hearAnswer(message: AssistantMessage): void {
    const { stopReason, usage, content } = (last = message);
    const good = stopReason !== 'error' && stopReason !== 'aborted';
    if (good) steering.answered();
    if (good || usage.totalTokens > 0) {
      turn.report({ type: 'step', usage: { tokens: usage.totalTokens, usd: priceOf(usage.cost.total) } });
    }
    link.log(textOf(content));
  }

  function hearResponse(id: string, error?: string, messageCount?: number): void {
    if (error !== undefined) return link.end(refusedPrompt(error));
    if (id === 'rest' && resting) return giveUp();
    if (id !== 'ready') return;
    if (!guardLoaded) return link.end(UNGUARDED);
    // pi takes a missing session for an empty one.
    if (turn.session && messageCount === 0) return link.end({ kind: 'forgotten' });
    turn.report({ type: 'session', id: session });
    link.send({ type: 'prompt', id: 'prompt', message: asProse(turn.prompt) });
  }

  link.send({ type: 'get_state', id: 'ready' });
  return reader(event, (heard) => {
    switch (heard.type) {
      case 'response':
        return hearResponse(heard.id, heard.error, heard.data?.messageCount);
      case 'extension_ui_request':
        return hearExtension(heard.id, heard.title ?? heard.message);
      case 'agent_start':
        return steering.open();
      case 'message_end':
        if (heard.message.role === 'assistant') return hearAnswer(heard.message);
        return steering.echoed(TAG.exec(textOf(heard.message.content))?.[1] ?? '');
      case 'agent_end':
        if (last?.stopReason === 'stop') return link.end({ kind: 'finished', message: textOf(last.content) });
        if (last?.stopReason === 'length')
          return link.end({ kind: 'failed', reason: 'The model ran out of output tokens.' });
        // If pi means to retry or to compact, it says so before it answers this.
        resting = true;
        return link.send({ type: 'get_state', id: 'rest' });
      case 'auto_retry_start':
        resting = false;
        return mayRetry(failure(), heard.attempt) ? link.log(`Trying again: ${failure().message}`) : giveUp();
      case 'compaction_start':
        resting = false;
        return link.log('Compacting the conversation.');
      case 'compaction_end':
        if (last && !heard.willRetry) giveUp();
    }
  });
}

function refusedPrompt(message: string): ProgramEnd {
  if (/API key|Authentication/i.test(message)) return { kind: 'unanswered', status: 401, message };
  return {
    kind: 'broken',
    reason: `pi refused the prompt: ${message}`,
    hint: "Check the agent's `model` in fleet.yaml against: pi --list-models",
  };
}
