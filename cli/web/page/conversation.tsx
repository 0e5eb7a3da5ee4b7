// What has been said to a task or a spawned node, and a box to say more. Under an open question, the box answers it.
import type { VNode } from 'preact';
import type { Ask, Message } from '../../../lib/domain/messages.ts';
import { useLive } from './client.ts';
import { Composer, CopyButton } from './components.tsx';
import { Question } from './question.tsx';
import { useDraft } from './stored.ts';

interface ConversationProps {
  id: string;
  page: { messages: Message[]; closed?: string };
}

const draftKeyFor = (node: string): string => `message ${node}`;

export function Conversation({ id, page: { messages, closed } }: ConversationProps): VNode {
  const { data: asks } = useLive<Ask[]>('asks', { node: id });
  const [draft] = useDraft(draftKeyFor(id));
  const open = asks?.filter(({ state }) => state === 'open') ?? [];
  const ask = open.find(({ blocking }) => blocking) ?? open[0];
  return (
    <footer class="conversation">
      {messages.length > 0 && (
        <ol class="messages" aria-label="Messages" tabIndex={0}>
          {messages.toReversed().map(({ id: key, text, from, state, tier }) => (
            <li key={key} class="inset">
              <p class="prose">{text}</p>
              <small class="quiet">
                {from === 'person' ? 'you' : from} · {state} · tier {tier}
              </small>
            </li>
          ))}
        </ol>
      )}
      {ask && <Question key={ask.token} ask={ask} />}
      {/* A question that arrives takes no box away from under the user's hands. */}
      {!closed && asks && (!ask || draft) && <MessageBox node={id} />}
      {closed && <p class="quiet">{closed}</p>}
      {closed && draft && (
        <p class="notice yours prose">
          Not sent: {draft} <CopyButton text={draft} />
        </p>
      )}
    </footer>
  );
}

export const MessageBox = ({ node }: { node: string }): VNode => (
  <Composer
    label="Send its agent a message"
    verb="Send"
    draftKey={draftKeyFor(node)}
    about={`Message: ${node}`}
    actionFor={(text) => ({ type: 'inject', node, text })}
  />
);
