// Puts pi's tool calls before the guard on the host, and tells why a model call was refused.
// An extension's only line to the host is pi's dialogs, so each carries JSON as its title.
import { watchModelCalls } from './refusals.ts';

interface Ui {
  notify(message: string): void;
  input(title: string): Promise<string | undefined>;
}

interface ToolEvent {
  toolCallId: string;
  toolName: string;
  input: unknown;
  content?: { text?: string }[];
}

interface Pi {
  on(event: string, handler: (event: ToolEvent, context: { ui: Ui }) => unknown): void;
}

export default function fleet(pi: Pi): void {
  pi.on('session_start', (_, { ui }) => {
    watchModelCalls((refusal) => ui.notify(JSON.stringify({ fleet: 'call', refusal })));
    ui.notify(JSON.stringify({ fleet: 'loaded' }));
  });

  pi.on('tool_call', async ({ toolCallId: id, toolName: tool, input }, { ui }) => {
    const verdict = await ui.input(JSON.stringify({ fleet: 'before', id, tool, input }));
    return verdict === 'run' ? undefined : { block: true, reason: verdict ?? 'The tool guard did not answer.' };
  });

  pi.on('tool_result', async ({ toolCallId: id, content = [] }, { ui }) => {
    await ui.input(JSON.stringify({ fleet: 'after', id, result: content.map(({ text }) => text).join('\n') }));
  });
}
