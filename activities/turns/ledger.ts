import { appendFileSync, existsSync, readFileSync } from 'node:fs';
import type { Config } from '../../lib/core/config.ts';
import type { Job, Step } from '../../lib/core/job.ts';
import { addUsage, NO_USAGE, type Usage } from '../../lib/core/usage.ts';

interface Entry {
  folder: string;
  usage: Usage;
}

/** Every model call of a project, written as it happens, so that a budget also counts turns that a crash cut short. */
export class Ledger {
  private total = NO_USAGE;
  private readonly byFolder = new Map<string, Usage>();
  private readonly watchers = new Set<() => void>();

  constructor(private readonly file: string) {
    // An entry starts with its newline, so one that was cut off cannot spoil the next.
    const lines = existsSync(file) ? readFileSync(file, 'utf8').split('\n') : [];
    for (const line of lines) if (line.endsWith('}}')) this.count(JSON.parse(line) as Entry);
  }

  add({ folder }: Step, usage: Usage): void {
    const entry: Entry = { folder, usage };
    this.count(entry);
    for (const watcher of this.watchers) watcher();
    appendFileSync(this.file, `\n${JSON.stringify(entry)}`);
  }

  /** What a job has spent, with the jobs beneath it. */
  spentBy({ folder }: Job): Usage {
    const own = [...this.byFolder].filter(([other]) => `${other}/`.startsWith(`${folder}/`));
    return own.map(([, usage]) => usage).reduce(addUsage, NO_USAGE);
  }

  /** Which budget is used up, if any. */
  overBudget({ budget_usd, budget_tokens }: Config['limits']): string | undefined {
    const { tokens, usd } = this.total;
    if (budget_tokens !== undefined && tokens >= budget_tokens)
      return `${tokens} tokens are spent, and limits.budget_tokens is ${budget_tokens}.`;
    if (budget_usd !== undefined && (usd ?? 0) >= budget_usd)
      return `$${usd?.toFixed(2)} is spent, and limits.budget_usd is ${budget_usd}.`;
    return undefined;
  }

  /** Calls back after every model call of the project. Returns the function that ends this. */
  watch(watcher: () => void): () => void {
    this.watchers.add(watcher);
    return () => this.watchers.delete(watcher);
  }

  private count({ folder, usage }: Entry): void {
    this.total = addUsage(this.total, usage);
    this.byFolder.set(folder, addUsage(this.byFolder.get(folder) ?? NO_USAGE, usage));
  }
}
