const SWEEP_EVERY_MS = 10_000;

/** A map whose entries expire. Reads never return an expired entry, and `sweep` frees the memory. */
export class ExpiringMap<Value> {
  readonly #entries = new Map<string, { value: Value; setAt: number; expiresAt: number }>();
  #nextSweepAt = 0;

  get(key: string): Value | undefined {
    const entry = this.#entries.get(key);
    return entry && entry.expiresAt > Date.now() ? entry.value : undefined;
  }

  set(key: string, value: Value, ttlMs: number): void {
    this.#entries.delete(key);
    this.#entries.set(key, { value, setAt: Date.now(), expiresAt: Date.now() + ttlMs });
  }

  delete(key: string): void {
    this.#entries.delete(key);
  }

  /** Entries have different lifetimes, so a sweep looks at them all. Most calls to this method therefore do nothing. */
  sweep(): void {
    const now = Date.now();
    if (now < this.#nextSweepAt) return;
    this.#nextSweepAt = now + SWEEP_EVERY_MS;
    for (const [key, { expiresAt }] of this.#entries) if (expiresAt <= now) this.#entries.delete(key);
  }

  setSince(time: number): { key: string; value: Value; ttlMs: number }[] {
    const now = Date.now();
    return [...this.#entries]
      .filter(([, { setAt, expiresAt }]) => setAt >= time && expiresAt > now)
      .map(([key, { value, expiresAt }]) => ({ key, value, ttlMs: expiresAt - now }));
  }
}
