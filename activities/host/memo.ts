/** Does a piece of work once for each key, however many ask at the same time. A failure is not remembered. */
export class Memo<T> {
  private readonly results = new Map<string, Promise<T>>();

  get(key: string, make: () => Promise<T>): Promise<T> {
    const known = this.results.get(key);
    if (known) return known;
    const result = make();
    this.results.set(key, result);
    result.catch(() => this.forget(key));
    return result;
  }

  forget(key: string): void {
    this.results.delete(key);
  }
}
