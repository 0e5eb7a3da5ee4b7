// Sending messages, answers and asks to nodes, with or without a supervisor.
import { randomUUID } from 'node:crypto';
import { LIMITS } from '../config/limits.ts';
import type { MailCommand } from '../domain/commands.ts';
import { mailboxWorkflowId } from '../domain/ids.ts';
import { type Message, newAsk, newMessage, newToken, type Question, type Tier } from '../domain/messages.ts';
import { FleetError } from '../errors.ts';
import type { OutboxEntry } from '../journal/journal.ts';
import { liveSupervisor, readMode } from '../root/supervisor-info.ts';
import { poll } from '../system/poll.ts';
import type { ClientContext } from './context.ts';
import { checkProse } from './input-files.ts';
import { type Addressee, requireAddressee } from './lookup.ts';

/** How long to wait for proof that a running turn took a message. `fleet status` shows proof that comes later. */
const DELIVERY_MS = 10_000;

/** What each tier of delivery means. */
export const TIERS: Record<Tier, string> = {
  A: 'The agent has seen it, in its running turn.',
  B: 'It is queued, and the agent gets it with its next turn at the latest.',
  C: 'It waits in the journal for a supervisor.',
};

export async function sendMessage(
  context: ClientContext,
  id: string,
  text: string,
  token?: string,
  from: 'person' | 'agent' = 'person',
): Promise<{ message: string; tier: Tier }> {
  const { journal, root, requestId = randomUUID() } = context;
  const node = requireAddressee(journal, id);
  const sent = journal.find('message', node.instanceId, requestId);
  if (sent && sent.state !== 'undeliverable') return { message: sent.id, tier: sent.tier };
  const message = newMessage(requestId, id, checkProse(text, 'message', LIMITS.messageBytes), from, Date.now());
  const owner = token === undefined ? id : (journal.list('ask').find((ask) => ask.token === token)?.node ?? id);
  if (owner !== id) {
    throw new FleetError(
      `The token ${token} belongs to an ask of ${owner}, not of ${id}.`,
      `Answer it there: fleet inject ${owner} ANSWER --token ${token}`,
    );
  }
  if (node.closed) return failUndeliverable(context, node, message);
  // An answer cannot wait in the journal: it might report success, and then lose to the deadline.
  if (token === undefined && !(await liveSupervisor(root))) {
    await postToOutbox(context, addressed(context, node, { type: 'inject', message: { ...message, tier: 'C' } }));
    return { message: message.id, tier: 'C' };
  }

  const command: MailCommand = token === undefined ? { type: 'inject', message } : { type: 'answer', message, token };
  const accepted = await (await context.client()).send(addressed(context, node, command));
  if (!accepted) return failUndeliverable(context, requireAddressee(journal, id), message);
  const settled = (): Message | undefined =>
    [journal.find('message', node.instanceId, message.id)].find((found) => found?.state !== 'queued');
  const { tier, state } = (accepted.steering && (await poll(settled, DELIVERY_MS))) || message;
  if (state === 'undeliverable') throw new FleetError(`${id} ended before its agent saw the message.`);
  return { message: message.id, tier };
}

export async function openAsk(context: ClientContext, id: string, question: Question): Promise<{ token: string }> {
  const node = requireAddressee(context.journal, id);
  checkProse(question.question, 'question', LIMITS.messageBytes);
  if (question.default !== undefined) checkProse(question.default, 'default', LIMITS.messageBytes);
  if (node.closed) throw new FleetError(node.closed);
  const ask = newAsk(newToken(randomUUID()), id, question, false, Date.now());
  const entry = addressed(context, node, { type: 'ask', ask });

  if (!(await liveSupervisor(context.root))) await postToOutbox(context, entry);
  else if (!(await (await context.client()).send(entry))) throw endedError(node);
  return { token: ask.token };
}

/** Puts a command in the outbox, and starts a supervisor to deliver it, unless a person has asked for none. */
async function postToOutbox(context: ClientContext, entry: OutboxEntry): Promise<void> {
  if (!context.journal.unlessLocked(() => context.journal.addToOutbox(entry))) {
    throw new FleetError(
      "Nothing was sent: no supervisor is up, and another process holds the journal's write lock.",
      'A supervisor takes it without the journal. Start one, and send it again: fleet up',
    );
  }
  if (readMode(context.root) === 'down')
    context.callbacks.progress('The supervisor is down. This is passed on after: fleet up');
  else await context.client();
}

function failUndeliverable({ journal }: ClientContext, node: Addressee, message: Message): never {
  journal.unlessLocked(() =>
    journal.put(node.instanceId, { kind: 'message', id: message.id, data: { ...message, state: 'undeliverable' } }),
  );
  throw endedError(node);
}

const endedError = ({ id, closed }: Addressee): FleetError =>
  new FleetError(closed ?? `${id} has ended, so it takes no more messages.`);
const addressed = ({ root }: ClientContext, { id, instanceId }: Addressee, command: MailCommand): OutboxEntry => ({
  workflow: mailboxWorkflowId(root.identity.id, id),
  envelope: { id: 'message' in command ? command.message.id : randomUUID(), instanceId, command },
});
