import { setTimeout as delay } from 'node:timers/promises';
import type { Clock } from '../../controllers/ports/clock.ts';

export const systemClock: Clock = {
  now: Date.now,
  // The timer rejects only when it is aborted, which for a Clock is an early wake-up.
  sleep: (ms, signal) => delay(Math.max(0, ms), undefined, { signal }).catch(() => undefined),
};
