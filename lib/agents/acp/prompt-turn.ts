// One turn over the Agent Client Protocol: open a session, send the prompt, and follow the updates to its end.
import * as acp from '@agentclientprotocol/sdk/unstable';
import type { Turn } from '../driver.ts';
import type { ProgramChannel, ProgramEnd } from '../program/agent-program.ts';
import type { ModelFailure } from '../program/model-failure.ts';
import { escapeSlashCommand } from '../program/pending-messages.ts';
import { Tail } from '../program/tail.ts';
import { type AcpClient, initialize } from './connection.ts';
import { failureIn, failureOf } from './failure.ts';
import { AcpMeter } from './meter.ts';
import { canResume, chooseModel, openSession } from './session.ts';
import { AcpToolCalls } from './tool-calls.ts';

const MESSAGE_LENGTH = 1024 * 1024;
const DECLINED_NOTE =
  '\nIf a tool call is declined, you had made it before the crash. Check what it did before you make it again.';

/** What one program does that the protocol leaves open. */
export interface Dialect {
  /** It has no option for the model that Fleet knows of. */
  choosesModelInSession?: boolean;
  /** The tokens of the model call that an update tells of, for a program that tells of each. */
  tokensOfCall?: (update: acp.SessionUpdate) => number | undefined;
  /** For a program that marks the text that is no part of the answer, such as news of a background command. */
  isAside?: (chunk: acp.ContentChunk) => boolean;
  /** For a program that sends its own notices as if the model had said them. */
  noticeIn?: (text: string) => 'retry' | 'info' | 'error' | undefined;
  /** Corrects what an error seems to say. */
  readFailure?: (failure: ModelFailure) => ModelFailure;
}

export class PromptTurn implements AcpClient {
  private readonly meter: AcpMeter;
  private readonly tools: AcpToolCalls;
  /** What the model has said since its last tool call. */
  private message = new Tail(MESSAGE_LENGTH);
  private messageId?: string;
  /** An error that the program told of, after which the model has said nothing. */
  private lastError?: string;
  /** Updates before the prompt replay the session's history. */
  private prompted = false;
  private replayed = false;

  constructor(
    private readonly turn: Turn,
    private readonly channel: ProgramChannel,
    private readonly dialect: Dialect,
  ) {
    this.meter = new AcpMeter(turn, dialect.tokensOfCall !== undefined);
    this.tools = new AcpToolCalls(channel);
  }

  async run(agent: acp.ClientContext): Promise<ProgramEnd> {
    const { turn } = this;
    const capabilities = (await initialize(agent, this.channel)).agentCapabilities ?? {};
    try {
      const session = await openSession(agent, capabilities, turn);
      // Loading must replay the history. Qwen Code answers with an empty session when it finds none.
      const isEmpty = turn.session && capabilities.loadSession && !this.replayed;
      if (!session || isEmpty) return { kind: 'session_lost' };
      const { model } = turn.agent;
      if (model && this.dialect.choosesModelInSession) await chooseModel(agent, session, model);
      // With no session, the next turn gets the whole task.
      if (canResume(capabilities)) turn.report({ type: 'session', id: session.sessionId });
      return await this.prompt(agent, session.sessionId, turn.prompt + (turn.interrupted ? DECLINED_NOTE : ''));
    } catch (error) {
      if (!(error instanceof acp.RequestError)) throw error;
      this.endMessage();
      const failure = failureOf(error);
      return { kind: 'model_failed', ...(this.dialect.readFailure?.(failure) ?? failure) };
    }
  }

  update(update: acp.SessionUpdate): void {
    const tokens = this.prompted ? this.dialect.tokensOfCall?.(update) : undefined;
    if (tokens !== undefined) this.meter.call(tokens);
    if (update.sessionUpdate === 'usage_update') return this.meter.update(update);
    this.replayed ||= update.sessionUpdate === 'user_message_chunk';
    if (!this.prompted) return this.meter.grow('content' in update ? JSON.stringify(update.content ?? '') : '');
    switch (update.sessionUpdate) {
      case 'agent_message_chunk':
        return this.addToMessage(update);
      case 'agent_thought_chunk':
        return this.answered();
      case 'notice': {
        const text = [update.title, update.description ?? []].flat().join(': ');
        if (update.severity === 'error' && !this.message.text) this.lastError = text;
        return this.channel.log(text);
      }
      case 'tool_call':
        this.endMessage();
        this.answered();
        return this.updateTool(update);
      case 'tool_call_update':
        return this.updateTool(update);
      default:
    }
  }

  permit(request: acp.RequestPermissionRequest): acp.RequestPermissionOutcome {
    this.endMessage();
    return this.tools.permit(request);
  }

  private async prompt(agent: acp.ClientContext, sessionId: string, text: string): Promise<ProgramEnd> {
    this.prompted = true;
    this.meter.grow(text);
    this.meter.expectCall();
    const prompt = [{ type: 'text' as const, text: escapeSlashCommand(text) }];
    const request: acp.PromptRequest = { sessionId, prompt };
    const { stopReason, usage } = await agent.request(acp.methods.agent.session.prompt, request);
    this.meter.finish(usage);
    const message = this.endMessage();
    if (this.lastError) return { kind: 'model_failed', ...failureIn(this.lastError) };
    // Some programs end the turn at a declined call. The guard declines each call once, so this does not go on.
    const refusals = this.tools.refusals.splice(0);
    if (refusals.length === 0) return endOf(stopReason, message);
    return this.prompt(agent, sessionId, [...refusals, 'Go on, and end with your whole final message.'].join('\n\n'));
  }

  private addToMessage(chunk: acp.ContentChunk): void {
    const { content, messageId, _meta } = chunk;
    if (content.type !== 'text' || !content.text) return;
    if (this.dialect.isAside?.(chunk)) return this.channel.log(content.text);
    const notice = this.dialect.noticeIn?.(content.text);
    // Gemini CLI marks the start of an answer that replaces one that was cut.
    if ((messageId && messageId !== this.messageId) || _meta?.reset) this.endMessage();
    this.messageId = messageId ?? this.messageId;
    // A notice stays in the message, since the model may have written those words.
    this.message.add(content.text);
    this.meter.grow(content.text);
    if (notice === undefined) this.answered();
    else if (notice === 'error') this.lastError = content.text;
    else if (notice === 'retry') this.endMessage();
  }

  private answered(): void {
    this.lastError = undefined;
    this.meter.answered();
  }

  private updateTool(update: acp.ToolCallUpdate): void {
    const result = this.tools.update(update);
    if (result === undefined) return;
    // Copilot CLI sends a subagent's answer as the model's own words, and then as the result of the call.
    if (this.message.text && result.includes(this.message.text.trim())) this.endMessage();
    this.meter.grow(result);
    this.meter.expectCall();
  }

  private endMessage(): string {
    const { text } = this.message;
    this.message = new Tail(MESSAGE_LENGTH);
    this.channel.log(text);
    return text;
  }
}

function endOf(stopReason: acp.StopReason, message: string): ProgramEnd {
  if (stopReason === 'cancelled') return { kind: 'fault', reason: "The agent's program cancelled its own turn." };
  if (stopReason !== 'end_turn')
    return { kind: 'failed', reason: `The agent stopped early, for the reason "${stopReason}".` };
  // Programs also end a turn like this when its model call broke, so nothing shows that the model saw the prompt.
  if (!message.trim()) return { kind: 'fault', reason: "The agent's program ended its turn without an answer." };
  return { kind: 'finished', message };
}
