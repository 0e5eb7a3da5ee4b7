import type { SteeredMessage } from '../driver.ts';

/** Messages on their way into one running turn. They may arrive before its program has started. */
export class Steering {
  readonly delivered = new Set<string>();
  private readonly waiting = new Map<string, { message: SteeredMessage; answers: ((seen: boolean) => void)[] }>();
  private send?: (message: SteeredMessage) => void;

  /** True once the driver has proof that the model saw the message, and false if the turn ends first. */
  offer(message: SteeredMessage): Promise<boolean> {
    if (this.delivered.has(message.id)) return Promise.resolve(true);
    return new Promise((answer) => {
      if (this.waiting.get(message.id)?.answers.push(answer)) return;
      this.waiting.set(message.id, { message, answers: [answer] });
      this.send?.(message);
    });
  }

  open(send: (message: SteeredMessage) => void): void {
    this.send = send;
    for (const { message } of this.waiting.values()) send(message);
  }

  /** The text of a message that is on its way. */
  textOf(id: string): string | undefined {
    return this.waiting.get(id)?.message.text;
  }

  markDelivered(id: string): void {
    this.delivered.add(id);
    this.settle(id, true);
  }

  close(): void {
    this.send = undefined;
    for (const id of this.waiting.keys()) this.settle(id, false);
  }

  private settle(id: string, seen: boolean): void {
    for (const answer of this.waiting.get(id)?.answers ?? []) answer(seen);
    this.waiting.delete(id);
  }
}
