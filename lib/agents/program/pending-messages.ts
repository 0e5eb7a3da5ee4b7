import { randomUUID } from 'node:crypto';
import type { Turn } from '../driver.ts';

/** Follows each message from its sending, through the program's echo, to the model's next answer. */
export class PendingMessages {
  /** By the tag that the program knows them by. */
  private readonly pending = new Map<string, { id: string; echoed: boolean }>();
  private state: 'new' | 'open' | 'closed' = 'new';

  constructor(
    private readonly turn: Turn,
    private readonly send: (tag: string, text: string) => void,
  ) {}

  open(): void {
    if (this.state !== 'new') return;
    this.state = 'open';
    this.turn.onMessage(({ id, text }) => {
      if (this.state === 'closed') return;
      const tag = randomUUID();
      this.pending.set(tag, { id, echoed: false });
      this.send(tag, text);
    });
  }

  /** The program put the message into the conversation. The model has not seen it yet. */
  echoed(tag: string): void {
    const message = this.pending.get(tag);
    if (message) message.echoed = true;
  }

  /** The model answered, so it saw all that was echoed before. */
  answered(): void {
    for (const [tag, { id, echoed }] of this.pending) {
      if (!echoed) continue;
      this.pending.delete(tag);
      this.turn.report({ type: 'delivered', message: id });
    }
  }

  /** The program is done with the message, whether or not the model saw it. */
  dropped(tag: string): void {
    this.pending.delete(tag);
  }

  /** Takes no more messages, unless one that was sent is still to be answered. Returns whether the turn may end. */
  close(): boolean {
    if (this.pending.size === 0) this.state = 'closed';
    return this.state === 'closed';
  }
}

/** pi and Claude Code treat a text that starts with a slash as a command of their own. */
export const escapeSlashCommand = (text: string): string => (/^\s*\//.test(text) ? `Message:\n${text}` : text);
