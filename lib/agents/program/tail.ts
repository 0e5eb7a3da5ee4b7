/** The end of a text that may grow without bound. */
export class Tail {
  private kept = '';

  constructor(private readonly length: number) {}

  add(text: string): void {
    this.kept += text;
    // Cutting copies, so it waits until there is as much to drop as to keep.
    if (this.kept.length > 2 * this.length) this.kept = this.text;
  }

  get text(): string {
    return this.kept.slice(-this.length);
  }
}
