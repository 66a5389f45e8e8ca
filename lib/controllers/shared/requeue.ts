import type { Hint } from '../../model/hints.ts';
import { MINUTE, timestamp } from '../../model/values/duration.ts';
import type { Ports } from '../ports/index.ts';

/**
 * No message is sent for a claim that waits this long: the sweep finds it instead. So every chain of messages ends,
 * which matters because Lambda's own recursive loop detection is turned off.
 */
const SWEEP_PERIOD_MS = MINUTE;

/** Stores when a hint is next due, unless `isCovered` accepts the time stored already. Returns whether it did. */
type DueTimeWriter = (dueAt: string, isCovered: (storedDueAt?: string) => boolean) => Promise<boolean>;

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
