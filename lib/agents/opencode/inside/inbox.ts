// Puts Fleet's messages into the running session, and says which of them the model has answered.
//
// opencode saves a message and its text in two writes, and its loop may read the session at any time. So all of this
// happens in hooks that the loop waits for. A message that comes after the last of them never enters the session.
import { readFileSync } from 'node:fs';

interface UserMessage {
  sessionID: string;
  agent: string;
  model: { providerID: string; modelID: string; variant?: string };
}

interface SessionMessage {
  info: { sessionID: string };
  parts: { metadata?: { fleetTag?: string } }[];
}

/** It calls the server within this process, which listens on no port. */
export interface OpencodeClient {
  session: { prompt(request: { path: { id: string }; body: object }): Promise<unknown> };
}

export interface InboxHooks {
  'chat.message'(input: unknown, output: { message: UserMessage }): void;
  'chat.params'(input: { sessionID: string; agent: string }): void;
  'experimental.chat.messages.transform'(input: unknown, output: { messages: SessionMessage[] }): void;
  'experimental.text.complete'(input: { sessionID: string }): Promise<void>;
  'tool.execute.before'(input: { sessionID: string }): Promise<void>;
  'tool.execute.after'(input: { sessionID: string }): Promise<void>;
}

/** @param file Grows by one line of JSON for each message. */
export function inboxHooks(client: OpencodeClient, file: string, onAnswered: (tags: string[]) => void): InboxHooks {
  /** The turn's own prompt. Every other session is a subagent's. */
  let prompt: UserMessage | undefined;
  /** The messages in the request that the model is answering. */
  let inRequest: string[] = [];
  let taken = 0;
  let saving = Promise.resolve();

  async function saveNew({ sessionID, agent, model: { variant, ...model } }: UserMessage): Promise<void> {
    for (const line of readFileSync(file, 'utf8').split('\n').slice(taken, -1)) {
      taken++;
      const { tag, text } = JSON.parse(line) as { tag: string; text: string };
      const parts = [{ type: 'text', text, metadata: { fleetTag: tag } }];
      // The running loop answers it. It takes its agent and model from the latest message.
      await client.session.prompt({ path: { id: sessionID }, body: { noReply: true, agent, model, variant, parts } });
    }
  }

  async function onModelOutput({ sessionID }: { sessionID: string }): Promise<void> {
    const own = prompt;
    if (sessionID !== own?.sessionID) return;
    if (inRequest.length > 0) onAnswered(inRequest.splice(0));
    // Tools run side by side. A message that cannot be saved must not fail one: it goes with the next turn.
    await (saving = saving.then(() => saveNew(own)).catch(console.error));
  }

  return {
    'chat.message': (_, { message }) => void (prompt ??= message),
    'experimental.chat.messages.transform': (_, { messages }) => {
      if (messages[0]?.info.sessionID !== prompt?.sessionID) return;
      inRequest = messages.flatMap(({ parts }) => parts.flatMap(({ metadata }) => metadata?.fleetTag ?? []));
    },
    'chat.params': ({ sessionID, agent }) => {
      // A call that only summarizes the session may leave a message out, and does not act on it.
      if (sessionID === prompt?.sessionID && agent === 'compaction') inRequest = [];
    },
    'experimental.text.complete': onModelOutput,
    'tool.execute.before': onModelOutput,
    'tool.execute.after': onModelOutput,
  };
}
