import { z } from 'zod';
import { type Backoff, backoffSchema } from '../../model/launch-failures.ts';
import { HOUR, MINUTE, timestamp } from '../../model/values/duration.ts';
import type { Ports } from '../ports/index.ts';
import { backoffMs } from './backoff.ts';
import { StoredDocument } from './documents.ts';

/* A circuit breaker for each template and workload. While it is open, after repeated failures, nothing is bought for it. */

const FAILURES_TO_OPEN = 3;
const FIRST_PAUSE_MS = 2 * MINUTE;
/** Kubernetes evicts the pods of a dead node only after five minutes, so a shorter pause would hold back nothing. */
const FIRST_PAUSE_AFTER_DEATH_MS = 10 * MINUTE;
const LONGEST_PAUSE_MS = 2 * HOUR;
const FORGET_AFTER_MS = 24 * HOUR;

export type BreakerKey = Pick<Backoff, 'scope' | 'name' | 'diedYoung'>;

export const storedBackoffs = new StoredDocument('backoffs', z.array(backoffSchema));

export function isOpen(backoff: Backoff | undefined, now: number): boolean {
  return backoff?.until !== undefined && Date.parse(backoff.until) > now;
}

/** Nodes that fail while the breaker is open were bought before it opened, so they do not lengthen the pause. */
function afterFailure(
  before: Backoff | undefined,
  failure: BreakerKey & Pick<Backoff, 'cause' | 'batch'>,
  now: number,
): Backoff {
  if (before && (isOpen(before, now) || (failure.batch && failure.batch === before.batch))) return before;
  const failures = (before?.failures ?? 0) + 1;
  const firstPauseMs = failure.diedYoung ? FIRST_PAUSE_AFTER_DEATH_MS : FIRST_PAUSE_MS;
  const pauseMs = backoffMs(failures - FAILURES_TO_OPEN, firstPauseMs, LONGEST_PAUSE_MS);
  const until = failures >= FAILURES_TO_OPEN ? timestamp(now + pauseMs) : undefined;
  return { ...failure, failures, at: timestamp(now), until };
}

/** Counts a node that failed to launch, to join, to take its pods or to stay Ready. Failures that name the same `batch` count as one. */
export async function countFailure(ports: Ports, key: BreakerKey, cause: string, batch?: string): Promise<void> {
  const now = ports.clock.now();
  let latest: Backoff | undefined;
  const changed = await storedBackoffs.update(ports, (stored = []) => {
    const kept = stored.filter(({ at }) => Date.parse(at) + FORGET_AFTER_MS > now);
    const before = kept.find((backoff) => hasKey(backoff, key));
    const after = afterFailure(before, { ...key, cause, batch }, now);
    latest = after;
    return before ? kept.map((backoff) => (backoff === before ? after : backoff)) : [...kept, after];
  });
  if (changed && isOpen(latest, now)) ports.log.warn('Stopped buying after repeated failures', { ...latest });
}

export async function clearFailures(ports: Ports, keys: readonly BreakerKey[]): Promise<void> {
  if (keys.length === 0) return;
  await storedBackoffs.update(ports, (stored = []) =>
    stored.filter((backoff) => !keys.some((key) => hasKey(backoff, key))),
  );
}

export function hasKey(backoff: Backoff, { scope, name, diedYoung }: BreakerKey): boolean {
  return backoff.scope === scope && backoff.name === name && backoff.diedYoung === diedYoung;
}
