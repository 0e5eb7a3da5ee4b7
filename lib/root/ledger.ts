import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import type { Config } from '../config/config.ts';
import type { Job, Step } from '../domain/job.ts';
import { addUsage, NO_USAGE, type Usage } from '../domain/usage.ts';
import { addUsageTo, parseSpendLog, type SpendEntry } from './spend-log.ts';

const keyOf = ({ folder, name }: Step): string => `${folder}/${name}`;

/** Every model call of an epic or node, written as it happens, so that a budget also counts interrupted turns. */
export class Ledger {
  total = NO_USAGE;
  /** By `folder/name`. */
  readonly byStep = new Map<string, Usage>();
  private readonly watchers = new Set<() => void>();

  constructor(private readonly file: string) {
    for (const entry of parseSpendLog(existsSync(file) ? readFileSync(file, 'utf8') : '')) this.count(entry);
  }

  add(step: Step, usage: Usage): void {
    const entry: SpendEntry = { step: keyOf(step), usage };
    this.count(entry);
    for (const watcher of this.watchers) watcher();
    appendFileSync(this.file, `\n${JSON.stringify(entry)}`);
  }

  /** Records a runner's total for a step. The same total, or an older one, adds nothing. */
  catchUp(step: Step, { tokens, usd, ...rest }: Usage): void {
    const known = this.spentBy(step);
    const more = { ...rest, tokens: tokens - known.tokens, usd: usd === null ? null : usd - (known.usd ?? 0) };
    if (more.tokens > 0 || (more.tokens === 0 && (more.usd ?? 0) > 0)) this.add(step, more);
  }

  /** On a runner, records what the supervisor knows all workers to have spent. */
  raiseTotal(total: Usage): void {
    if (total.tokens >= this.total.tokens) this.total = total;
    for (const watcher of this.watchers) watcher();
  }

  spentBy(step: Step): Usage {
    return this.byStep.get(keyOf(step)) ?? NO_USAGE;
  }

  /** Which budget is used up, if any. */
  overBudget(limits: Config['limits'], { budget }: Job): { reason: string; hint: string } | undefined {
    const { tokens, usd, unpriced } = this.total;
    const { budget_usd, budget_tokens } = limits;
    if (budget && tokens >= budget.tokens) {
      return {
        reason: `${tokens} tokens are spent, and the budget for an epic of this size is ${budget.tokens}.`,
        hint: `If that is no runaway, raise it: fleet resume ${budget.epic} --budget ${Math.ceil(tokens / 5e5)}M`,
      };
    }
    const hint = 'Raise the budget in fleet.yaml.';
    if (budget_tokens !== undefined && tokens >= budget_tokens)
      return { hint, reason: `${tokens} tokens are spent, and limits.budget_tokens is ${budget_tokens}.` };
    if (budget_usd !== undefined && (usd ?? 0) >= budget_usd)
      return { hint, reason: `$${usd?.toFixed(2)} is spent, and limits.budget_usd is ${budget_usd}.` };
    const reason = 'An agent reports no price, so limits.budget_usd cannot bound it. Set limits.budget_tokens too.';
    if (budget_usd !== undefined && budget_tokens === undefined && unpriced) return { hint, reason };
    return undefined;
  }

  /** Calls back after every model call. Returns the function that unsubscribes. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  private count({ step, usage }: SpendEntry): void {
    this.total = addUsage(this.total, usage);
    addUsageTo(this.byStep, step, usage);
  }
}
