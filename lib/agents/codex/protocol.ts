// Uses `codex app-server`, because `codex exec` reports usage only when the whole turn is over.
import * as z from 'zod';
import type { Turn } from '../driver.ts';
import type { Access } from '../logins/access.ts';
import type { ProgramChannel, ProgramEnd, ProgramPing, ProgramStart } from '../program/agent-program.ts';
import { amount, toolCallLine, inJson, eventHandler } from '../program/event-parsing.ts';
import { retryTime } from '../program/inside/http-failures.ts';
import { shareInstructions } from '../program/instructions.ts';
import { mayRetry, type ModelFailure } from '../program/model-failure.ts';
import { PendingMessages } from '../program/pending-messages.ts';

const INSTRUCTIONS = shareInstructions({
  readsFirstOf: ['AGENTS.override.md', 'AGENTS.md'],
  readsSkillsIn: ['.agents/skills', '.codex/skills'],
  personalFile: '"$CODEX_HOME/AGENTS.md"',
  personalSkills: '"$HOME/.agents/skills"',
});

export const ping = (): ProgramPing => ({
  args: [
    ...['exec', '--ephemeral', '--skip-git-repo-check', '--sandbox', 'read-only'],
    ...['shell_tool', 'plugins', 'apps', 'hooks'].flatMap((name) => ['--disable', name]),
    ...['--config', 'analytics.enabled=false', '-'],
  ],
});

export const start = (turn: Turn, access: Access): ProgramStart => ({
  // Otherwise a message cuts off the call in flight, which is paid for and never reported.
  args: ['app-server', '--config', 'features.instant_interrupt=false', ...turn.agent.args],
  // Only its debug log says how long a 429 lasts.
  env: { CODEX_HOME: `${turn.state}/codex`, LOG_FORMAT: 'json', RUST_LOG: 'codex_http_client::client=debug' },
  prelude: `${INSTRUCTIONS}\nln -sf "$HOME/.codex/config.toml" "$CODEX_HOME/config.toml"`,
  logsJson: true,
  connect: (channel) => connect(turn, access, channel),
});

const turnError = z.object({
  message: z.string(),
  additionalDetails: z.string().nullish(),
  codexErrorInfo: z
    .union([z.string(), z.record(z.string(), z.object({ httpStatusCode: z.number().nullish() }))])
    .nullish()
    .catch(undefined),
});
type TurnError = z.infer<typeof turnError>;

const limitWindow = z.object({ usedPercent: z.number(), resetsAt: z.number().nullish() }).nullish();
const tokens = z.object({ totalTokens: amount });

const item = z.discriminatedUnion('type', [
  z.object({ type: z.literal('userMessage'), clientId: z.string() }),
  z.object({ type: z.literal('reasoning') }),
  z.object({ type: z.literal('agentMessage'), text: z.string() }),
  z.object({ type: z.literal('commandExecution'), command: z.string() }),
  z.object({ type: z.literal('fileChange'), changes: z.array(z.object({ path: z.string() })) }),
]);

const notification = z.discriminatedUnion('method', [
  z.object({ method: z.literal('item/completed'), params: z.object({ threadId: z.string(), item }) }),
  z.object({
    method: z.literal('thread/tokenUsage/updated'),
    params: z.object({ threadId: z.string(), tokenUsage: z.object({ total: tokens, last: tokens }) }),
  }),
  z.object({
    method: z.literal('account/rateLimits/updated'),
    params: z.object({ rateLimits: z.object({ primary: limitWindow, secondary: limitWindow }) }),
  }),
  z.object({
    method: z.literal('error'),
    params: z.object({ threadId: z.string(), turnId: z.string(), error: turnError, willRetry: z.literal(true) }),
  }),
  z.object({
    method: z.literal('turn/started'),
    params: z.object({ threadId: z.string(), turn: z.object({ id: z.string() }) }),
  }),
  z.object({
    method: z.literal('turn/completed'),
    params: z.object({ threadId: z.string(), turn: z.object({ status: z.string(), error: turnError.nullish() }) }),
  }),
]);

const eventSchema = z.union([
  notification,
  z.object({ id: z.union([z.string(), z.number()]), method: z.string() }).transform((request) => ({ request })),
  z
    .object({
      id: z.string(),
      result: z.object({ thread: z.object({ id: z.string() }).optional() }).optional(),
      error: z.object({ message: z.string() }).optional(),
    })
    .transform((response) => ({ response })),
  z.object({ fields: z.object({ headers: inJson(z.object({ 'retry-after': z.string().optional() })) }) }),
]);

const STATUS_OF: Record<string, number> = {
  unauthorized: 401,
  apiKeySpendLimitExceeded: 402,
  projectSpendLimitExceeded: 402,
  organizationSpendLimitExceeded: 402,
  modelNotFound: 404,
  usageLimitExceeded: 429,
  rateLimitExceeded: 429,
  internalServerError: 500,
  serverOverloaded: 503,
  badRequest: 400,
  contextWindowExceeded: 400,
  cyberPolicy: 400,
  bioPolicy: 400,
};

function statusOf({ codexErrorInfo: info, message }: TurnError): number | undefined {
  if (typeof info !== 'string') return Object.values(info ?? {})[0]?.httpStatusCode ?? undefined;
  // For a 400, Codex passes on the body and nothing else.
  const named = message.startsWith('{') ? '400' : /^unexpected status (\d{3})/.exec(message)?.[1];
  return STATUS_OF[info] ?? (named ? Number(named) : undefined);
}

