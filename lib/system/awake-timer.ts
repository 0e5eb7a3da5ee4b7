const TICK_MS = 250;

/** A limit on time that this process was awake for. A laptop's sleep or a suspended supervisor uses none of it. */
export class AwakeTimer {
  elapsedMs = 0;
  private readonly ticker: NodeJS.Timeout;

  constructor(limitMs: number, onExpiry: () => void) {
    // Ticks that were missed during a sleep never fire, so counting ticks counts awake time.
    this.ticker = setInterval(() => {
      this.elapsedMs += TICK_MS;
      if (this.elapsedMs <= limitMs) return;
      this.stop();
      onExpiry();
    }, TICK_MS);
  }

  restart(): void {
    this.elapsedMs = 0;
  }

  stop(): void {
    clearInterval(this.ticker);
  }
}
