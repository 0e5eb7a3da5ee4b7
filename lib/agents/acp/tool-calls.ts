// Follows a turn's tool calls, and answers the program's requests for permission with the tool guard.
import type * as acp from '@agentclientprotocol/sdk/unstable';
import type { ProgramChannel } from '../program/agent-program.ts';
import { toolCallLine } from '../program/event-parsing.ts';

export class AcpToolCalls {
  /** Why the guard declined calls. The protocol's answer has no room for a reason, so the next prompt gives it. */
  readonly refusals: string[] = [];
  private readonly open = new Map<string, acp.ToolCallUpdate>();
  private readonly logged = new Set<string>();

  constructor(private readonly channel: ProgramChannel) {}

  /** Returns the call's result, once it has one. */
  update(update: acp.ToolCallUpdate): string | undefined {
    const call = this.merge(update);
    // The input of a pending call may still be arriving.
    if (call.status && call.status !== 'pending') this.log(call);
    if (call.status !== 'completed' && call.status !== 'failed') return undefined;
    const result = resultOf(update);
    this.channel.guard.after(call.toolCallId, result);
    for (const calls of [this.open, this.logged]) calls.delete(call.toolCallId);
    return result;
  }

  /** The sandbox is what confines an agent, so all is allowed but a repeat after a crash. */
  permit({ toolCall, options }: acp.RequestPermissionRequest): acp.RequestPermissionOutcome {
    const call = this.merge(toolCall);
    this.log(call);
    const refusal = this.channel.guard.before({
      id: call.toolCallId,
      tool: call.kind ?? 'other',
      input: inputOf(call),
    });
    if (refusal) this.refusals.push(`${lineOf(call)}\n${refusal}`);
    // After a lasting answer the program would stop asking.
    const kinds = refusal ? ['reject_once'] : ['allow_once', 'allow_always'];
    const [option] = kinds.flatMap((wanted) => options.filter(({ kind }) => kind === wanted));
    return option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' };
  }

  private merge(update: acp.ToolCallUpdate): acp.ToolCallUpdate {
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call = { ...this.open.get(update.toolCallId), ...Object.fromEntries(given), toolCallId: update.toolCallId };
    this.open.set(call.toolCallId, call);
    return call;
  }

  private log(call: acp.ToolCallUpdate): void {
    if (!this.logged.has(call.toolCallId)) this.channel.log(lineOf(call));
    this.logged.add(call.toolCallId);
  }
}

const lineOf = (call: acp.ToolCallUpdate): string => toolCallLine(call.kind ?? 'other', inputOf(call));

/** A program need not show a call's input. Its title and the text that it writes then tell it from other calls. */
function inputOf({ rawInput, title, content }: acp.ToolCallUpdate): Record<string, unknown> {
  if (typeof rawInput === 'object' && rawInput && Object.keys(rawInput).length > 0) return { ...rawInput };
  const writes = (content ?? []).flatMap((part) => (part.type === 'diff' ? [[part.path, part.newText]] : []));
  return { title, ...Object.fromEntries(writes) } as Record<string, unknown>;
}

function resultOf({ content, rawOutput }: acp.ToolCallUpdate): string {
  const texts = (content ?? []).flatMap((part) =>
    part.type === 'content' && part.content.type === 'text' ? [part.content.text] : [],
  );
  return texts.join('\n') || (JSON.stringify(rawOutput) ?? '');
}
