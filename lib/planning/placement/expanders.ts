import type { ExpanderName } from '../../model/api/settings.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import type { Random } from '../../model/values/random.ts';
import { type Estimate, expand } from '../expanders/chain.ts';
import { canHold, type NodeOffering, nodeGroupId } from '../offerings/node-offering.ts';
import { OfferingSet } from '../offerings/offering-set.ts';
import { copiesIn, plus, type Vector } from '../offerings/vectors.ts';
import type { PlanDraft } from './draft.ts';
import type { PackRequest } from './packing.ts';

/** Lets a chain choose among the offerings of the best tier, and returns the requests that its choice can serve. */
export function applyExpanders<Item>(
  draft: PlanDraft,
  requests: readonly PackRequest<Item>[],
  chain: readonly ExpanderName[],
  random: Random,
): PackRequest<Item>[] {
  const serves = (offering: NodeOffering, { offerings, size }: PackRequest<Item>): boolean =>
    offerings.has(offering) && canHold(offering, size, draft.remainingLimits);
  const launchable = new Set(
    [...new Set(requests.map(({ offerings }) => offerings))].flatMap(({ launchable }) => launchable),
  );
  const viable = [...launchable].filter((offering) => requests.some((request) => serves(offering, request)));
  const tier = viable.reduce((best, offering) => Math.min(best, offering.tier), Infinity);
  const candidates = viable
    .filter((offering) => offering.tier === tier)
    .map((offering) => ({ id: nodeGroupId(offering), offering }));

  const estimates = new Map<NodeOffering, Estimate>();
  const estimate = ({ offering }: { offering: NodeOffering }): Estimate =>
    getOrCreate(estimates, offering, () =>
      estimateOf(
        offering,
        requests.filter((request) => serves(offering, request)),
        draft.remainingLimits,
      ),
    );
  const kept = expand<{ id: string; offering: NodeOffering }>(chain, candidates, {
    priorities: draft.index.priorities,
    estimate,
    random,
  });

  const chosen = OfferingSet.ofLaunchable(kept.map(({ offering }) => offering));
  const narrowed = new Map<OfferingSet, OfferingSet>();
  return requests.flatMap((request) => {
    const offerings = getOrCreate(narrowed, request.offerings, () =>
      OfferingSet.ofLaunchable(chosen.launchable.filter((offering) => request.offerings.has(offering))),
    );
    return offerings.launchable.some((offering) => serves(offering, request)) ? { ...request, offerings } : [];
  });
}

/** Counts nodes by the pods' total size and by how many of each kind fit on one, which is near enough to compare offerings. */
function estimateOf(
  offering: NodeOffering,
  requests: readonly PackRequest<unknown>[],
  remainingLimits: Vector,
): Estimate {
  let total: Vector = offering.room.map(() => 0);
  let pods = 0;
  let needed = 1;
  for (const { size, count, rules } of requests) {
    const { countedBy, caps } = rules;
    const own = caps.filter(({ counter }) => countedBy.includes(counter)).map(({ most }) => most);
    needed = Math.max(needed, Math.ceil(count / Math.min(copiesIn(size, offering.room), ...own)));
    total = plus(total, size, count);
    pods += count;
  }
  needed = Math.max(
    needed,
    ...total.map((amount, i) => (amount > 0 ? Math.ceil(amount / (offering.room[i] ?? 1)) : 0)),
  );
  const nodes = Math.min(needed, copiesIn(offering.limitUsage, remainingLimits));
  const idleShare = (dimension: number): number =>
    1 - (total[dimension] ?? 0) / (needed * (offering.room[dimension] || 1));
  return { nodes, pods: Math.floor((pods * nodes) / needed), waste: idleShare(0) + idleShare(1) };
}
