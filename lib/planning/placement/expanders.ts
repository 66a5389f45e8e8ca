import type { ExpanderName } from '../../model/api/settings.ts';
import { getOrCreate } from '../../model/values/collections.ts';
import type { Random } from '../../model/values/random.ts';
import { type Estimate, expand } from '../expanders/chain.ts';
import { canHold, groupId, type NodeGroup } from '../offerings/node-offering.ts';
import { GroupSet } from '../offerings/offering-set.ts';
import { copiesIn, plus, type Vector } from '../offerings/vectors.ts';
import type { Lot } from './domains.ts';
import type { Draft } from './draft.ts';
import type { Order } from './packing.ts';

/** Lets a chain choose among the groups of the best tier, and returns the orders that its choice can serve. */
export function narrowOrders(
  draft: Draft,
  orders: readonly Order<Lot>[],
  chain: readonly ExpanderName[],
  random: Random,
): Order<Lot>[] {
  const serves = (group: NodeGroup, { groups, size }: Order<Lot>): boolean =>
    groups.has(group) && canHold(group, size, draft.budgets);
  const offers = new Set([...new Set(orders.map(({ groups }) => groups))].flatMap(({ offers }) => offers));
  const viable = [...offers].filter((group) => orders.some((order) => serves(group, order)));
  const tier = viable.reduce((best, group) => Math.min(best, group.tier), Infinity);
  const candidates = viable.filter((group) => group.tier === tier).map((group) => ({ id: groupId(group), group }));

  const estimates = new Map<NodeGroup, Estimate>();
  const estimate = ({ group }: { group: NodeGroup }): Estimate =>
    getOrCreate(estimates, group, () =>
      estimateOf(
        group,
        orders.filter((order) => serves(group, order)),
        draft.budgets,
      ),
    );
  const kept = expand<{ id: string; group: NodeGroup }>(chain, candidates, {
    priorities: draft.market.priorities,
    estimate,
    random,
  });

  const chosen = GroupSet.ofOffers(kept.map(({ group }) => group));
  const narrowed = new Map<GroupSet, GroupSet>();
  return orders.flatMap((order) => {
    const groups = getOrCreate(narrowed, order.groups, () =>
      GroupSet.ofOffers(chosen.offers.filter((group) => order.groups.has(group))),
    );
    return groups.offers.some((group) => serves(group, order)) ? { ...order, groups } : [];
  });
}

/** Counts nodes by the pods' total size and by how many of each kind fit on one, which is near enough to compare groups. */
function estimateOf(group: NodeGroup, orders: readonly Order<Lot>[], budgets: Vector): Estimate {
  let total: Vector = group.room.map(() => 0);
  let pods = 0;
  let needed = 1;
  for (const { size, count, rules } of orders) {
    const { tallies, caps } = rules;
    const own = caps.filter(({ counter }) => tallies.includes(counter)).map(({ most }) => most);
    needed = Math.max(needed, Math.ceil(count / Math.min(copiesIn(size, group.room), ...own)));
    total = plus(total, size, count);
    pods += count;
  }
  needed = Math.max(needed, ...total.map((amount, i) => (amount > 0 ? Math.ceil(amount / (group.room[i] ?? 1)) : 0)));
  const nodes = Math.min(needed, copiesIn(group.charges, budgets));
  const idleShare = (dimension: number): number =>
    1 - (total[dimension] ?? 0) / (needed * (group.room[dimension] || 1));
  return { nodes, pods: Math.floor((pods * nodes) / needed), waste: idleShare(0) + idleShare(1) };
}
