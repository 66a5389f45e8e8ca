import type { Payback } from '../../../model/api/node-claim.ts';
import { HOUR, SECOND, timestamp } from '../../../model/values/duration.ts';
import type { Removal } from '../simulation/cluster-simulation.ts';
import type { Candidate } from './method.ts';
import type { DisruptionPlanBuilder } from './plan-builder.ts';

/*
 * An eviction has a cost, which a move must earn back while its saving lasts. Nobody knows how long a saving will last,
 * but one that has been available for an hour is likelier to last another than one that appeared a minute ago. So a move
 * waits until it would already have paid for itself, had it been made when the saving appeared. Room that is free only
 * between two peaks is then never taken, and a nearly empty node goes within minutes.
 */

/** A claim's record is rewritten only if the time to pay back has changed by more than this share. */
const TOLERANCE = 0.2;
/** A saving that has lasted for a week has outlasted both the daily and the weekly cycle. */
const LONGEST_MS = 7 * 24 * HOUR;

/**
 * How long a saving must have lasted for a move that evicts pods of this price. Both are in dollars an hour. Demand rises
 * and falls each day, so a saving that takes hours to repay its evictions will probably end before it has. The wait for
 * one that is smaller than the pods' price therefore grows with the cube: only a cluster at rest gets such moves.
 */
export function paybackMsOf(podPrice: number, saving: number, evictionCostMs: number): number {
  if (podPrice === 0 || evictionCostMs === 0) return 0;
  const ratio = podPrice / saving;
  return Math.min(LONGEST_MS, evictionCostMs * Math.max(ratio, ratio ** 3));
}

/** When a removal will have paid for itself, if its saving lasts. That may be in the past. */
export function paidBackAt(
  plan: DisruptionPlanBuilder,
  leaving: readonly Candidate[],
  { placed }: Removal,
  paybackMs: number,
): number {
  const { now } = plan.input.snapshot;
  // While no pod came to or left any of the nodes involved, the saving was there, whether or not a search saw it.
  const involved = new Set([...leaving.map(({ name }) => name), ...placed.map(({ node }) => node.facts.name)]);
  const unchangedSince = Math.max(...[...involved].map((name) => plan.lastPodEventTimeOf(name)));
  const recorded = leaving.map(({ claim }) => {
    const payback = claim?.status.payback;
    return payback ? Date.parse(payback.since) + Math.max(paybackMs, lengthMsOf(payback)) : now + paybackMs;
  });
  return Math.min(unchangedSince + paybackMs, Math.max(...recorded));
}

/**
 * The record of a node whose best move now pays back in `paybackMs`. If the saving has grown, the share that is already
 * paid back stays the same, so a long wait for a small saving does not count as proof that a large one will last.
 */
export function nextPayback(recorded: Payback | undefined, paybackMs: number, now: number): Payback {
  const record = (since: number): Payback => ({ since: timestamp(since), until: timestamp(since + paybackMs) });
  if (!recorded) return record(now);
  const recordedMs = lengthMsOf(recorded);
  if (Math.abs(paybackMs - recordedMs) <= Math.max(SECOND, TOLERANCE * recordedMs)) return recorded;
  const since = Date.parse(recorded.since);
  return record(paybackMs > recordedMs ? since : now - ((now - since) * paybackMs) / recordedMs);
}

function lengthMsOf({ since, until }: Payback): number {
  return Date.parse(until) - Date.parse(since);
}
