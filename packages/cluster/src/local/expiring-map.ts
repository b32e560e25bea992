/** A map whose entries expire. Reads never return an expired entry, and `sweep` frees the memory. */
export class ExpiringMap<Value> {
  readonly #entries = new Map<string, { value: Value; setAt: number; expiresAt: number }>();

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

  /** The sweep stops at the oldest live entry, so it costs almost nothing while few entries have expired. */
  sweep(): void {
    const now = Date.now();
    for (const [key, { expiresAt }] of this.#entries) {
      if (expiresAt > now) return;
      this.#entries.delete(key);
    }
  }

  setSince(time: number): { key: string; value: Value; ttlMs: number }[] {
    const now = Date.now();
    return [...this.#entries]
      .filter(([, { setAt, expiresAt }]) => setAt >= time && expiresAt > now)
      .map(([key, { value, expiresAt }]) => ({ key, value, ttlMs: expiresAt - now }));
  }
}
