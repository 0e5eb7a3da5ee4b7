import { setHandler } from '@temporalio/workflow';
import type { Message, Tier } from '../../lib/domain/messages.ts';
import { type AttemptInput, mailSignal } from '../contract.ts';
import type { ChildRun } from '../shared/child-run.ts';
import type { MessageQueue } from '../shared/conversation.ts';

/** This attempt's view of its task's messages. The epic owns them, and gets a report of each delivery. */
export class TaskMessages implements MessageQueue {
  readonly seen: Message[];
  private waiting: Message[];

  constructor(
    input: AttemptInput,
    private readonly childRun: ChildRun,
  ) {
    this.seen = [...input.promptInput.earlier];
    this.waiting = [...input.messages];
    setHandler(mailSignal, (message) => void (message && this.waiting.push(message)));
  }

  queued(): Message[] {
    return [...this.waiting];
  }

  delivered(ids: string[], tier: Tier): void {
    const delivered = this.waiting.filter(({ id }) => ids.includes(id));
    if (delivered.length === 0) return;
    this.seen.push(...delivered);
    this.waiting = this.waiting.filter((message) => !delivered.includes(message));
    this.childRun.report({ type: 'delivered', messages: ids, tier });
  }
}
