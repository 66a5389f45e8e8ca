import type { Hint } from '../../model/hints.ts';

export interface Hints {
  /** Puts hints on the bus. Throws if any could not be put. */
  publish(hints: readonly Hint[]): Promise<void>;
  /** Sends a hint straight to its queue. The delay is rounded up to a whole second, and is 15 minutes at most. */
  requeue(hint: Hint, delayMs: number): Promise<void>;
}

/** A message as a function receives it. */
export interface Delivery<T> {
  id: string;
  message: T;
  /** When the queue took it, in milliseconds since the epoch. */
  sentAt: number;
}
