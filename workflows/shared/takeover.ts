import { CancellationScope } from '@temporalio/workflow';
import type { Envelope } from '../../lib/domain/commands.ts';
import type { CommandInbox } from './command-inbox.ts';
import type { MailState } from './mailbox.ts';
import type { Mirror } from './journal.ts';

/** The input of a run that goes on from another's last checkpoint. */
export interface Takeover<State> {
  /** A top-level key that this lacks gets its initial value. */
  saved: State;
  /** What that run was sent and had not handled. */
  commands: Envelope[];
  cancelled: boolean;
}

/** Call it in the workflow's own scope, once that listens for a cancellation. */
export function redeliver({ commands, cancelled }: Takeover<unknown>, inbox: CommandInbox): void {
  for (const envelope of commands) inbox.receive(envelope);
  if (cancelled) CancellationScope.current().cancel();
}

/** The journal has given up on the mail of a run that was terminated. */
export function showOpenMail({ messages, asks }: MailState, mirror: Mirror): void {
  for (const data of messages) if (data.state === 'queued') mirror.put({ kind: 'message', id: data.id, data });
  for (const data of asks) if (data.state === 'open') mirror.put({ kind: 'ask', id: data.token, data });
}
