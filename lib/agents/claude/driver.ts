import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { AgentProgram, ProgramEnd, ProgramChannel } from '../program/agent-program.ts';
import { ClaudeMeter, spending } from './usage-meter.ts';
import type { Turn } from '../driver.ts';
import { UNGUARDED } from '../program/tool-guard.ts';
import { shareInstructions } from '../program/instructions.ts';
import { claudeAccess, claudeLogins } from './login.ts';
import { mayRetry, type ModelFailure } from '../program/model-failure.ts';
import { blocks, callLine, reader, textOf } from '../program/event-parsing.ts';
import { asProse, PendingMessages } from '../program/pending-messages.ts';

/** The others wait for a person, work on after the turn, or need the web. */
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

/** These outrank the repository's settings. Claude Code's own sandbox cannot start inside Fleet's. */
const OVERRIDES = { disableAllHooks: true, sandbox: { enabled: false }, env: { ...ENV, CLAUDE_CODE_PLUGIN_DIRS: '' } };

export const claude: AgentProgram = {
  name: 'claude',
  loginHint:
    'Set ANTHROPIC_API_KEY, or CLAUDE_CODE_OAUTH_TOKEN from `claude setup-token`, or (not on macOS) log in: claude auth login',
  guarded: true,
  logins: claudeLogins,
  access: claudeAccess,
  ping: () => ({
    args: ['--print', '--tools', '', '--no-session-persistence', '--model', 'haiku', ...NO_SETTINGS],
    env: { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' },
  }),
  start: (turn, { modelArgs, settings }) => ({
    args: [
      ...['--print', '--input-format', 'stream-json', '--output-format', 'stream-json', '--verbose'],
      ...['--replay-user-messages', '--include-partial-messages', '--tools', TOOLS],
      ...[...REPOSITORY_SETTINGS, '--settings', JSON.stringify({ ...settings, ...OVERRIDES })],
      ...['--permission-mode', 'acceptEdits', '--permission-prompt-tool', 'stdio', ...modelArgs],
      ...(turn.session ? ['--resume', turn.session] : []),
      ...turn.agent.args,
    ],
    env: { ...ENV, CLAUDE_CONFIG_DIR: `${turn.state.inside}/claude` },
    prelude: `${INSTRUCTIONS}\nset -- "$@" --add-dir "$HOME/${SHARED}"`,
    talk: (link) => talk(turn, link),
  }),
};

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

const event = z.discriminatedUnion('type', [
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

function talk(turn: Turn, link: ProgramChannel): (event: object) => void {
  const control = (id: string, body: object): void =>
    link.send({ type: 'control_request', request_id: id, request: body });
  const say = (uuid: string, text: string): void =>
    link.send({ type: 'user', uuid, message: { role: 'user', content: asProse(text) } });
  const steering = new PendingMessages(turn, say);
  const meter = new ClaudeMeter(turn, () => control('usage', { subtype: 'get_usage', skip_behaviors: true }));
  let guardLoaded = false;
  let retries = 0;
  let planResetsAt: number | undefined;
  let errorKind: string | undefined;
  /** Why Fleet interrupted it. */
  let failure: ModelFailure | undefined;
  /** A success that waits for the answer to a late message. */
  let success: ProgramEnd | undefined;

  function decide(asked: z.infer<typeof request>): object {
    // The sandbox is the limit, and the guard has had its say.
    if (asked.subtype === 'can_use_tool') return { behavior: 'allow', updatedInput: asked.input };
    const { input } = asked;
    switch (input.hook_event_name) {
      case 'UserPromptSubmit':
        guardLoaded = true;
        return {};
      case 'PreToolUse': {
        link.log(callLine(input.tool_name, input.tool_input));
        const reason = link.guard.before({ id: input.tool_use_id, tool: input.tool_name, input: input.tool_input });
        const refusal = { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: reason };
        return reason ? { hookSpecificOutput: refusal } : {};
      }
      case 'PostToolUse':
        link.guard.after(input.tool_use_id, JSON.stringify(input.tool_response));
        return {};
      case 'PostToolUseFailure':
        link.guard.after(input.tool_use_id, input.error);
        return {};
    }
  }

  function unsuccessful(heard: z.infer<typeof result>): ProgramEnd {
    const message = heard.result ?? heard.errors.join('\n');
    if (/^No conversation found/.test(message)) return { kind: 'forgotten' };
    if (failure) return { kind: 'unanswered', ...failure, resetsAt: planResetsAt ?? failure.resetsAt };
    const status = heard.api_error_status ?? STATUS_OF[errorKind ?? ''];
    if (status || heard.terminal_reason === 'api_error')
      return { kind: 'unanswered', status, message, resetsAt: planResetsAt };
    return { kind: 'failed', reason: `claude gave up: ${message}` };
  }

  control('initialize', {
    subtype: 'initialize',
    hooks: Object.fromEntries(HOOKS.map((name) => [name, [{ hookCallbackIds: [name] }]])),
  });
  control('baseline', { subtype: 'get_usage', skip_behaviors: true });
  return reader(event, (heard) => {
    switch (heard.type) {
      case 'control_request': {
        // Claude Code runs a tool whose hook failed, so a question that Fleet cannot read ends the turn unanswered.
        if (!heard.request) return link.end(UNGUARDED);
        const response = { subtype: 'success', request_id: heard.request_id, response: decide(heard.request) };
        return link.send({ type: 'control_response', response });
      }
      case 'control_response': {
        const { request_id: id, response } = heard.response;
        if (id === 'usage') meter.read(response?.session?.model_usage);
        if (id !== 'baseline') return;
        meter.start(response?.session?.model_usage);
        return say(randomUUID(), turn.prompt);
      }
      case 'system':
        if (heard.subtype === 'init') {
          if (!guardLoaded) return link.end(UNGUARDED);
          turn.report({ type: 'session', id: heard.session_id });
          return steering.open();
        } else {
          const latest = {
            status: heard.error_status ?? undefined,
            // That is its word for any request that got no answer.
            message: heard.error === 'unknown' && !heard.error_status ? 'The connection failed.' : heard.error,
            resetsAt: Date.now() + heard.retry_delay_ms,
          };
          if (mayRetry(latest, ++retries)) return link.log(`Trying again: ${heard.error}`);
          failure = latest;
          return control('interrupt', { subtype: 'interrupt' });
        }
      case 'rate_limit_event':
        planResetsAt = heard.rate_limit_info.resetsAt * 1000;
        return;
      case 'user':
        return steering.echoed(heard.uuid);
      case 'stream_event':
        success = undefined;
        return heard.event.type === 'message_stop' ? meter.called() : undefined;
      case 'assistant':
        errorKind = heard.error;
        if (heard.message.model === '<synthetic>') return;
        retries = 0;
        if (heard.parent_tool_use_id) return meter.called(heard.message.id);
        steering.answered();
        return link.log(textOf(heard.message.content));
      case 'result':
        meter.settle(heard.modelUsage);
        if (heard.is_error || failure) return link.end(unsuccessful(heard));
        success = { kind: 'finished', message: heard.result ?? '' };
        break;
      case 'command_lifecycle':
        steering.dropped(heard.command_uuid);
    }
    if (success && steering.close()) link.end(success);
  });
}

/** For errors that Claude Code reports without a status. */
const STATUS_OF: Record<string, number> = { authentication_failed: 401, billing_error: 402, rate_limit: 429 };
