import { SECOND } from '../../model/values/duration.ts';

/** Exponential back-off: `initialMs`, doubled for each earlier retry. */
export function backoffMs(retries: number, initialMs: number, maxMs = Number.POSITIVE_INFINITY): number {
  return Math.min(initialMs * 2 ** retries, maxMs);
}

/** Back-off for a poll, which stores when it began and counts no retries: a quarter of the time waited so far. */
export function pollDelayMs(waitedMs: number, maxMs = 10 * SECOND): number {
  return Math.min(Math.max(SECOND, waitedMs / 4), maxMs);
}
