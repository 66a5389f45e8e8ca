import { setTimeout as delay } from 'node:timers/promises';

/** Far longer than anything takes on a busy machine: it ends a test that would hang, and measures nothing. */
const TIMEOUT_MS = 300_000;

/** Repeats `check` until it stops throwing, and returns its result. When time runs out, throws its last failure. */
export async function eventually<T>(check: () => T | Promise<T>, { timeoutMs = TIMEOUT_MS } = {}): Promise<T> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const startedAt = Date.now();
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      // The functions run in this process too, so a slow check must leave them most of its time.
      await delay(Math.max(100, 3 * (Date.now() - startedAt)));
    }
  }
}
