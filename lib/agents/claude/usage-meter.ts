import * as z from 'zod';
import type { Turn } from '../driver.ts';
import { amount, priceOf } from '../program/event-parsing.ts';

/** What a session has spent so far, by model. */
export const spending = z.record(
  z.string(),
  z.object({
    inputTokens: amount,
    outputTokens: amount,
    cacheReadInputTokens: amount,
    cacheCreationInputTokens: amount,
    costUSD: amount,
    costBasis: z.string().optional(),
  }),
);
type Spending = z.infer<typeof spending>;

/** Claude Code prices only whole sessions, so this gets the total after each model call and reports the increase. */
export class ClaudeMeter {
  private total = { tokens: 0, usd: 0 };
  private unreported = 0;
  private readonly seen = new Set<string>();

  constructor(
    private readonly turn: Pick<Turn, 'report'>,
    private readonly requestTotal: () => void,
  ) {}

  /** A resumed session already has a total. */
  start(spent: Spending = {}): void {
    this.total = totalOf(spent);
  }

  /** @param id For a call that may be announced more than once. */
  noteCall(id?: string): void {
    if (id && this.seen.has(id)) return;
    if (id) this.seen.add(id);
    this.unreported++;
    this.requestTotal();
  }

  update(spent: Spending = {}): void {
    if (this.unreported === 0) return;
    this.unreported--;
    this.report(spent);
  }

  /** Takes the total at the end of a turn, which covers all calls that are not reported yet. */
  finish(spent: Spending): void {
    if (this.unreported > 0 || totalOf(spent).tokens > this.total.tokens) this.report(spent);
    this.unreported = 0;
  }

  private report(spent: Spending): void {
    const [before, now] = [this.total, totalOf(spent)];
    this.total = { tokens: Math.max(now.tokens, before.tokens), usd: Math.max(now.usd, before.usd) };
    const usage = { tokens: this.total.tokens - before.tokens, usd: priceOf(this.total.usd - before.usd) };
    this.turn.report({ type: 'step', usage });
  }
}

function totalOf(spent: Spending): { tokens: number; usd: number } {
  const total = { tokens: 0, usd: 0 };
  for (const model of Object.values(spent)) {
    total.tokens +=
      model.inputTokens + model.outputTokens + model.cacheReadInputTokens + model.cacheCreationInputTokens;
    // For a model that it does not know, Claude Code guesses.
    if (model.costBasis !== 'unknown') total.usd += model.costUSD;
  }
  return total;
}
