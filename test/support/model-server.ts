// A scripted model on loopback, for the real agent programs. One script serves all of them.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { type Answer, type Body, type Message, WIRES } from './model-wire.ts';

export { TOKENS } from './model-wire.ts';

export interface ModelRequest {
  model: string;
  /** The API key or access token that came with it. */
  key: string;
  messages: Message[];
  /** As it was sent. */
  body: Body;
  /** Whether the program offered the model a shell tool. */
  hasShell: boolean;
  /** All messages but the system's, as one text. */
  text: string;
  /** What the tools returned since the model last answered in words. */
  results: string[];
}

export type Reply =
  | { kind: 'answer'; answer: Answer }
  | { kind: 'shell'; command: string }
  | { kind: 'fail'; status: number; retryAfterSeconds?: number; message?: string; code?: string }
  | { kind: 'stall' | 'drop' };

export type Script = (request: ModelRequest) => Reply | Promise<Reply>;

export const say = (text: string): Reply => ({ kind: 'answer', answer: { text } });
/** Calls whichever shell tool the program offers. */
export const shell = (command: string): Reply => ({ kind: 'shell', command });
/** Calls a tool that only one program has. */
export const tool = (name: string, input: object): Reply => ({ kind: 'answer', answer: { tool: name, input } });
export const fail = (
  status: number,
  more: { retryAfterSeconds?: number; message?: string; code?: string } = {},
): Reply => ({
  kind: 'fail',
  status,
  ...more,
});
/** Begins an answer, and then sends nothing. */
export const stall: Reply = { kind: 'stall' };
/** Begins an answer, and then cuts the connection. */
export const drop: Reply = { kind: 'drop' };

/** One reply for each request, in the order of arrival. The last one repeats. */
export function inOrder(...replies: (Reply | Script)[]): Script {
  let next = 0;
  return (request) => {
    const reply = replies[Math.min(next++, replies.length - 1)];
    return typeof reply === 'function' ? reply(request) : reply;
  };
}

/** Runs the commands and then says the text, in every turn. It keeps no state, so it suits parallel agents. */
export function runThenSay(commands: string[], text: string): Script {
  return ({ results }) => (results.length < commands.length ? shell(commands[results.length]) : say(text));
}

export interface ModelServer {
  /** Such as `http://127.0.0.1:41234`. */
  url: string;
  requests: ModelRequest[];
  /** May be replaced at any time. */
  script: Script;
  close(): Promise<void>;
}

export async function startModelServer(script: Script = () => say('Done.')): Promise<ModelServer> {
  const http = createServer((request, response) => {
    serve(server, request, response).catch((error) => response.destroy(error));
  });
  await once(http.listen(0, '127.0.0.1'), 'listening');
  const server: ModelServer = {
    url: `http://127.0.0.1:${(http.address() as AddressInfo).port}`,
    requests: [],
    script,
    async close() {
      http.close().closeAllConnections();
      await once(http, 'close');
    },
  };
  return server;
}

async function serve(server: ModelServer, incoming: IncomingMessage, response: ServerResponse) {
  // Google's path ends with `MODEL:METHOD`.
  const [method, model] = new URL(incoming.url!, server.url).pathname.split(/[/:]/).reverse();
  const wire = WIRES[method];
  if (incoming.method !== 'POST' || !wire) return void response.writeHead(404).end();
  const body = (await json(incoming)) as Body;
  const messages = wire.messages(body);
  const { authorization, 'x-api-key': apiKey, 'x-goog-api-key': googleKey } = incoming.headers;
  const sinceAnswer = messages.slice(messages.findLastIndex(({ role }) => role === 'assistant') + 1);
  const request: ModelRequest = {
    model: body.model ?? model,
    key: authorization?.replace('Bearer ', '') ?? String(apiKey ?? googleKey),
    messages,
    body,
    hasShell: shellOf(body) !== undefined,
    text: messages.flatMap(({ role, text }) => (role === 'system' ? [] : [text])).join('\n'),
    results: sinceAnswer.flatMap(({ role, text }) => (role === 'result' ? [text] : [])),
  };
  server.requests.push(request);

  const reply = await server.script(request);
  if (reply.kind === 'fail') return refuse(response, reply);
  const answer = reply.kind === 'shell' ? shellCall(body, reply.command) : 'answer' in reply ? reply.answer : undefined;
  const events = wire.events(answer ?? { text: '' }, body.model).map((event) => {
    if (typeof event === 'string') return `data: ${event}\n\n`;
    return `${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`;
  });
  response.writeHead(200, { 'content-type': 'text/event-stream' });
  if (answer) response.end(events.join(''));
  else response.write(events[0], () => reply.kind === 'drop' && response.destroy());
}

const shellOf = (body: Body) =>
  ['exec_command', 'Bash', 'bash', 'run_shell_command'].find((name) =>
    JSON.stringify(body).includes(`"name":"${name}"`),
  );

function shellCall(body: Body, command: string): Answer {
  const tool = shellOf(body) ?? 'bash';
  if (tool === 'exec_command') return { tool, input: { cmd: command } };
  const needsDescription = JSON.stringify(body).includes('"required":["command","description"]');
  return { tool, input: needsDescription ? { command, description: 'Run it' } : { command } };
}

const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  404: 'not_found_error',
  429: 'rate_limit_error',
};

function refuse(response: ServerResponse, { status, retryAfterSeconds, message, code }: Reply & { kind: 'fail' }) {
  const error = {
    type: code ?? ERROR_TYPES[status] ?? 'api_error',
    code,
    message: message ?? 'The script refuses this call.',
  };
  const wait = retryAfterSeconds === undefined ? {} : { 'retry-after': retryAfterSeconds };
  response.writeHead(status, { 'content-type': 'application/json', ...wait });
  response.end(JSON.stringify({ type: 'error', error }));
}
