import { randomUUID } from 'node:crypto';
import * as z from 'zod';
import type { Turn } from '../driver.ts';
import type { Access } from '../logins/access.ts';
import type { ProgramChannel, ProgramEnd, ProgramPing, ProgramStart } from '../program/agent-program.ts';
import { blocks, toolCallLine, eventHandler, textOf } from '../program/event-parsing.ts';
import { shareInstructions } from '../program/instructions.ts';
import { mayRetry, type ModelFailure } from '../program/model-failure.ts';
import { escapeSlashCommand, PendingMessages } from '../program/pending-messages.ts';
import { GUARD_MISSING } from '../program/tool-guard.ts';
import { ClaudeMeter, spending } from './usage-meter.ts';

/** Its other tools wait for a person, keep running after the turn, or need the web. */
const TOOLS = 'Bash,Read,Edit,Write,Glob,Grep,NotebookEdit,Task,Skill';
const NO_SETTINGS = ['--setting-sources', '', '--strict-mcp-config'];

// Claude Code reads a repository's instructions, skills and subagents only along with its settings.
const REPOSITORY_SETTINGS = ['--setting-sources', 'project', '--strict-mcp-config'];

const SHARED = 'fleet-instructions';
const INSTRUCTIONS = shareInstructions({
  readsFirstOf: ['CLAUDE.md', 'AGENTS.md'],
  readsAlways: ['.claude/CLAUDE.md'],
  readsSkillsIn: ['.claude/skills'],
  personalFile: `"$HOME/${SHARED}/CLAUDE.md"`,
  personalSkills: `"$HOME/${SHARED}/.claude/skills"`,
});

const ENV = {
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
  CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK: '1',
  // The repository's settings cannot change the provider or the login.
  CLAUDE_CODE_PROVIDER_MANAGED_BY_HOST: '1',
  // Reads the CLAUDE.md of a folder that `--add-dir` names.
  CLAUDE_CODE_ADDITIONAL_DIRECTORIES_CLAUDE_MD: '1',
  // Saves the session before it reports the result.
  CLAUDE_CODE_EAGER_FLUSH: '1',
  // Announces a long wait, where it would otherwise fail without saying until when.
  CLAUDE_CODE_RETRY_WATCHDOG: '1',
};

/** These override the repository's settings. Claude Code's own sandbox cannot start inside Fleet's. */
const OVERRIDES = { disableAllHooks: true, sandbox: { enabled: false }, env: { ...ENV, CLAUDE_CODE_PLUGIN_DIRS: '' } };

/** These only read, and a subagent's own calls are guarded one by one. */
export const UNGUARDED_TOOLS = ['Read', 'Glob', 'Grep', 'Task', 'Agent', 'Skill'];

export const ping = (): ProgramPing => ({
  args: ['--print', '--tools', '', '--no-session-persistence', '--model', 'haiku', ...NO_SETTINGS],
  env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
});

