// The four streaming APIs that agent programs speak, reduced to what a scripted model needs.
import { randomUUID } from 'node:crypto';

export interface Message {
  /** `call` is a tool call of the assistant, and `result` is what the tool returned. */
  role: 'system' | 'user' | 'assistant' | 'call' | 'result';
  text: string;
}

/** What the model answers with: words, or one call of a tool. */
export type Answer = { text: string } | { tool: string; input: object; namespace?: string };

/** Every scripted answer reports this usage. */
export const TOKENS = { input: 1000, output: 100, total: 1100 };

type Event = { type?: string; [key: string]: unknown } | '[DONE]';
type Item = { type?: string; role?: string; content?: string | Item[] | null; text?: string; [key: string]: unknown };
type Part = { text?: string; functionCall?: { args: object }; functionResponse?: { response: object } };
type Content = { role: string; parts: Part[] };
export type Body = {
  model: string;
  system?: string | Item[];
  messages?: Item[];
  input?: Item[];
  systemInstruction?: Content;
  contents?: Content[];
};

export interface Wire {
  messages(body: Body): Message[];
  events(answer: Answer, model: string): Event[];
}

const newId = (prefix: string) => `${prefix}_${randomUUID().replaceAll('-', '')}`;
const textOf = (content: unknown): string =>
  Array.isArray(content) ? content.map((part: Item) => part.text ?? '').join('\n') : String(content ?? '');
const roleOf = (role?: string): Message['role'] => (role === 'user' || role === 'assistant' ? role : 'system');

const chatCompletions: Wire = {
  messages: (body) =>
    body.messages!.map(({ role, content, tool_calls }) => {
      if (tool_calls) return { role: 'call', text: JSON.stringify(tool_calls) };
      return { role: role === 'tool' ? 'result' : roleOf(role), text: textOf(content) };
    }),
  events(answer, model) {
    const head = { id: newId('chatcmpl'), object: 'chat.completion.chunk', created: 1, model };
    const call = 'tool' in answer && { name: answer.tool, arguments: JSON.stringify(answer.input) };
    const delta =
      'text' in answer
        ? { content: answer.text }
        : { tool_calls: [{ index: 0, id: newId('call'), type: 'function', function: call }] };
    return [
      { ...head, choices: [{ index: 0, delta: { role: 'assistant' } }] },
      { ...head, choices: [{ index: 0, delta }] },
      {
        ...head,
        choices: [{ index: 0, delta: {}, finish_reason: call ? 'tool_calls' : 'stop' }],
        usage: { prompt_tokens: TOKENS.input, completion_tokens: TOKENS.output, total_tokens: TOKENS.total },
      },
      '[DONE]',
    ];
  },
};

const anthropicMessages: Wire = {
  messages: (body) => [
    { role: 'system', text: textOf(body.system) },
    ...body.messages!.flatMap(({ role, content }) =>
      (Array.isArray(content) ? content : [{ text: content ?? '' }]).map((block: Item): Message => {
        if (block.type === 'tool_use') return { role: 'call', text: JSON.stringify(block.input) };
        if (block.type === 'tool_result') return { role: 'result', text: textOf(block.content) };
        return { role: roleOf(role), text: block.text ?? '' };
      }),
    ),
  ],
  events(answer, model) {
    const [block, delta, stop_reason] =
      'text' in answer
        ? [{ type: 'text', text: '' }, { type: 'text_delta', text: answer.text }, 'end_turn']
        : [
            { type: 'tool_use', id: newId('toolu'), name: answer.tool, input: {} },
            { type: 'input_json_delta', partial_json: JSON.stringify(answer.input) },
            'tool_use',
          ];
    const usage = { input_tokens: TOKENS.input, output_tokens: 1 };
    const message = { id: newId('msg'), type: 'message', role: 'assistant', model, content: [], usage };
    return [
      { type: 'message_start', message },
      { type: 'content_block_start', index: 0, content_block: block },
      { type: 'content_block_delta', index: 0, delta },
      { type: 'content_block_stop', index: 0 },
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: TOKENS.output } },
      { type: 'message_stop' },
    ];
  },
};

const responses: Wire = {
  messages: (body) =>
    body.input!.map((item) => {
      if (item.type === 'function_call') return { role: 'call', text: String(item.arguments) };
      if (item.type === 'function_call_output') return { role: 'result', text: textOf(item.output) };
      return { role: roleOf(item.role), text: textOf(item.content) };
    }),
  events(answer, model) {
    const response = { id: newId('resp'), object: 'response', created_at: 1, model };
    const id = newId('item');
    const item =
      'text' in answer
        ? { id, type: 'message', role: 'assistant', content: [{ type: 'output_text', text: answer.text }] }
        : {
            id,
            type: 'function_call',
            call_id: id,
            name: answer.tool,
            namespace: answer.namespace,
            arguments: JSON.stringify(answer.input),
          };
    const usage = { input_tokens: TOKENS.input, output_tokens: TOKENS.output, total_tokens: TOKENS.total };
    return [
      { type: 'response.created', response },
      { type: 'response.output_item.added', output_index: 0, item: { ...item, content: [] } },
      ...('text' in answer ? [{ type: 'response.output_text.delta', item_id: id, delta: answer.text }] : []),
      { type: 'response.output_item.done', output_index: 0, item: { ...item, status: 'completed' } },
      { type: 'response.completed', response: { ...response, status: 'completed', output: [item], usage } },
    ];
  },
};

const generateContent: Wire = {
  messages: (body) => [
    { role: 'system', text: textOf(body.systemInstruction?.parts) },
    ...body.contents!.flatMap(({ role, parts }) =>
      parts.map(({ text = '', functionCall, functionResponse }): Message => {
        if (functionCall) return { role: 'call', text: JSON.stringify(functionCall.args) };
        if (functionResponse) return { role: 'result', text: Object.values(functionResponse.response).join('\n') };
        return { role: role === 'model' ? 'assistant' : 'user', text };
      }),
    ),
  ],
  events(answer) {
    const part = 'text' in answer ? answer : { functionCall: { name: answer.tool, args: answer.input } };
    const usageMetadata = {
      promptTokenCount: TOKENS.input,
      candidatesTokenCount: TOKENS.output,
      totalTokenCount: TOKENS.total,
    };
    return [
      { candidates: [{ content: { role: 'model', parts: [{ text: '' }] } }] },
      { candidates: [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }], usageMetadata },
    ];
  },
};

/** By the end of the request's path. */
export const WIRES: Record<string, Wire> = {
  completions: chatCompletions,
  messages: anthropicMessages,
  responses,
  streamGenerateContent: generateContent,
};
