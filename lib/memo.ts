/** Does a piece of work once for each key, however many ask at the same time. A failure is not remembered. */
export class Memo<T> {
  /** Least recently used first. */
  private readonly results = new Map<string, Promise<T>>();

  /** @param size How many results are kept. */
  constructor(private readonly size = Infinity) {}

  get(key: string, make: () => Promise<T>): Promise<T> {
    const known = this.results.get(key);
    const result = known ?? make();
    if (!known) result.catch(() => this.forget(key));
    this.forget(key);
    this.results.set(key, result);
    const [oldest = key] = this.results.keys();
    if (this.results.size > this.size) this.forget(oldest);
    return result;
  }

  forget(key: string): void {
    this.results.delete(key);
  }
}
