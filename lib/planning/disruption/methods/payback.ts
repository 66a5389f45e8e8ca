import type { Payback } from '../../../model/api/node-claim.ts';
import { sumBy } from '../../../model/values/collections.ts';
import { durationMs, SECOND, timestamp } from '../../../model/values/duration.ts';
import { type Resources, sumResources } from '../../../model/values/resources.ts';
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

/** How long a saving must last to pay for evicting the pods of these nodes. */
export function paybackMsOf(
  { input, simulation }: DisruptionPlanBuilder,
  leaving: readonly Candidate[],
  savingPerHour: number,
): number {
  const cost = sumBy(leaving, (node) => {
    const requests = sumResources(simulation.reschedulablePodsOn(node.name).map(({ shape }) => shape.requests));
    const podsPerHour = largestShare(requests, node.allocatable) * input.pricer.ofNode(node).pricePerHour;
    return podsPerHour * durationMs(node.owner.spec.disruption.evictionCost);
  });
  return cost > 0 ? cost / savingPerHour : 0;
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

/** The share of a node's price that pods account for: that of the resource of which they request most. */
function largestShare(requests: Resources, allocatable: Resources): number {
  const shares = Object.entries(requests).map(([name, amount]) => amount / (allocatable[name] || Infinity));
  return Math.min(1, Math.max(0, ...shares));
}
