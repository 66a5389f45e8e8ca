/* The webhook bundles this file, so it must not import duration.ts, which would bring in all of zod. */

/** Exponential back-off: `initialMs`, doubled for each earlier retry. */
export function backoffMs(retries: number, initialMs: number, maxMs = Number.POSITIVE_INFINITY): number {
  return Math.min(initialMs * 2 ** retries, maxMs);
}

/** Back-off for a poll, which stores when it began and counts no retries: a quarter of the time waited so far. */
export function pollDelayMs(waitedMs: number, maxMs = 10_000): number {
  return Math.min(Math.max(1000, waitedMs / 4), maxMs);
}