export const start = (turn: Turn, { modelArgs, settings }: Access): ProgramStart => ({
  args: [
    ...['--print', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'],
    ...['--replay-user-messages', '--include-partial-messages', '--tools', TOOLS],
    ...[...REPOSITORY_SETTINGS, '--settings', JSON.stringify({ ...settings, ...OVERRIDES })],
    ...['--permission-mode', 'acceptEdits', '--permission-prompt-tool', 'stdio', ...modelArgs],
    ...(turn.session ? ['--resume', turn.session] : []),
    ...turn.agent.args,
  ],
  env: { ...ENV, CLAUDE_CONFIG_DIR: `${turn.state}/claude` },
  prelude: `${INSTRUCTIONS}\nset -- "$@" --add-dir "$HOME/${SHARED}"`,
  connect: (channel) => connect(turn, channel),
});

const toolInput = z.record(z.string(), z.unknown());

const hook = z.discriminatedUnion('hook_event_name', [
  z.object({ hook_event_name: z.literal('UserPromptSubmit') }),
  z.object({
    hook_event_name: z.literal('PreToolUse'),
    tool_use_id: z.string(),
    tool_name: z.string(),
    tool_input: toolInput,
  }),
  z.object({ hook_event_name: z.literal('PostToolUse'), tool_use_id: z.string(), tool_response: z.unknown() }),
  z.object({ hook_event_name: z.literal('PostToolUseFailure'), tool_use_id: z.string(), error: z.string() }),
]);
const HOOKS = ['UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'PostToolUseFailure'];

const request = z.discriminatedUnion('subtype', [
  z.object({ subtype: z.literal('hook_callback'), input: hook }),
  z.object({ subtype: z.literal('can_use_tool'), input: toolInput }),
]);

const result = z.object({
  type: z.literal('result'),
  is_error: z.boolean(),
  result: z.string().optional(),
  errors: z.array(z.string()).default([]),
  api_error_status: z.number().nullish(),
  terminal_reason: z.string().optional(),
  modelUsage: spending.default({}),
});

const eventSchema = z.discriminatedUnion('type', [
  z.object({
    type: z.literal('control_request'),
    request_id: z.string(),
    request: request.optional().catch(undefined),
  }),
  z.object({
    type: z.literal('control_response'),
    response: z.object({
      request_id: z.string(),
      response: z.object({ session: z.object({ model_usage: spending }).optional() }).optional(),
    }),
  }),
  z.discriminatedUnion('subtype', [
    z.object({ type: z.literal('system'), subtype: z.literal('init'), session_id: z.string() }),
    z.object({
      type: z.literal('system'),
      subtype: z.literal('api_retry'),
      error: z.string(),
      error_status: z.number().nullish(),
      retry_delay_ms: z.number(),
    }),
  ]),
  z.object({
    type: z.literal('rate_limit_event'),
    rate_limit_info: z.object({ status: z.literal('rejected'), resetsAt: z.number() }),
  }),
  z.object({ type: z.literal('user'), isReplay: z.literal(true), uuid: z.string() }),
  z.object({
    type: z.literal('command_lifecycle'),
    state: z.literal(['completed', 'cancelled']),
    command_uuid: z.string(),
  }),
  z.object({
    type: z.literal('stream_event'),
    event: z.object({ type: z.literal(['message_start', 'message_stop']) }),
    parent_tool_use_id: z.null(),
  }),
  z.object({
    type: z.literal('assistant'),
    message: z.object({ id: z.string(), model: z.string(), content: blocks }),
    parent_tool_use_id: z.string().nullish(),
    error: z.string().optional(),
  }),
  result,
]);

function connect(turn: Turn, channel: ProgramChannel): (event: object) => void {
  const control = (id: string, body: object): void =>
    channel.send({ type: 'control_request', request_id: id, request: body });
  const sendMessage = (uuid: string, text: string): void =>
    channel.send({ type: 'user', uuid, message: { role: 'user', content: escapeSlashCommand(text) } });
  const steering = new PendingMessages(turn, sendMessage);
  const meter = new ClaudeMeter(turn, () => control('usage', { subtype: 'get_usage', skip_behaviors: true }));
  let guardLoaded = false;
  let retries = 0;
  let planResetsAt: number | undefined;
  let errorKind: string | undefined;
  /** Why Fleet interrupted it. */
  let failure: ModelFailure | undefined;
  /** A success that waits for the answer to a late message. */
  let success: ProgramEnd | undefined;

  function decide(question: z.infer<typeof request>): object {
    // The sandbox limits what a tool can do, and the guard has already seen this call.
    if (question.subtype === 'can_use_tool') return { behavior: 'allow', updatedInput: question.input };
    const { input } = question;
    switch (input.hook_event_name) {
      case 'UserPromptSubmit':
        guardLoaded = true;
        return {};
      case 'PreToolUse': {
        channel.log(toolCallLine(input.tool_name, input.tool_input));
        const reason = channel.guard.before({ id: input.tool_use_id, tool: input.tool_name, input: input.tool_input });
        const refusal = { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason };
        return reason ? { hookSpecificOutput: refusal } : {};
      }
      case 'PostToolUse':
        channel.guard.after(input.tool_use_id, JSON.stringify(input.tool_response));
        return {};
      case 'PostToolUseFailure':
        channel.guard.after(input.tool_use_id, input.error);
        return {};
    }
  }

  function unsuccessful(event: z.infer<typeof result>): ProgramEnd {
    const message = event.result ?? event.errors.join('\n');
    if (/^No conversation found/.test(message)) return { kind: 'session_lost' };
    if (failure) return { kind: 'model_failed', ...failure, resetsAt: planResetsAt ?? failure.resetsAt };
    const status = event.api_error_status ?? STATUS_OF[errorKind ?? ''];
    if (status || event.terminal_reason === 'api_error')
      return { kind: 'model_failed', status, message, resetsAt: planResetsAt };
    return { kind: 'failed', reason: `claude gave up: ${message}` };
  }

  control('initialize', {
    subtype: 'initialize',
    hooks: Object.fromEntries(HOOKS.map((name) => [name, [{ hookCallbackIds: [name] }]])),
  });
  control('baseline', { subtype: 'get_usage', skip_behaviors: true });
  return eventHandler(eventSchema, (event) => {
    switch (event.type) {
      case 'control_request': {
        // Claude Code runs a tool whose hook failed, so a request that cannot be parsed ends the turn, unanswered.
        if (!event.request) return channel.end(GUARD_MISSING);
        const response = { subtype: 'success', request_id: event.request_id, response: decide(event.request) };
        return channel.send({ type: 'control_response', response });
      }
      case 'control_response': {
        const { request_id: id, response } = event.response;
        if (id === 'usage') meter.update(response?.session?.model_usage);
        if (id !== 'baseline') return;
        meter.start(response?.session?.model_usage);
        return sendMessage(randomUUID(), turn.prompt);
      }
      case 'system':
        if (event.subtype === 'init') {
          if (!guardLoaded) return channel.end(GUARD_MISSING);
          turn.report({ type: 'session', id: event.session_id });
          return steering.open();
        } else {
          const latest = {
            status: event.error_status ?? undefined,
            // It reports `unknown` for any request that got no response.
            message: event.error === 'unknown' && !event.error_status ? 'The connection failed.' : event.error,
            resetsAt: Date.now() + event.retry_delay_ms,
          };
          if (mayRetry(latest, ++retries)) return channel.log(`Trying again: ${event.error}`);
          failure = latest;
          return control('interrupt', { subtype: 'interrupt' });
        }
      case 'rate_limit_event':
        planResetsAt = event.rate_limit_info.resetsAt * 1000;
        return;
      case 'user':
        return steering.echoed(event.uuid);
      case 'stream_event':
        success = undefined;
        return event.event.type === 'message_stop' ? meter.noteCall() : undefined;
      case 'assistant':
        errorKind = event.error;
        if (event.message.model === '<synthetic>') return;
        retries = 0;
        if (event.parent_tool_use_id) return meter.noteCall(event.message.id);
        steering.answered();
        return channel.log(textOf(event.message.content));
      case 'result':
        meter.finish(event.modelUsage);
        if (event.is_error || failure) return channel.end(unsuccessful(event));
        success = { kind: 'finished', message: event.result ?? '' };
        break;
      case 'command_lifecycle':
        steering.dropped(event.command_uuid);
    }
    if (success && steering.close()) channel.end(success);
  });
}

/** For errors that Claude Code reports without a status. */
const STATUS_OF: Record<string, number> = { authentication_failed: 401, billing_error: 402, rate_limit: 429 };
