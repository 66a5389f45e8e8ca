import { chunks, groupBy, indexBy } from '../../../model/values/collections.ts';
import { MINUTE } from '../../../model/values/duration.ts';
import { sumResources } from '../../../model/values/resources.ts';
import type { Candidate } from './method.ts';
import type { DisruptionPlanBuilder } from './plan-builder.ts';
import { wasteEstimator } from './waste.ts';

/* Which nodes consolidation tries, and in what order. A pass has time for only some of all the possible moves. */

/** How many nodes are tried together. */
const GROUP_SIZES = [2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 100];
/** A group may be this large even if the budget is smaller. Its nodes then drain in turn. */
const LARGEST_BEYOND_BUDGET = 8;
/** How many groups of each size are tried. */
const MOST_GROUPS_OF_A_SIZE = 6;
/** So many of the most wasteful nodes are tried first in every pass. The others take turns. */
const ALWAYS_TRIED = 40;

/** Sorts by the money that a node is estimated to waste for each of its pods, the most first. */
export function byWaste({ input, simulation }: DisruptionPlanBuilder, candidates: readonly Candidate[]): Candidate[] {
  const scored = [...groupBy(candidates, ({ owner }) => owner)].flatMap(([owner, own]) => {
    const usages = own.map((candidate) => {
      const { instanceType, pricePerHour } = input.pricer.ofNode(candidate);
      const pods = simulation.reschedulablePodsOn(candidate.name);
      return {
        candidate,
        labels: candidate.labels,
        requests: sumResources(pods.map(({ shape }) => shape.requests)),
        listPrice: input.pricer.typeNamed(instanceType)?.onDemandPrice ?? 0,
        pricePerPod: pricePerHour / Math.max(1, pods.length),
      };
    });
    const wasteOf = wasteEstimator(simulation.provisionerNamed(owner.metadata.name).instanceTypes, usages);
    return usages.map((usage) => ({ candidate: usage.candidate, score: wasteOf(usage) * usage.pricePerPod }));
  });
  return scored.sort((a, b) => b.score - a.score).map(({ candidate }) => candidate);
}

/** Starts at another node each minute, so that nodes which look wasteful but cannot move do not hide the others. */
export function rotated(ranked: readonly Candidate[], now: number): Candidate[] {
  const rest = ranked.slice(ALWAYS_TRIED);
  const goldenRatio = (Math.sqrt(5) - 1) / 2;
  const start = Math.floor(((Math.floor(now / MINUTE) * goldenRatio) % 1) * rest.length);
  return [...ranked.slice(0, ALWAYS_TRIED), ...rest.slice(start), ...rest.slice(0, start)];
}

/**
 * Groups of neighbours in the ranking, each within one provisioner. For each size there is one group from
 * the top of the ranking, and then several of the nodes that are not worth moving alone.
 */
export function groupsOf(
  plan: DisruptionPlanBuilder,
  ranked: readonly Candidate[],
  worthMovingAlone: ReadonlySet<Candidate>,
): Candidate[][] {
  const runs = [...groupBy(ranked, ({ owner }) => owner).values()].flatMap((own) => {
    const allowed = Math.max(LARGEST_BEYOND_BUDGET, plan.allowance(own[0], 'Underutilized').nodes);
    const most = Math.min(own.length, allowed, Math.max(...GROUP_SIZES));
    const others = own.filter((candidate) => !worthMovingAlone.has(candidate));
    return groupSizesUpTo(most).flatMap((size) =>
      [own.slice(0, size), ...chunks(others, size).slice(0, MOST_GROUPS_OF_A_SIZE)].map((group, turn) => ({
        group,
        turn,
      })),
    );
  });
  const groups = runs.sort((a, b) => a.turn - b.turn).map(({ group }) => group);
  const distinct = indexBy(groups, (group) => group.map(({ name }) => name).join());
  return [...distinct.values()].filter(({ length }) => length > 1);
}

function groupSizesUpTo(most: number): number[] {
  return [...GROUP_SIZES.filter((size) => size < most), most].filter((size) => size > 1);
}
