// Sends pi's tool calls to the guard on the host, and reports why a model call failed.
// An extension can reach the host only through pi's dialogs, so each one carries JSON as its title.
import { watchModelCalls } from '../../program/inside/http-failures.ts';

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
    watchModelCalls((httpFailure) => ui.notify(JSON.stringify({ fleet: 'call', httpFailure })));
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