function connect(turn: Turn, { signIn }: Access, channel: ProgramChannel): (event: object) => void {
  /** A method that is called once has its name as the id. */
  const call = (method: string, params: object, id = method): void => channel.send({ id, method, params });
  const totals = new Map<string, number>();
  let thread: string | undefined;
  let turnId: string | undefined;
  const steering = new PendingMessages(turn, (tag, text) => {
    const input = [{ type: 'text', text }];
    call(
      'turn/steer',
      { threadId: thread, expectedTurnId: turnId, clientUserMessageId: tag, input },
      `turn/steer ${tag}`,
    );
  });
  let message = '';
  let retries = 0;
  let resetsAt: number | undefined;
  /** Why Fleet interrupted it. */
  let failure: ModelFailure | undefined;
  const failureOf = (error: TurnError): ModelFailure => ({
    status: statusOf(error),
    message: error.additionalDetails ?? error.message,
    resetsAt,
  });

  function openThread(): void {
    // Codex's own sandbox cannot start inside Fleet's.
    const settings = { approvalPolicy: 'never', sandbox: 'danger-full-access', model: turn.agent.model };
    if (turn.session) call('thread/resume', { ...settings, threadId: turn.session, excludeTurns: true });
    else call('thread/start', settings);
  }

  function handleResponse(method: string, threadId?: string, error?: string): void {
    // Codex refuses both once the turn is over. A refused message is never echoed, so it goes with the next turn.
    if (method === 'turn/interrupt' || method.startsWith('turn/steer')) return;
    if (error !== undefined) {
      const hint = "Check the agent's `model` and `args` in fleet.yaml, then: fleet doctor";
      return channel.end(
        method === 'thread/resume'
          ? { kind: 'session_lost' }
          : { kind: 'broken', reason: `codex refused ${method}: ${error}`, hint },
      );
    }
    if (method === 'initialize') channel.send({ method: 'initialized' });
    if (method === 'initialize' && signIn) call('account/login/start', signIn);
    else if (method === 'initialize' || method === 'account/login/start') openThread();
    else if (threadId) {
      turn.report({ type: 'session', id: (thread = threadId) });
      call('turn/start', { threadId, cwd: '.', input: [{ type: 'text', text: turn.prompt }] });
    }
  }

  function outcome({ status, error }: { status: string; error?: TurnError | null }): ProgramEnd {
    if (status === 'completed') return { kind: 'finished', message };
    const cause = failure ?? (error ? failureOf(error) : { message: `The turn was ${status}.` });
    return { kind: 'model_failed', ...cause, resetsAt };
  }

  function handleItem(done: z.infer<typeof item>, isOwn: boolean): void {
    if (done.type === 'userMessage') return steering.echoed(done.clientId);
    if (done.type === 'commandExecution') return channel.log(toolCallLine('shell', done.command));
    if (done.type === 'fileChange') return channel.log(toolCallLine('edit', done.changes));
    // Only these two prove an answer: an earlier command may end at any time, and a full context changes the usage.
    if (isOwn) steering.answered();
    if (done.type === 'reasoning') return;
    if (isOwn) message = done.text;
    channel.log(done.text);
  }

  function handleNotification({ method, params }: z.infer<typeof notification>): void {
    switch (method) {
      case 'turn/started':
        if (params.threadId !== thread) return;
        turnId = params.turn.id;
        return steering.open();
      case 'item/completed':
        return handleItem(params.item, params.threadId === thread);
      case 'thread/tokenUsage/updated': {
        // It repeats the last figures on a resume, and after a failed call.
        const { total, last } = params.tokenUsage;
        if (turnId && total.totalTokens !== totals.get(params.threadId)) {
          retries = 0;
          turn.report({ type: 'step', usage: { tokens: last.totalTokens, usd: null } });
        }
        return void totals.set(params.threadId, total.totalTokens);
      }
      case 'account/rateLimits/updated':
        for (const window of Object.values(params.rateLimits)) {
          if (window?.resetsAt && window.usedPercent >= 100) resetsAt = Math.max(resetsAt ?? 0, window.resetsAt * 1000);
        }
        return;
      case 'error': {
        const latest = failureOf(params.error);
        // Its retries of a broken connection are bounded, and end in a change from WebSocket to HTTP.
        const reconnects = latest.status === undefined;
        if (reconnects || mayRetry(latest, ++retries)) return channel.log(`Trying again: ${latest.message}`);
        if (params.threadId !== thread) return;
        failure = latest;
        return call('turn/interrupt', { threadId: thread, turnId: params.turnId });
      }
      case 'turn/completed':
        if (params.threadId === thread) channel.end(outcome(params.turn));
    }
  }

  call('initialize', { clientInfo: { name: 'fleet', version: '1' }, capabilities: { experimentalApi: true } });
  return eventHandler(eventSchema, (event) => {
    if ('method' in event) handleNotification(event);
    else if ('fields' in event) resetsAt = retryTime(event.fields.headers['retry-after']) ?? resetsAt;
    else if ('response' in event)
      handleResponse(event.response.id, event.response.result?.thread?.id, event.response.error?.message);
    else if (event.request.method === 'account/chatgptAuthTokens/refresh') {
      channel.end({ kind: 'model_failed', status: 401, message: 'The access token is not valid.' });
    } else channel.send({ id: event.request.id, error: { code: -32601, message: 'Nobody is here to ask.' } });
  });
}
