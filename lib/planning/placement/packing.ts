import { getOrCreate } from '../../model/values/collections.ts';
import type { NodeCaps } from '../../scheduling/node-caps.ts';
import type { NodeOffering } from '../offerings/node-offering.ts';
import type { OfferingSet } from '../offerings/offering-set.ts';
import type { Vector } from '../offerings/vectors.ts';
import { pack } from '../packer/pack.ts';
import type { Item } from '../packer/problem.ts';

/** Like items to be packed, and the groups from which their nodes are to be bought. `lot` is the caller's name for them. */
export interface PackRequest<Lot> {
  domainGroup: Lot;
  count: number;
  size: Vector;
  rules: NodeCaps;
  priority: number;
  offerings: OfferingSet;
}

export interface PackedNode<Lot> {
  offering: NodeOffering;
  contents: readonly { domainGroup: Lot; count: number }[];
}

/** Puts orders to the packer in its own terms, and returns the nodes that it chose. */
export function cheapestNodes<Lot>(orders: readonly PackRequest<Lot>[], remainingLimits: Vector): PackedNode<Lot>[] {
  const setIds = new Map<OfferingSet, number>();
  // Renumbered as they are met, since the ids they come with follow the order of the input.
  const counterIds = new Map<number, number>();
  const capped = new Set(orders.flatMap(({ rules }) => rules.caps.map(({ counter }) => counter)));
  const idOf = (counter: number): number => getOrCreate(counterIds, counter, () => counterIds.size);
  const items = orders.map(({ size, count, offerings, rules: { countedBy: tallies, caps }, priority }): Item => {
    return {
      size,
      count,
      binSet: getOrCreate(setIds, offerings, () => setIds.size),
      caps: caps.map(({ counter, most }) => ({ counter: idOf(counter), most })),
      tallies: tallies.filter((counter) => capped.has(counter)).map(idOf),
      priority,
    };
  });
  const sets = [...setIds.keys()];
  const offers = offersOf(sets);
  const { nodes } = pack({
    bins: offers.map(({ room, cost, limitUsage }) => ({ room, price: cost, charges: limitUsage })),
    binSets: sets.map((set) => indexesOf(offers, set)),
    items,
    budgets: remainingLimits,
  });
  return nodes.flatMap(({ bin, contents, copies }) => {
    const offering = offers[bin];
    const domainGroups = contents.flatMap(({ item, count }) =>
      orders[item] ? { domainGroup: orders[item].domainGroup, count } : [],
    );
    return offering ? Array<PackedNode<Lot>>(copies).fill({ offering, contents: domainGroups }) : [];
  });
}

function offersOf(sets: readonly OfferingSet[]): readonly NodeOffering[] {
  const [widest, ...others] = sets.toSorted((a, b) => b.all.length - a.all.length);
  if (!widest) return [];
  const isNew = (offering: NodeOffering): boolean => offering.minValuesAlternatives.length > 0 || !widest.has(offering);
  const more = new Set(others.flatMap(({ launchable: offers }) => offers.filter(isNew)));
  return more.size === 0 ? widest.launchable : [...widest.launchable, ...more].sort((a, b) => a.index - b.index);
}

function indexesOf(offers: readonly NodeOffering[], set: OfferingSet): number[] {
  const indexes: number[] = [];
  offers.forEach((offering, index) => {
    if (offers === set.launchable || set.has(offering)) indexes.push(index);
  });
  return indexes;
}
