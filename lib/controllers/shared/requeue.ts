import type { Hint } from '../../model/hints.ts';
import { MINUTE, timestamp } from '../../model/values/duration.ts';
import type { Ports } from '../ports/index.ts';

/** A claim's wait of this length is left to the sweep. That ends every chain of messages, which Lambda is told not to cut. */
const SWEEP_PERIOD_MS = MINUTE;

/** Stores when a hint is next due, unless `isCovered` accepts the time stored already. Returns whether it did. */
export type DueTimeWriter = (dueAt: string, isCovered: (storedDueAt?: string) => boolean) => Promise<boolean>;

/**
 * Has a function run again after a delay. Work that requeues itself until it is done passes `writeDueTime`. Then no
 * message is sent while an earlier one is on its way, so a repeated hint does not start a second chain of messages.
 */
export async function requeue(
  { hints, clock }: Ports,
  hint: Hint,
  delayMs = 0,
  writeDueTime?: DueTimeWriter,
): Promise<void> {
  if (!writeDueTime) return hints.requeue(hint, delayMs);
  const now = clock.now();
  const dueAt = timestamp(now + delayMs);
  const isCovered = (storedDueAt?: string): boolean =>
    storedDueAt !== undefined && Date.parse(storedDueAt) > now && Date.parse(storedDueAt) <= now + delayMs;
  if (!(await writeDueTime(dueAt, isCovered))) return;
  if (!('claim' in hint)) await hints.requeue(hint, delayMs);
  else if (delayMs < SWEEP_PERIOD_MS) await hints.requeue({ ...hint, dueAt }, delayMs);
}
