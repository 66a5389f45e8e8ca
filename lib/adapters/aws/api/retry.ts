import type { Clock } from '../../../controllers/ports/clock.ts';
import { backoffMs } from '../../../controllers/shared/backoff.ts';
import type { Random } from '../../../model/values/random.ts';
import { type AwsFailure, failureOf } from './failure.ts';

export interface RetryPolicy {
  clock: Clock;
  random: Random;
  attempts?: number;
  /** By default `isRetryable`. */
  shouldRetry?(failure: AwsFailure): boolean;
}

const FIRST_DELAY_MS = { Throttled: 500, Unavailable: 100, Misconfigured: 100 };

export function isRetryable({ kind }: AwsFailure): boolean {
  return kind !== 'Misconfigured';
}

/** Tries `send` with exponential back-off and jitter. What it throws is an `AwsFailure`. */
export async function withRetries<T>(action: string, send: () => Promise<T>, policy: RetryPolicy): Promise<T> {
  const { clock, random, attempts = 4, shouldRetry = isRetryable } = policy;
  for (let attempt = 1; ; attempt++) {
    try {
      return await send();
    } catch (error) {
      const failure = failureOf(action, error);
      if (attempt >= attempts || !shouldRetry(failure)) throw failure;
      await clock.sleep(Math.round(backoffMs(attempt - 1, FIRST_DELAY_MS[failure.kind]) * (0.5 + random())));
    }
  }
}
