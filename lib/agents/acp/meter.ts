// The protocol has no event for a model call, yet the step limit and the budget must count calls while a turn runs.
import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Usage as TokenTotals, UsageUpdate } from '@agentclientprotocol/sdk/unstable';
import writeFileAtomic from 'write-file-atomic';
import { readJson } from '../../system/json-file.ts';
import type { Turn } from '../driver.ts';
import { amount } from '../program/event-parsing.ts';

const CHARACTERS_PER_TOKEN = 4;

export class AcpMeter {
  /** The size of the conversation in tokens, all of which the next call reads. */
  private context = 0;
  private counted = 0;
  private expectsCall = false;
  /** A cost is the whole session's, so the last one is kept for the next turn. */
  private readonly costFile: string;
  private usd: number;

  /** @param reportsCalls Whether the program tells of each call. If not, one is counted whenever the model answers. */
  constructor(
    private readonly turn: Pick<Turn, 'report' | 'records' | 'session'>,
    private readonly reportsCalls = false,
  ) {
    this.costFile = join(turn.records, 'cost.json');
    if (!turn.session) rmSync(this.costFile, { force: true });
    this.usd = readJson<number>(this.costFile) ?? 0;
  }

  /** The conversation grew by this text. */
  grow(text: string): void {
    this.context += text.length / CHARACTERS_PER_TOKEN;
  }

  /** The model has a prompt or a tool's result to answer. */
  expectCall(): void {
    this.expectsCall = true;
  }

  /** The model spoke, thought or called a tool. */
  answered(): void {
    if (this.expectsCall && !this.reportsCalls) this.call(Math.ceil(this.context));
    this.expectsCall = false;
  }

  update({ used, cost }: UsageUpdate): void {
    this.context = amount.parse(used) || this.context;
    const usd = cost?.currency === 'USD' ? amount.parse(cost.amount) : 0;
    if (usd <= this.usd) return;
    this.turn.report({ type: 'spend', usage: { tokens: 0, usd: usd - this.usd } });
    this.usd = usd;
    writeFileAtomic.sync(this.costFile, JSON.stringify(usd));
  }

  call(tokens: number): void {
    this.counted += tokens;
    this.turn.report({ type: 'step', usage: { tokens, usd: null } });
  }

  /** Adds what the estimates missed. */
  finish(totals: TokenTotals | null | undefined): void {
    // Gemini CLI leaves the model's thinking out of its total.
    const parts = [totals?.inputTokens, totals?.outputTokens, totals?.thoughtTokens];
    const sum = parts.reduce<number>((all, part) => all + amount.parse(part), 0);
    const tokens = Math.max(amount.parse(totals?.totalTokens), sum) - this.counted;
    if (tokens > 0) this.turn.report({ type: 'spend', usage: { tokens, usd: null } });
    this.counted = 0;
  }
}
