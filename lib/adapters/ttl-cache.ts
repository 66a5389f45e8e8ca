import type { Clock } from '../controllers/ports/clock.ts';

/** Caches each key's value for `lifetimeMs`. Concurrent callers share one load, and a failed load is not cached. */
export class TtlCache<Value> {
  readonly #clock: Clock;
  readonly #lifetimeMs: number;
  readonly #entries = new Map<string, { value: Promise<Value>; expiresAt: number }>();

  constructor(clock: Clock, lifetimeMs: number) {
    this.#clock = clock;
    this.#lifetimeMs = lifetimeMs;
  }

  get(key: string, load: () => Promise<Value>): Promise<Value> {
    const now = this.#clock.now();
    const cached = this.#entries.get(key);
    if (cached && cached.expiresAt > now) return cached.value;
    for (const [other, { expiresAt }] of this.#entries) if (expiresAt <= now) this.#entries.delete(other);

    const entry = { value: load(), expiresAt: now + this.#lifetimeMs };
    this.#entries.set(key, entry);
    entry.value.catch(() => this.#entries.get(key) === entry && this.#entries.delete(key));
    return entry.value;
  }

  clear(): void {
    this.#entries.clear();
  }
}
